"""What an operator decides: approve a download, put a process on hold, release it."""

from siipipe.errors import SiipipeError
from siipipe.operations.control.repair import catch_up
from siipipe.runs import failures
from siipipe.runs.process_manager import note_version
from siipipe.steps.result import RunResult
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Manifest


def approve(process: Process, version: str | None = None) -> Manifest:
    with process.lock():
        history = History.of(process)
        draft = history.with_held_back().newest
        manifest = draft.manifest
        if version and version != manifest.version:
            raise SiipipeError("A later download has taken that one's place. Look at it first.")
        if manifest.previous != history.newest_name:
            raise SiipipeError(
                f"{process.name} has had a new version since that download was held back."
                f" Run `siipipe run {process.name}`, and approve what it holds back."
            )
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
