"""The step ParsedCSV, the one commit point: a download becomes a version, or is discarded."""

from __future__ import annotations

import logging
import shutil
from pathlib import Path

from msgspec.structs import replace

from siipipe import files, sql
from siipipe.build.recipe import keep_recipe, todays_setup
from siipipe.errors import SiipipeError
from siipipe.runs.run import Receipt, Run
from siipipe.steps import download
from siipipe.steps.download import Accepted, Arrival
from siipipe.steps.overridden import is_overridden
from siipipe.wording import counted
from siipipe.workspace.commit import note_version, publish, write_edition, write_manifest
from siipipe.workspace.rollbacks import lift_rollback
from siipipe.workspace.versions import (
    Edition,
    Manifest,
    newest_edition,
    next_version,
)


class HeldByGuard(SiipipeError):
    kind = "errorGuard"


def parse(run: Run) -> Receipt:
    arrival = _current_arrival(run)
    is_overtaken = not run.offline and arrival.turn < download.latest_turn(run.process)
    news = None if is_overtaken else _settle(run, arrival)
    for folder in (download.work_folder(run), download.members_folder(run)):
        shutil.rmtree(folder, ignore_errors=True)
    newest = newest_edition(run.process)
    if not newest:
        raise SiipipeError("A later download has overtaken this one, and the guard holds it.")
    note_version(run.process, newest.manifest, checked=run.asks_source and not is_overtaken)
    records = counted(newest.manifest.outline.records, "record")
    return Receipt(f"{records}: {news or 'unchanged'}", is_news=True, is_tried=not is_overtaken)


def _settle(run: Run, arrival: Arrival) -> str | None:
    """Gives what changed, if a version was made."""
    news, has_new_download = None, not run.offline
    if has_new_download and is_overridden(run, arrival):
        run = replace(run, offline=True)  # the restored download stands in for it
        arrival = _fetch_again(run)
    if arrival.is_unchanged and (accepted := download.last_accepted(run.process)):
        download.accept(run.process, _seen_again(accepted, arrival, run.offline))
    else:
        news = _take_in(run, arrival)
    if has_new_download:
        shutil.rmtree(run.process.held, ignore_errors=True)
    if not run.offline:
        lift_rollback(run.process)
    return news


def _current_arrival(run: Run) -> Arrival:
    """Fetch again if another run has made a version since the shortcut was taken."""
    arrival, newest = download.read_arrival(run), newest_edition(run.process)
    if (arrival.is_unchanged or run.offline) and newest and arrival.basis != newest.name:
        return _fetch_again(run)
    return arrival


def _fetch_again(run: Run) -> Arrival:
    download.download(run)
    download.unzip(run)
    return download.read_arrival(run)


def _seen_again(accepted: Accepted, arrival: Arrival, offline: bool) -> Accepted:
    if offline:
        return accepted
    return replace(accepted, turn=arrival.turn, validators=arrival.validators)


def _take_in(run: Run, arrival: Arrival) -> str | None:
    from siipipe.steps.compare import judge

    time = run.archived.time if run.archived else None
    setup, draft = todays_setup(run.process), Edition(download.work_folder(run))
    with sql.connect(run.folder) as con:
        manifest = judge(con, run, setup, arrival, next_version(run.process, time))
        if manifest:
            write_edition(con, run.process, draft, manifest)
    if manifest:
        keep_recipe(setup, draft)
        _commit(run, draft, manifest)
    newest = newest_edition(run.process)
    assert newest
    accepted = Accepted(
        newest.name,
        setup.recipe.digest,
        arrival.turn,
        arrival.download,
        arrival.validators,
        arrival.members_digest,
    )
    download.accept(
        run.process, accepted, None if manifest else draft.folder / arrival.download.file
    )
    if not manifest:
        return None
    for warning in manifest.warnings:
        logging.getLogger(__name__).warning("%s: %s", run.process.name, warning)
    return f"{manifest.counts}{' (new recipe)' if 'recipe' in manifest.cause else ''}"


def _commit(run: Run, draft: Edition, manifest: Manifest) -> None:
    members = _move_members(download.members_folder(run), draft)
    write_manifest(draft, replace(manifest, members=members))
    if not manifest.objections:
        publish(run.process, draft)
        return
    shutil.rmtree(run.process.held, ignore_errors=True)
    files.publish_folder(draft.folder, run.process.held, [])
    name = run.process.name
    causes = [
        f" Its rows were {one}." for one in manifest.problems if one.what.startswith("left out")
    ]
    raise HeldByGuard(
        f"The download is held back, and the graph is untouched: {'; '.join(manifest.objections)}."
        f"{''.join(causes)} See it with `siipipe diff {name} --held`. If it is right, run"
        f" `siipipe approve {name}`; otherwise the next good download clears this."
    )


def _move_members(unzipped: Path, draft: Edition) -> list[str]:
    names = []
    for member in sorted(unzipped.glob("*")):
        name = member.name
        while (draft.folder / name).exists() or name.lower() == draft.manifest_file.name:
            name = f"source.{name}"
        member.rename(draft.folder / name)
        names.append(name)
    return names
