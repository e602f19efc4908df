"""The step ParsedCSV, the one commit point: a download becomes a version, or is discarded."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.pipeline import fetching
from siipipe.pipeline.committing import note_version, publish, write_edition, write_manifest
from siipipe.pipeline.fetching import Accepted, Arrival
from siipipe.pipeline.overriding import is_overridden
from siipipe.pipeline.recipes import Setup, keep_recipe, todays_setup
from siipipe.pipeline.runs import Receipt, Run
from siipipe.records.changes import compare
from siipipe.records.guard import objections
from siipipe.wording import counted
from siipipe.workspace.rollbacks import lift_rollback
from siipipe.workspace.versions import (
    Edition,
    Manifest,
    editions,
    newest_edition,
    next_version,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from siipipe.pipeline.shaping import Shaped


class HeldByGuard(SiipipeError):
    kind = "errorGuard"


def parse(run: Run, time: datetime | None = None) -> Receipt:
    """`time` dates the version of an archived download."""
    process, is_check = run.process, not (run.offline or time)
    arrival, accepted = _current_arrival(run), fetching.last_accepted(process)
    news = None
    if not (accepted and accepted.turn > arrival.turn):  # else a later download has overtaken it
        if not run.offline and is_overridden(run, arrival):
            shutil.rmtree(process.held, ignore_errors=True)
            run = replace(run, offline=True)
            arrival = _fetch_again(run)
        if accepted and arrival.is_unchanged:
            fetching.accept(process, _seen_again(accepted, arrival, run.offline))
        else:
            news = _take_in(run, arrival, time)
        if not run.offline:
            shutil.rmtree(process.held, ignore_errors=True)
            lift_rollback(process)
    for folder in (fetching.work_folder(run), fetching.members_folder(run)):
        shutil.rmtree(folder, ignore_errors=True)
    newest = newest_edition(process)
    assert newest, "a first download makes a version or fails"
    note_version(process, newest.manifest, is_check)
    return Receipt(
        f"{counted(newest.manifest.outline.records, 'record')}: {news or 'unchanged'}", True
    )


def _current_arrival(run: Run) -> Arrival:
    """Fetch again if another run has made a version since the shortcut was taken."""
    arrival, newest = fetching.read_arrival(run), newest_edition(run.process)
    if (arrival.is_unchanged or run.offline) and newest and arrival.basis != newest.name:
        return _fetch_again(run)
    return arrival


def _fetch_again(run: Run) -> Arrival:
    fetching.download(run)
    fetching.unzip(run)
    return fetching.read_arrival(run)


def _seen_again(accepted: Accepted, arrival: Arrival, offline: bool) -> Accepted:
    if offline:
        return accepted
    return msgspec.structs.replace(accepted, turn=arrival.turn, validators=arrival.validators)


def _take_in(run: Run, arrival: Arrival, time: datetime | None) -> str | None:
    """Gives what changed, if a version was made."""
    setup, draft = todays_setup(run.process), Edition(fetching.work_folder(run))
    with sql.connect(run.folder) as con:
        manifest = _judge(con, run, setup, arrival, next_version(run.process, time))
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
    fetching.accept(
        run.process, accepted, None if manifest else draft.folder / arrival.download.file
    )
    if not manifest:
        return None
    return f"{manifest.counts}{' (new recipe)' if 'recipe' in manifest.cause else ''}"


def _judge(
    con: DuckDBPyConnection, run: Run, setup: Setup, arrival: Arrival, version: str
) -> Manifest | None:
    """Make the tables `edition` and `changed`, and describe the version if there is to be one."""
    from siipipe.pipeline.shaping import recall_records, shape_records

    history = editions(run.process)
    newest = history[-1] if history else None
    recall_records(con, history)
    is_new_recipe = bool(newest and newest.manifest.recipe_digest != setup.recipe.digest)
    is_same_file = bool(
        newest and fetching.accepted_download(run.process)[1].sha256 == arrival.download.sha256
    )
    redone = _redo_previous(con, setup) if is_new_recipe and not is_same_file else None
    members = [run.folder / name for name in arrival.members]
    shaped = shape_records(con, setup, members, arrival.download.published_name, newest)
    before = "redone" if redone else "edition" if is_same_file else "previous"
    is_new_source = compare(con, before, "edition")[1] if is_new_recipe else True
    counts, _ = compare(con, "previous", "edition")
    if newest and not counts and not is_new_recipe:
        return None
    outline = newest.manifest.outline if newest else None
    if shaped.outline.records and (redone or is_same_file):
        outline = (redone or shaped).outline
    return Manifest(
        version=version,
        previous=newest.name if newest else None,
        cause=" and ".join(["source"] * is_new_source + ["recipe"] * is_new_recipe),
        download=arrival.download,
        members=[],
        recipe_digest=setup.recipe.digest,
        labels=shaped.labels,
        computed=shaped.computed,
        outline=shaped.outline,
        counts=counts,
        problems=shaped.problems,
        warnings=shaped.warnings,
        objections=objections(
            con, (before, "edition"), outline, shaped.outline, setup.settings.max_removed
        ),
    )


def _redo_previous(con: DuckDBPyConnection, setup: Setup) -> Shaped | None:
    """Make the table `redone`, so that the guard compares two editions under one recipe.

    A recipe written for the new edition may not fit the old; the stored records then stand in.
    """
    from siipipe.pipeline.shaping import shape_download

    with suppress(SiipipeError):
        shaped = shape_download(con, setup, *fetching.accepted_download(setup.process))
        con.execute("ALTER TABLE edition RENAME TO redone")
        return shaped
    return None


def _commit(run: Run, draft: Edition, manifest: Manifest) -> None:
    members = _move_members(fetching.members_folder(run), draft)
    write_manifest(draft, msgspec.structs.replace(manifest, members=members))
    if not manifest.objections:
        publish(run.process, draft)
        return
    shutil.rmtree(run.process.held, ignore_errors=True)
    files.publish_folder(draft.folder, run.process.held, [])
    name = run.process.name
    raise HeldByGuard(
        f"The download is held back, and the graph is untouched: {'; '.join(manifest.objections)}."
        f" See it with `siipipe diff {name} --held`. If it is right, run `siipipe approve {name}`;"
        " otherwise the next good download clears this."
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
