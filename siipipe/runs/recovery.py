"""Tells the runs that are under way from those that were killed, and clears up after both."""

import atexit
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.runs import failures, webhook
from siipipe.runs.run import Run, Step
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.versions import iso_time

_RUN_ID = re.compile(r"\w[\w-]{0,99}")
_claims: dict[Path, FileLock] = {}


def new_run_id() -> str:
    return f"{iso_time()[:19].replace(':', '')}-{os.urandom(4).hex()}"


def claim(workspace: WorkspaceFolder, run_id: str) -> None:
    """Hold the run's lock until this command ends, so that others can tell it from a killed one."""
    if not _RUN_ID.fullmatch(run_id):
        raise SiipipeError(f"`{run_id}` cannot be a run id. Use letters, digits, _ and -.")
    path = workspace.runs / f"{run_id}.lock"
    if path in _claims:
        return
    _claims[path] = lock = files.lock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if os.environ.get(files.OWN_RUN) == run_id:
            return  # this is a worker, and its parent has the claim
        del _claims[path]
        raise SiipipeError(
            f"Another command has the run id {run_id}. Leave --run-id out."
        ) from None
    os.environ[files.OWN_RUN] = run_id
    atexit.register(_release, workspace, run_id, os.getpid())
    recover_killed(workspace)


@contextmanager
def claimed_run_id(workspace: WorkspaceFolder) -> Iterator[str]:
    run_id = new_run_id()
    claim(workspace, run_id)
    try:
        yield run_id
    finally:
        _release(workspace, run_id, os.getpid())


def _release(workspace: WorkspaceFolder, run_id: str, owner: int) -> None:
    if os.getpid() == owner and (lock := _claims.pop(workspace.runs / f"{run_id}.lock", None)):
        with suppress(OSError):
            _close(workspace, run_id, was_killed=False)
        lock.release()


def mark_step(run: Run, step: Step) -> None:
    """A kill leaves this behind for the next command to find."""
    (run.folder / "step").write_text(f"{step.name} {step.phase}")


def _read_marker(marker: Path) -> tuple[str, str]:
    name, _, phase = marker.read_text().partition(" ")
    return name or "Download", phase or "A"  # the kill may have come as it was being written


def running_steps(workspace: WorkspaceFolder) -> dict[str, str]:
    """The step that each running process is at, whoever started it."""
    try:
        markers = workspace.runs.glob("*/*/step")
        going = [marker for marker in markers if not marker.with_name("ended").exists()]
        return {marker.parent.name: _read_marker(marker)[0] for marker in going}
    except FileNotFoundError:  # a run has just cleared its folder
        return running_steps(workspace)


def recover_killed(workspace: WorkspaceFolder) -> None:
    """Queue an error for each run whose command is gone, and clear its debris. Plain files only."""
    for folder in workspace.runs.glob("*/"):
        if not _RUN_ID.fullmatch(folder.name):
            continue
        lock = files.lock(workspace.runs / f"{folder.name}.lock")
        with suppress(Timeout), lock.acquire(blocking=False):
            _close(workspace, folder.name, was_killed=True)


def _close(workspace: WorkspaceFolder, run_id: str, was_killed: bool) -> None:
    has_debris = was_killed
    for marker in list((workspace.runs / run_id).glob("*/step")):
        run = Run(workspace.process(marker.parent.name), run_id)
        step, phase = _read_marker(marker)
        # A command that ends by itself may have lost a worker, or been asked for one step only.
        is_cut_short = was_killed or not run.receipt_file(step).exists()
        if is_cut_short and not run.ended_flag.exists():
            has_debris = True
            message = f"The run {run_id} was killed. Nothing is lost: run the process again."
            failures.queue(run.process, phase, step, failures.KILLED, message, True)
            run.ended_flag.touch()
            webhook.report_failure(run.process, step, failures.KILLED, message)
        elif run.draft.exists() and not run.ended_flag.exists():
            shutil.rmtree(run.process.unparsed, ignore_errors=True)
            run.folder.rename(run.process.unparsed)
            logging.getLogger("siipipe.tasks").info("The files are in %s", run.process.unparsed)
    if has_debris:
        files.remove_partials(workspace.runs.parent, run_id)
    shutil.rmtree(workspace.runs / run_id, ignore_errors=True)
    (workspace.runs / f"{run_id}.lock").unlink(missing_ok=True)
