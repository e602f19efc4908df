"""A run: one command's pass over a process, with a folder of its own under data/runs."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError, explained
from siipipe.runs import failures, webhook
from siipipe.workspace.layout import Process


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
KILLED = "errorKilled"
_SOURCE_STEPS = ("Download", "Unzip", "ParsedCSV")


class Receipt(msgspec.Struct, frozen=True):
    message: str
    is_news: bool = False  # worth a line in the log
    is_final: bool = False  # the later steps have nothing to do
    is_tried: bool = True  # if not, the step's earlier failures still stand


class Archived(NamedTuple):
    """An earlier download, to take in place of the source."""

    time: datetime
    path: Path


class Run(msgspec.Struct, frozen=True):
    process: Process
    id: str
    offline: bool = False
    archived: Archived | None = None

    @property
    def asks_source(self) -> bool:
        return not (self.offline or self.archived)

    @property
    def folder(self) -> Path:
        return self.process.workspace.runs / self.id / self.process.name

    @property
    def ended_flag(self) -> Path:
        return self.folder / "ended"

    def receipt_file(self, step: str) -> Path:
        return self.folder / f"{step}.json"

    def summary(self) -> str:
        """What the steps so far have had to say."""
        done = [path for path in map(self.receipt_file, STEPS) if path.exists()]
        receipts = [files.read_json(path, Receipt) for path in done]
        return "; ".join(receipt.message for receipt in receipts if receipt.is_news)

    def failure(self) -> str | None:
        """Why the run has not reached its end."""
        if self.receipt_file("Loaded").exists():
            return None
        cause = files.read_disposable(self.folder / "failure.json", str)
        return cause or "a step was cut short"


def perform(run: Run, step: str, action: Callable[[Run], Receipt]) -> Receipt:
    """Do one step under the process's lock, and record how it ended."""
    try:
        with explained(), run.process.lock():
            receipt = _attempt(run, step, action)
    except BaseException as error:
        _fail(run, step, error)
        raise
    if step == "Loaded" and _clean_flag(run).exists():
        webhook.report_recovery(run.process)
    return receipt


def _attempt(run: Run, step: str, action: Callable[[Run], Receipt]) -> Receipt:
    run.folder.mkdir(parents=True, exist_ok=True)
    if run.ended_flag.exists():
        receipt = Receipt("skipped")
    else:
        # A kill leaves this behind for the next command to find.
        (run.folder / "step").write_text(step)
        receipt = action(run)
        _resolve_failures(run, step, receipt)
    if receipt.is_final or step == "Loaded":
        run.ended_flag.touch()
    files.write_json(run.receipt_file(step), receipt)
    return receipt


def _resolve_failures(run: Run, step: str, receipt: Receipt) -> None:
    def is_over(failure: dict[str, Any]) -> bool:
        # A run without the source says nothing about the source.
        is_shown = run.asks_source or step not in _SOURCE_STEPS or failure["offline"]
        is_killed = failure["kind"] == KILLED
        return bool(failure["step"] == step and (is_killed or (receipt.is_tried and is_shown)))

    if not _clean_flag(run).exists() and not failures.resolve(run.process, is_over):
        _clean_flag(run).touch()


def _clean_flag(run: Run) -> Path:
    """No failure is open, so the later steps need not look at the database."""
    return run.folder / "clean"


def _fail(run: Run, step: str, error: BaseException) -> None:
    # Work in progress is of no more use, and on a full disk its room is needed.
    for path in run.folder.glob("*/"):
        shutil.rmtree(path, ignore_errors=True)
    message = failures.describe(error)
    kind = getattr(error, "kind", STEPS[step].error_kind)
    with suppress(OSError):
        failures.queue(run.process, STEPS[step].phase, step, kind, message, not run.asks_source)
        run.ended_flag.touch()
        files.write_json(run.folder / "failure.json", f"{step}: {message}")
    with suppress(SiipipeError, OSError):
        failures.deliver(run.process.workspace)
    webhook.report_failure(run.process, step, kind, message)
