"""A run: one command's pass over a process, with a folder of its own under data/runs."""

import atexit
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout

from siipipe import files
from siipipe.errors import SiipipeError, explained
from siipipe.pipeline import failures, webhook
from siipipe.workspace.layout import Process, Workspace
from siipipe.workspace.versions import iso_time


class Step(NamedTuple):
    phase: str
    error_kind: str  # as the 2014 jobs named them


STEPS = {
    "Download": Step("A", "errorHTTP"),
    "Unzip": Step("A", "unzipException"),
    "ParsedCSV": Step("A", "errorFileModification"),
    "HBaseLoaded": Step("A", "errorToHBase"),
    "Staged": Step("B", "errorToMySQL"),
    "TriplesTTL": Step("B", "errorKarma"),
    "Loaded": Step("B", "errorLoadTriples"),
}
_SOURCE_STEPS = ("Download", "Unzip", "ParsedCSV")
_ENDED = "ended"
_OWN_RUN = "SIIPIPE_RUN"


class Receipt(msgspec.Struct, frozen=True):
    message: str
    is_news: bool = False  # worth a line in the log
    is_final: bool = False  # the later steps have nothing to do


@dataclass(frozen=True)
class Run:
    process: Process
    id: str
    offline: bool = False

    @property
    def folder(self) -> Path:
        return self.process.workspace.runs / self.id / self.process.name

    def receipt_file(self, step: str) -> Path:
        return self.folder / f"{step}.json"

    def summary(self) -> str:
        """What the steps so far have had to say."""
        done = [path for path in map(self.receipt_file, STEPS) if path.exists()]
        receipts = [files.read_json(path, Receipt) for path in done]
        return "; ".join(receipt.message for receipt in receipts if receipt.is_news)

    def failure(self) -> str | None:
        """Why the run has not reached its end."""
        path = self.folder / "failure"
        if path.exists():
            return path.read_text(encoding="utf-8")
        return None if self.receipt_file("Loaded").exists() else "a step that was cut short"


def new_run_id() -> str:
    return f"{iso_time()[:19].replace(':', '')}-{os.urandom(4).hex()}"


def perform(run: Run, step: str, action: Callable[[Run], Receipt]) -> Receipt:
    """Do one step under the process's lock, and record how it ended."""
    try:
        with explained(), run.process.lock():
            receipt = _attempt(run, step, action)
    except BaseException as error:
        _fail(run, step, error)
        raise
    if step == "Loaded" and not failures.is_failing(run.process):
        webhook.report_recovery(run.process)
    return receipt


def _attempt(run: Run, step: str, action: Callable[[Run], Receipt]) -> Receipt:
    run.folder.mkdir(parents=True, exist_ok=True)
    if (run.folder / _ENDED).exists():
        receipt = Receipt("skipped")
    else:
        # A kill leaves this behind for the next command to find.
        (run.folder / "step").write_text(step)
        receipt = action(run)
        # A run without the source says nothing about the source.
        failures.resolve(run.process, step, only_offline=run.offline and step in _SOURCE_STEPS)
    if receipt.is_final or step == "Loaded":
        (run.folder / _ENDED).touch()
    files.write_json(run.receipt_file(step), receipt)
    return receipt


def _fail(run: Run, step: str, error: BaseException) -> None:
    # Work in progress is of no more use, and on a full disk its room is needed.
    for path in run.folder.glob("*/"):
        shutil.rmtree(path, ignore_errors=True)
    message = failures.describe(error)
    kind = getattr(error, "kind", STEPS[step].error_kind)
    with suppress(OSError):
        failures.queue(run.process, STEPS[step].phase, step, kind, message, run.offline)
        (run.folder / _ENDED).touch()
        (run.folder / "failure").write_text(f"{step}: {message}", encoding="utf-8")
    with suppress(SiipipeError, OSError):
        failures.deliver(run.process.workspace)
    webhook.report_failure(run.process, step, kind, message)


_claims: dict[Path, FileLock] = {}


def claim(workspace: Workspace, run_id: str) -> None:
    """Hold the run's lock until this command ends, so that others can tell it from a killed one."""
    path = workspace.runs / f"{run_id}.lock"
    if path in _claims:
        return
    _claims[path] = lock = files.lock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if os.environ.get(_OWN_RUN) == run_id:
            return  # this is a worker, and its parent has the claim
        del _claims[path]
        raise SiipipeError(
            f"Another command has the run id {run_id}. Leave --run-id out."
        ) from None
    os.environ[_OWN_RUN] = run_id
    atexit.register(_release, workspace, run_id, os.getpid())
    recover_killed(workspace)


@contextmanager
def claimed_run_id(workspace: Workspace) -> Iterator[str]:
    run_id = new_run_id()
    claim(workspace, run_id)
    try:
        yield run_id
    finally:
        _release(workspace, run_id, os.getpid())


def _release(workspace: Workspace, run_id: str, owner: int) -> None:
    if os.getpid() == owner and (lock := _claims.pop(workspace.runs / f"{run_id}.lock", None)):
        with suppress(OSError):
            _close(workspace, run_id, was_killed=False)
        lock.release()


def recover_killed(workspace: Workspace) -> None:
    """Queue an error for each run whose command is gone, and clear its debris. Plain files only."""
    for folder in workspace.runs.glob("*/"):
        lock = files.lock(workspace.runs / f"{folder.name}.lock")
        with suppress(Timeout), lock.acquire(blocking=False):
            _close(workspace, folder.name, was_killed=True)


def _close(workspace: Workspace, run_id: str, was_killed: bool) -> None:
    for marker in (workspace.runs / run_id).glob("*/step"):
        run = Run(workspace.process(marker.parent.name), run_id)
        step = marker.read_text() or "Download"
        # A command that ends by itself may have lost a worker, or been asked for one step only.
        is_cut_short = was_killed or not run.receipt_file(step).exists()
        if is_cut_short and not (run.folder / _ENDED).exists():
            message = f"The run {run_id} was killed. Nothing is lost: run the process again."
            failures.queue(run.process, STEPS[step].phase, step, "errorKilled", message, True)
            (run.folder / _ENDED).touch()
            webhook.report_failure(run.process, step, "errorKilled", message)
    shutil.rmtree(workspace.runs / run_id, ignore_errors=True)
    (workspace.runs / f"{run_id}.lock").unlink(missing_ok=True)
