"""The step ParsedCSV, the one commit point: a download becomes a version, or is discarded."""

import logging
import shutil
from pathlib import Path

from msgspec.structs import asdict, replace

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.records.changes import Changes
from siipipe.runs.process_manager import note_version
from siipipe.runs.run import Receipt, Run
from siipipe.steps.arrival import Arrival
from siipipe.steps.download import download
from siipipe.steps.parts.hold_back import clear_held, hold_back
from siipipe.steps.parts.mend import mend_changes
from siipipe.steps.parts.rollback import is_rolled_back
from siipipe.steps.unzip import unzip
from siipipe.wording import counted
from siipipe.workspace.accepted import (
    Accepted,
    Remarks,
    accept,
    accepted_download,
    current_remarks,
    last_accepted,
    last_judged_number,
)
from siipipe.workspace.drafts import write_manifest, write_records
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Manifest, Version

log = logging.getLogger(__name__)


def parse(run: Run, history: History) -> Receipt:
    arrival = _current_arrival(run, history)
    # A run that downloaded later may have got here first.
    is_overtaken = not run.offline and arrival.number < last_judged_number(history)
    after = history if is_overtaken else _settle(run, history, arrival)
    for folder in (run.draft, run.members):
        shutil.rmtree(folder, ignore_errors=True)
    if not after:
        raise SiipipeError("A later download has overtaken this one, and the guard holds it.")
    manifest = replace(after.newest.manifest, download=accepted_download(after)[1])
    note_version(run.process, manifest, was_checked=run.asks_source and not is_overtaken)
    news, figures = "unchanged", {"version": manifest.version, "records": manifest.outline.records}
    if len(after) > len(history):
        news = f"{manifest.counts}{' (new recipe)' if 'recipe' in manifest.cause else ''}"
        figures |= asdict(manifest.counts)
    elif warnings := current_remarks(after).warnings:
        news += f", with {counted(len(warnings), 'warning')} (see `siipipe status`)"
    message = f"{counted(manifest.outline.records, 'record')}: {news}"
    return Receipt(message, is_news=True, is_tried=not is_overtaken, figures=figures)


def _current_arrival(run: Run, history: History) -> Arrival:
    """A version that another run has made since may outdate "unchanged", or this run's recipe."""
    arrival = Arrival.of(run)
    if not history or arrival.newest_version == history.newest_name:
        return arrival
    has_other_recipe = history.newest.manifest.recipe_digest != arrival.recipe(run).digest
    is_outdated = has_other_recipe or arrival.is_unchanged or run.offline
    return _download_again(run, history) if is_outdated else arrival


def _download_again(run: Run, history: History) -> Arrival:
    download(run, history)
    unzip(run, history)
    return Arrival.of(run)


def _settle(run: Run, history: History, arrival: Arrival) -> History:
    """Gives the history, with a new version if the records or the recipe have changed."""
    has_new_download = not run.offline
    if has_new_download and is_rolled_back(run, history, arrival):
        run = replace(run, offline=True)  # the download that was restored stands in for it
        arrival = _download_again(run, history)
    if not (arrival.is_unchanged and (accepted := last_accepted(history))):
        from siipipe.build.iri_checks import naming_lock

        with naming_lock(arrival.recipe(run)):
            history = _take_in(run, history, arrival)
    elif not run.offline:
        moved = accepted.download.moved_to(arrival.download)
        seen = replace(accepted, download_number=arrival.number, validators=arrival.validators)
        accept(run.process, replace(seen, download=moved))
    clear_held(run, has_new_download)
    if not run.offline:
        history.lift_rollback()
    return history


def _take_in(run: Run, history: History, arrival: Arrival) -> History:
    from siipipe.steps.parts.compare import compare_download

    mend_changes(run.process, history.unbroken().versions)
    recipe, draft = arrival.recipe(run), Version(run.draft)
    with sql.connect(run.folder) as con:
        changes, found = compare_download(con, run, history, recipe, arrival)
        if isinstance(found, Manifest):
            if recipe.settings.shapes:
                found = _checked_against_shapes(found, changes, recipe, history, draft)
            write_records(draft, run.process.name, changes, found)
    if isinstance(found, Remarks):
        if recipe.settings.shapes:
            from siipipe.build.shapes import kept_problems

            found = replace(found, problems=found.problems + kept_problems(history.newest, recipe))
        _accept(run, history, arrival, found, run.draft / arrival.download.file)
        return history
    recipe.keep_in(draft)
    write_manifest(draft, replace(found, members=_move_members(run.members, draft)))
    if found.objections:
        hold_back(run, found)
    history = history.commit(draft)
    _accept(run, history, arrival, Remarks(found.problems, found.warnings))
    return history


def _accept(
    run: Run, history: History, arrival: Arrival, remarks: Remarks, download: Path | None = None
) -> None:
    accepted = Accepted(
        version=history.newest.name,
        recipe_digest=arrival.recipe(run).digest,
        download_number=arrival.number,
        download=arrival.download,
        validators=arrival.validators,
        members_digest=arrival.members_digest,
        remarks=remarks,
    )
    accept(run.process, accepted, download)
    for warning in remarks.warnings:
        log.warning("%s: %s", run.process.name, warning)


def _checked_against_shapes(
    manifest: Manifest, changes: Changes, recipe: Recipe, history: History, draft: Version
) -> Manifest:
    from siipipe.build.shapes import check_shapes

    check = check_shapes(changes, manifest.all_labels, recipe, history)
    check.keep_in(draft)
    objections = [*manifest.objections, *check.objections]
    return replace(manifest, objections=objections, problems=[*manifest.problems, *check.problems])


def _move_members(unzipped: Path, draft: Version) -> list[str]:
    names = []
    for member in sorted(unzipped.glob("*")):
        name = member.name
        while (draft.folder / name).exists() or name.lower() == draft.manifest_file.name:
            name = f"source.{name}"
        member.rename(draft.folder / name)
        names.append(name)
    return names
