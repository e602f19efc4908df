"""Reload, rollback and remove. They work from the dated folders, and need no source."""

import shutil
from collections.abc import Callable
from functools import partial

import msgspec

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.graphs.feed import write_feed
from siipipe.graphs.shared import shared_graphs_following
from siipipe.records.changes import compare
from siipipe.runs.failures import control_tables
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Receipt, Run, perform
from siipipe.steps import load, stage, triples
from siipipe.stores.opening import open_records, open_staging, open_triples
from siipipe.workspace import commit
from siipipe.workspace.history import history_until, records_sql
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.rollbacks import rollback_in_force
from siipipe.workspace.versions import (
    Edition,
    Rollback,
    editions,
    newest_edition,
    next_version,
    unbroken_editions,
)

Action = Callable[[Run], Receipt]
MAPPING_STEPS: dict[str, Action] = {
    "HBaseLoaded": stage.store_records,
    "Staged": stage.stage,
    "TriplesTTL": triples.make_triples,
}


def catch_up(process: Process, *, rebuild: bool = False) -> str:
    """Bring the stores to the newest version. With `rebuild`, trust nothing that they hold."""
    if not newest_edition(process):
        return "has no version yet"
    steps = MAPPING_STEPS | {"Loaded": partial(load.load, replace=rebuild)}
    if rebuild:
        steps["HBaseLoaded"] = _store_anew
    with claimed_run_id(process.workspace) as run_id:
        run = Run(process, run_id, offline=True)
        for step, action in steps.items():
            perform(run, step, action)
        return run.summary()


def _store_anew(run: Run) -> Receipt:
    with open_records(run.process.workspace) as store:
        store.forget(run.process.name)
    with open_staging(run.process.workspace) as tables:
        tables.drop(run.process.name)
    commit.note_version(run.process, editions(run.process)[-1].manifest, checked=False)
    return stage.store_records(run)


def rollback(process: Process, version: str) -> str:
    """Make a new version with an old one's records and recipe, and load it."""
    with claimed_run_id(process.workspace) as run_id, process.lock():
        history, restored = unbroken_editions(process), history_until(process, version)
        if len(restored) == len(history):
            raise SiipipeError(f"{history[-1].name} is the newest version. Name an earlier one.")
        draft = Edition(Run(process, run_id).folder / "edition")
        _draft_rollback(process, history, restored, draft)
        commit.publish(process, draft)
        commit.note_version(process, draft.manifest, checked=False)
    return f"back at {restored[-1].name} ({draft.manifest.counts}); {catch_up(process)}"


def _draft_rollback(
    process: Process, history: list[Edition], restored: list[Edition], draft: Edition
) -> None:
    old, in_force = restored[-1], rollback_in_force(process)
    draft.folder.mkdir(parents=True)
    for path in (old.download, old.recipe_file):
        shutil.copyfile(path, draft.folder / path.name)
    with sql.connect(draft.folder.parent) as con:
        con.execute(f"CREATE TABLE previous AS {records_sql(history)}")
        con.execute(
            f"CREATE TABLE edition AS SELECT * EXCLUDE (version) FROM ({records_sql(restored)})"
        )
        manifest = msgspec.structs.replace(
            old.manifest,
            version=next_version(process),
            previous=history[-1].name,
            cause="rollback",
            rollback=Rollback(old.name, in_force.overrides if in_force else history[-1].name),
            counts=compare(con, "previous", "edition")[0],
            members=[],
            objections=[],
        )
        commit.write_edition(con, process, draft, manifest)
    commit.write_manifest(draft, manifest)


def remove(process: Process) -> None:
    """Retract the graph and disable the process. Its history stays."""
    workspace = process.workspace
    with claimed_run_id(workspace) as run_id, process.lock():
        _disable(process)
        scratch = Run(process, run_id).folder
        scratch.mkdir(parents=True)
        with (
            open_triples(workspace) as store,
            shared_graphs_following(store, process, scratch, changes=True),
        ):
            for marker in store.markers():
                if (marker.workspace, marker.process) == (workspace.id, process.name):
                    store.drop(marker.graph)
        write_feed(process, None)
        process.current.unlink(missing_ok=True)
        with control_tables(workspace) as database:
            database.update_process(process.name, loaded_version=None, last_load=None, triples=0)


def _disable(process: Process) -> None:
    import tomlkit

    if process.file.exists():
        read_process_file(process)  # a fault in it gets the usual message
        document = tomlkit.parse(files.read_text(process.file))
        document["enabled"] = False
        with files.replacing(process.file) as partial_file:
            partial_file.write_text(tomlkit.dumps(document), encoding="utf-8")
