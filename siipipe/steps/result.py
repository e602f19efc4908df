"""What a run has come to, read from its steps' receipts."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.runs.failures import DatabaseError
from siipipe.runs.perform import perform
from siipipe.runs.run import Receipt, Run, Step
from siipipe.steps.chain import STEPS
from siipipe.workspace.history import History


class RunResult(msgspec.Struct, kw_only=True):
    process: str
    version: str | None = None  # the newest, whether or not this run made it
    records: int = 0
    added: int = 0
    modified: int = 0
    removed: int = 0
    triples_added: int = 0
    triples_removed: int = 0
    summary: str = ""  # the line that `siipipe run` prints
    step: str | None = None  # the one that it has reached; None at the end
    error: str | None = None  # why that step failed

    @property
    def failure(self) -> str | None:
        """Why the run has not reached its end."""
        if self.error:
            return f"{self.step}: {self.error}"
        return "a step was cut short" if self.step else None


def result_of(run: Run) -> RunResult:
    found = {name: files.read_disposable(run.receipt_file(name), Receipt) for name in STEPS}
    receipts = [receipt for receipt in found.values() if receipt]
    done = max((number for number, name in enumerate(STEPS, 1) if found[name]), default=0)
    return RunResult(
        process=run.process.name,
        summary="; ".join(receipt.message for receipt in receipts if receipt.is_news),
        step=next(iter(list(STEPS)[done:]), None),
        error=files.read_disposable(run.failure_file, str),
        **{name: value for receipt in receipts for name, value in receipt.figures.items()},
    )


def perform_steps(run: Run, steps: Iterable[Step]) -> RunResult:
    """Without Luigi. The first failure is raised."""
    for step in steps:
        perform_or_fall_back(run, step)
    return result_of(run)


def perform_or_fall_back(run: Run, step: Step) -> Receipt:
    """A dead source, or a bad download, does not keep what was accepted from the stores."""
    try:
        return perform(run, step)
    except Exception as error:
        if step.needs_source and not (run.archived or isinstance(error, DatabaseError)):
            _load_accepted(replace(run, offline=True, is_fallback=True))
        raise


def _load_accepted(run: Run) -> None:
    with suppress(SiipipeError):  # it is recorded, and the first failure is the one to raise
        if History.of(run.process):
            perform_steps(run, [step for step in STEPS.values() if not step.needs_source])
