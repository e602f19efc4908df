"""Reload, rollback and remove. They work from the dated folders, and need no source."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace

from siipipe import files, sql
from siipipe.build.recipe import todays_recipe
from siipipe.errors import SiipipeError
from siipipe.graphs.process import retract
from siipipe.records.changes import compare
from siipipe.runs.process_manager import note, note_version
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Receipt, Run
from siipipe.steps.chain import STEPS
from siipipe.steps.link import follow, link
from siipipe.steps.load import load
from siipipe.steps.parts.mend import mend_changes, mend_kept_files
from siipipe.steps.result import RunResult, perform_steps
from siipipe.steps.stage import store_records
from siipipe.stores.opening import open_records, open_staging, open_triples
from siipipe.table import new_table
from siipipe.workspace.drafts import write_manifest, write_records
from siipipe.workspace.history import History, missing_version
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.versions import Rollback, Version


def catch_up(process: Process, *, rebuild: bool = False) -> RunResult:
    """Bring the stores to the newest version. With `rebuild`, trust nothing that they hold."""
    if not (history := History.of(process)):
        return RunResult(process=process.name, summary="has no version yet")
    steps = {name: step for name, step in STEPS.items() if not step.needs_source}
    if rebuild:
        steps["HBaseLoaded"] = steps["HBaseLoaded"]._replace(action=_store_anew)
        steps["Loaded"] = steps["Loaded"]._replace(action=partial(load, rewrite=True))
        steps["Linked"] = steps["Linked"]._replace(action=partial(link, rewrite=True))
    with claimed_run_id(process.workspace) as run_id:
        result = perform_steps(Run(process, run_id, offline=True), steps.values())
    newest = history.newest
    return replace(result, version=newest.name, records=newest.manifest.outline.records)


def reload(process: Process) -> RunResult:
    """What cannot be mended, but is not needed for the graph, is reported after the load."""
    with process.lock():
        history = History.of(process).unbroken()
        history.check_not_stranded()
        lost = mend_kept_files(history, _files_in_use(process))
    result = catch_up(process, rebuild=True)
    if lost:
        raise SiipipeError(
            f"The graph is reloaded, but there is no good copy of {', '.join(map(str, lost))}."
            " Restore that from a backup."
        )
    return result


def _files_in_use(process: Process) -> list[Path]:
    """Today's source, model, register and so on, which may be the same as a version's."""
    from siipipe.fetch.download import local_path

    found, root = list(process.state.glob("download/*")), process.workspace.root
    with suppress(SiipipeError):
        found += todays_recipe(process).paths.values()
        found.append(local_path(read_process_file(process).source, root))
    return found


def _store_anew(run: Run, history: History) -> Receipt:
    """The record store may have the last good copy of a version, so the folders come first."""
    if history.graphs and history.graphs[-1].name > history.newest.name:
        raise missing_version(run.process, history.graphs[-1].name)
    mend_changes(run.process, history.unbroken().versions)
    with open_records(run.process.workspace) as store:
        store.forget(run.process.name)
    with open_staging(run.process.workspace) as tables:
        tables.drop(run.process.name)
    note_version(run.process, history.newest.manifest)
    return store_records(run, history)


def rollback(process: Process, version: str) -> RunResult:
    """Make a new version with an old one's records and recipe, and load it."""
    with claimed_run_id(process.workspace) as run_id, process.lock():
        history = History.of(process)
        restored = history.until(version)
        if len(restored) == len(history):
            raise SiipipeError(f"{history.newest.name} is the newest version. Name an earlier one.")
        mend_changes(process, history.versions)
        draft = Version(Run(process, run_id).draft)
        _draft_rollback(history, restored, draft)
        manifest = history.commit(draft).newest.manifest
        note_version(process, manifest)
    result = catch_up(process)
    summary = f"back at {restored.newest.name} ({manifest.counts}); {result.summary}"
    return replace(result, summary=summary, **asdict(manifest.counts))


def _draft_rollback(history: History, restored: History, draft: Version) -> None:
    old, in_force = restored.newest, history.rollback
    draft.folder.mkdir(parents=True)
    for path in (old.download, old.recipe_file):
        shutil.copyfile(path, draft.folder / path.name)
    with sql.connect(draft.folder.parent) as con:
        changes = compare(
            new_table(con, history.live_sql()),
            new_table(con, f"SELECT * EXCLUDE (version) FROM ({restored.live_sql()})"),
        )
        manifest = replace(
            old.manifest,
            version=history.next_name(),
            previous=history.newest.name,
            cause="rollback",
            rollback=Rollback(old.name, in_force.overrides if in_force else history.newest.name),
            counts=changes.counts,
            members=[],
            objections=[],
            level=None,
        )
        write_records(draft, history.process.name, changes, manifest)
    write_manifest(draft, manifest)


def remove(process: Process) -> None:
    """Retract the graph and disable the process. Its history stays."""
    with claimed_run_id(process.workspace) as run_id, process.lock():
        _disable(process)
        scratch = Run(process, run_id).folder
        scratch.mkdir(parents=True)
        with open_triples(process.workspace) as store:
            retract(store, process, scratch)
        note(process, loaded_version=None, last_load=None, triples=0)
        follow(process, scratch)


def _disable(process: Process) -> None:
    import tomlkit

    if process.file.exists():
        read_process_file(process)  # a fault in it gets the usual message
        document = tomlkit.parse(files.read_text(process.file))
        document["enabled"] = False
        files.write_text(process.file, tomlkit.dumps(document))
