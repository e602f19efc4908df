"""Does one step under its process's lock, and records how it ended."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from siipipe import files
from siipipe.errors import SiipipeError, explained
from siipipe.runs import failures, webhook
from siipipe.runs.recovery import mark_step
from siipipe.runs.run import Receipt, Run, Step
from siipipe.table import Row
from siipipe.workspace.history import History


def perform(run: Run, step: Step) -> Receipt:
    try:
        with explained(), run.process.lock():
            receipt = _attempt(run, step)
    except BaseException as error:
        _fail(run, step, error)
        raise
    if step.is_last and _clean_flag(run).exists():
        webhook.report_recovery(run.process)
    return receipt


def _attempt(run: Run, step: Step) -> Receipt:
    run.folder.mkdir(parents=True, exist_ok=True)
    if run.ended_flag.exists():
        receipt = Receipt("skipped")
    else:
        mark_step(run, step)
        receipt = step.action(run, History.of(run.process))
        _resolve_failures(run, step, receipt.is_tried)
    if receipt.is_final or step.is_last:
        run.ended_flag.touch()
    files.write_json(run.receipt_file(step.name), receipt)
    return receipt


def _resolve_failures(run: Run, step: Step, is_tried: bool) -> None:
    def is_over(failure: Row) -> bool:
        if failure["kind"] == failures.HeldBack.kind and not run.process.held_back.exists():
            return True
        return _is_mended(run, step, failure, is_tried)

    if not _clean_flag(run).exists() and not failures.resolve(run.process, is_over):
        _clean_flag(run).touch()


def _is_mended(run: Run, step: Step, failure: Row, is_tried: bool = True) -> bool:
    # A run without the source says nothing about the source.
    is_shown = run.asks_source or not step.needs_source or failure["offline"]
    is_mended = failure["kind"] == failures.KILLED or (is_tried and is_shown)
    return bool(failure["step"] == step.name and is_mended)


def _clean_flag(run: Run) -> Path:
    """No failure is open, so the later steps need not look at the database."""
    return run.folder / "clean"


def _fail(run: Run, step: Step, error: BaseException) -> None:
    # Work in progress is of no more use, and on a full disk its room is needed.
    for path in run.folder.glob("*/"):
        shutil.rmtree(path, ignore_errors=True)
    message, kind = failures.describe(error), getattr(error, "kind", step.error_kind)
    try:
        failures.queue(run.process, step.phase, step.name, kind, message, not run.asks_source)
        run.ended_flag.touch()
        files.write_json(run.failure_file, message)
    except OSError:  # standard error is then the only place for it
        print(f"{run.process.name}: FAILED at {step.name}: {message}", file=sys.stderr)
    with suppress(SiipipeError, OSError):
        failures.deliver(run.process.workspace)
        if kind == failures.HeldBack.kind:  # the step itself works again
            failures.resolve(
                run.process, lambda one: one["kind"] != kind and _is_mended(run, step, one)
            )
    if not run.is_fallback:
        webhook.report_failure(run.process, step.name, kind, message)
