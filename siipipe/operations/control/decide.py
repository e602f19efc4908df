"""What an operator decides: approve a download, put a process on hold, release it."""

from siipipe.errors import SiipipeError
from siipipe.operations.control.repair import catch_up
from siipipe.runs import failures
from siipipe.runs.process_manager import note_version
from siipipe.steps.result import RunResult
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Manifest


def approve(process: Process, version: str | None = None, load: bool = False) -> Manifest:
    with process.lock():
        history = History.of(process)
        is_done = version and version == history.newest_name and history.newest.manifest.objections
        manifest = history.newest.manifest if is_done else _commit_held(history, version)
    if load:
        catch_up(process)
    return manifest


def _commit_held(history: History, version: str | None) -> Manifest:
    process, draft = history.process, history.with_held_back().newest
    manifest = draft.manifest
    again = f"Run `siipipe run {process.name}`, and approve what it holds back."
    if version and version != manifest.version:
        raise SiipipeError("A later download has taken that one's place. Look at it first.")
    if manifest.previous != history.newest_name:
        raise SiipipeError(
            f"{process.name} has had a new version since that download was held back. {again}"
        )
    if not draft.has_intact_changes:
        raise SiipipeError(f"{draft.changes} is damaged. {again}")
    history.commit(draft)
    failures.resolve(process, lambda failure: failure["kind"] == failures.HeldBack.kind)
    note_version(process, manifest)
    return manifest


def hold(process: Process) -> None:
    with process.lock():  # so that no load is under way when this returns
        process.on_hold_flag.touch()


def release(process: Process) -> RunResult | None:
    if not process.on_hold_flag.exists():
        return None
    process.on_hold_flag.unlink(missing_ok=True)
    return catch_up(process)
