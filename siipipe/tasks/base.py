"""What the tasks have in common: their parameters, their target, and how a step is performed."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import luigi

from siipipe.errors import SiipipeError, explained
from siipipe.runs.failures import describe
from siipipe.runs.recovery import claim, new_run_id
from siipipe.runs.run import STEPS, Receipt, Run, perform
from siipipe.tasks.luigi_setup import log
from siipipe.workspace.layout import WorkspaceFolder, open_workspace
from siipipe.workspace.versions import newest_edition

# Made first, since Luigi lists parameters in that order and its pages cut the list short.
_PROCESS = luigi.Parameter(description="The name of a file in data/processes, without .toml.")


@cache
def _workspace_of(run_id: str) -> WorkspaceFolder:
    try:
        with explained():
            workspace = open_workspace()
            claim(workspace, run_id)
    except SiipipeError as error:
        raise SystemExit(str(error)) from None  # Luigi would answer anything else with a traceback
    return workspace


class RunTask(luigi.Task):
    run_id = luigi.Parameter(
        default=new_run_id(), description="Tells runs apart. Each command makes its own."
    )
    offline = luigi.BoolParameter(
        description="Run the last accepted download through today's recipe, without the source."
    )

    @property
    def workspace(self) -> WorkspaceFolder:
        return _workspace_of(self.run_id)


class ProcessTask(RunTask):
    process = _PROCESS

    @property
    def this_run(self) -> Run:
        try:
            return Run(self.workspace.process(self.process), self.run_id, self.offline)
        except SiipipeError as error:
            raise SystemExit(str(error)) from None


class DatedFolder(luigi.Target):
    """The newest dated folder. It exists once this run has confirmed that the step is done."""

    def __init__(self, run: Run, step: str) -> None:
        self.run, self.step = run, step

    def exists(self) -> bool:
        return self.run.receipt_file(self.step).exists()

    @property
    def path(self) -> str:
        process, newest = self.run.process, newest_edition(self.run.process)
        parent = process.downloads if STEPS[self.step].phase == "A" else process.triples
        return str(Path(parent, newest.name if newest else ""))


class StepTask(ProcessTask):
    after: type[ProcessTask] | None = None

    def requires(self) -> Any:
        return self.clone(self.after) if self.after else []

    def output(self) -> DatedFolder:
        return DatedFolder(self.this_run, self.task_family)

    def perform(self, action: Callable[[Run], Receipt]) -> None:
        run, step = self.this_run, self.task_family
        self._show(None, list(STEPS).index(step))
        receipt = perform(run, step, action)
        if receipt.is_news:
            log.info("%s: %s", self.process, receipt.message)
        self._show(run.summary() or receipt.message, list(STEPS).index(step) + 1)

    def _show(self, message: str | None, steps_done: int) -> None:
        """In luigid's pages. Luigi attaches these two only while a worker runs the task."""
        if report_progress := getattr(self, "set_progress_percentage", None):
            report_progress(100 * steps_done // len(STEPS))
        if message and (report_status := getattr(self, "set_status_message", None)):
            report_status(message)

    def on_failure(self, exception: BaseException) -> str:
        log.error("%s: %s: %s", self.process, self.task_family, describe(exception))
        return describe(exception)
