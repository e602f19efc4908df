"""What the tasks have in common: their parameters, their target, and how a step is performed."""

from pathlib import Path
from typing import Any

import luigi
from luigi.parameter import ParameterVisibility

from siipipe.errors import SiipipeError, explained
from siipipe.runs.failures import describe
from siipipe.runs.perform import perform
from siipipe.runs.recovery import new_run_id
from siipipe.runs.run import Run, Step
from siipipe.steps.chain import STEPS
from siipipe.steps.result import perform_or_fall_back, result_of
from siipipe.tasks.builds import run_in_this_build, workspace_in_this_build
from siipipe.tasks.luigi_setup import log
from siipipe.workspace.history import History
from siipipe.workspace.layout import WorkspaceFolder

# Made first, since Luigi lists parameters in that order and its pages cut the list short.
_PROCESS = luigi.Parameter(description="The name of a file in data/processes, without .toml.")


class RunTask(luigi.Task):
    run_id = luigi.Parameter(
        default=new_run_id(), description="Tells runs apart. Each command makes its own."
    )
    offline = luigi.BoolParameter(
        description="Run the last accepted download through today's recipe, without the source."
    )
    folder = luigi.OptionalParameter(
        default=None, description="The workspace, if it is not the current folder."
    )
    quiet = luigi.BoolParameter(significant=False, description="Log no results or failures.")

    @property
    def workspace(self) -> WorkspaceFolder:
        try:
            with explained():
                return workspace_in_this_build(self.folder, self.run_id)
        except SiipipeError as error:
            raise SystemExit(str(error)) from None  # anything else gets Luigi's traceback


class ProcessTask(RunTask):
    process = _PROCESS

    @property
    def this_run(self) -> Run:
        try:
            process = self.workspace.process(self.process)
        except SiipipeError as error:
            raise SystemExit(str(error)) from None
        return run_in_this_build(Run(process, self.run_id, self.offline))


class DatedFolder(luigi.Target):
    """The newest dated folder. It exists once this run has confirmed that the step is done."""

    def __init__(self, run: Run, step: Step) -> None:
        self.run, self.step = run, step

    def exists(self) -> bool:
        return self.run.receipt_file(self.step.name).exists()

    @property
    def path(self) -> str:
        process = self.run.process
        parent = process.downloads if self.step.phase == "A" else process.triples
        return str(Path(parent, History.of(process).newest_name or ""))


class StepTask(ProcessTask):
    """Performs the step of its own name, after the step before it."""

    # A job that was not asked to load the graph does not fall back on that when its source fails.
    leads_to_load = luigi.BoolParameter(significant=False, visibility=ParameterVisibility.PRIVATE)

    @property
    def step(self) -> Step:
        """Someone else's subclass of a task performs the same step."""
        return next(STEPS[one.__name__] for one in type(self).mro() if one.__name__ in STEPS)

    @property
    def position(self) -> int:
        return list(STEPS).index(self.step.name)

    def requires(self) -> Any:
        if not self.position:
            return []
        before = list(STEPS)[self.position - 1]
        task = next(one for one in StepTask.__subclasses__() if one.__name__ == before)
        return self.clone(task, leads_to_load=self.leads_to_load or self.step.name == "Loaded")

    def output(self) -> DatedFolder:
        return DatedFolder(self.this_run, self.step)

    def run(self) -> None:
        run = self.this_run
        self._show(None, self.position)
        receipt = (perform_or_fall_back if self.leads_to_load else perform)(run, self.step)
        if receipt.is_news and not self.quiet:
            log.info("%s: %s", self.process, receipt.message)
        self._show(result_of(run).summary or receipt.message, self.position + 1)

    def _show(self, message: str | None, steps_done: int) -> None:
        """In luigid's pages. Luigi attaches these two only while a worker runs the task."""
        if report_progress := getattr(self, "set_progress_percentage", None):
            report_progress(100 * steps_done // len(STEPS))
        if message and (report_status := getattr(self, "set_status_message", None)):
            report_status(message)

    def on_failure(self, exception: BaseException) -> str:
        if not self.quiet:
            log.error("%s: %s: %s", self.process, self.task_family, describe(exception))
        return describe(exception)
