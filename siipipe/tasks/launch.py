"""Runs processes from Python, as the `luigi` command would."""

from collections.abc import Callable

import luigi

from siipipe.runs.run import Run
from siipipe.tasks.base import StepTask
from siipipe.tasks.chain import LoadTriples
from siipipe.tasks.luigi_setup import choose_scheduler

_BATCH = 5
_Watcher = Callable[[Run, str, BaseException | None], None]
_watchers: dict[str, _Watcher] = {}


def run_processes(
    run_id: str, names: list[str], *, offline: bool, workers: int, on_step: _Watcher
) -> None:
    """`on_step` hears of each step that ends, with its error if any, in the worker that ran it."""
    choose_scheduler([])
    tasks = [LoadTriples(process=name, run_id=run_id, offline=offline) for name in names]
    _watchers[run_id] = on_step
    try:
        # Luigi looks through all waiting tasks to pick each one, so long lists are slow.
        size = _BATCH if workers == 1 else max(len(tasks), 1)
        for start in range(0, len(tasks), size):
            luigi.build(tasks[start : start + size], workers=workers)
    finally:
        del _watchers[run_id]


@StepTask.event_handler(luigi.Event.SUCCESS)
@StepTask.event_handler(luigi.Event.FAILURE)
def _tell_watcher(task: StepTask, error: BaseException | None = None) -> None:
    if watcher := _watchers.get(task.run_id):
        watcher(task.this_run, task.task_family, error)
