"""What an operator decides: approve a held download, hold a process, release it."""

from siipipe.errors import SiipipeError
from siipipe.operations.control.repair import catch_up
from siipipe.runs import failures
from siipipe.steps.parse import HeldByGuard
from siipipe.workspace.commit import note_version, publish
from siipipe.workspace.history import held_history
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Manifest, newest_edition


def approve(process: Process, version: str | None = None) -> Manifest:
    """Make the held download a version. Give `version` to be sure that it is the one you saw."""
    with process.lock():
        held, newest = held_history(process)[-1], newest_edition(process)
        manifest = held.manifest
        if version and version != manifest.version:
            raise SiipipeError("A later download has taken that one's place. Look at it first.")
        if manifest.previous != (newest.name if newest else None):
            raise SiipipeError(
                f"{process.name} has had a new version since that download was held."
                f" Run `siipipe run {process.name}`, and approve what it holds."
            )
        publish(process, held)
        failures.resolve(process, lambda failure: failure["kind"] == HeldByGuard.kind)
        note_version(process, manifest, checked=False)
    return manifest


def hold(process: Process) -> None:
    with process.lock():  # so that no load is under way when this returns
        process.hold_flag.touch()


def release(process: Process) -> str:
    """End a hold, and load the net change."""
    if not process.hold_flag.exists():
        return "was not on hold"
    process.hold_flag.unlink(missing_ok=True)
    return f"released; {catch_up(process)}"
