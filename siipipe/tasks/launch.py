"""Runs processes from Python, as the `luigi` command would."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

import luigi

from siipipe.build.streets.sources import in_stages
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Run
from siipipe.steps.result import RunResult, result_of
from siipipe.tasks.chain import LoadTriples
from siipipe.tasks.luigi_setup import choose_scheduler
from siipipe.workspace.layout import Process, WorkspaceFolder

_BATCH = 5
_LOOK_EVERY_S = 0.2

# A worker that was forked in the middle of a report would inherit a locked output stream.
_reporting = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_reporting.acquire,
        after_in_parent=_reporting.release,
        after_in_child=_reporting.release,
    )


def run_processes(
    workspace: WorkspaceFolder,
    processes: list[Process],
    offline: bool,
    workers: int,
    on_progress: Callable[[RunResult], None],
) -> list[RunResult]:
    """`on_progress` is called in this process, whenever a run is seen to have moved on."""
    choose_scheduler([])
    # Luigi looks through all waiting tasks to pick each one, so long lists are slow.
    size = _BATCH if workers == 1 else max(len(processes), 1)
    with claimed_run_id(workspace) as run_id:
        runs = {process.name: Run(process, run_id, offline) for process in processes}
        stages = [[runs[process.name] for process in stage] for stage in in_stages(processes)]
        for batch in (one[at : at + size] for one in stages for at in range(0, len(one), size)):
            with _watching(batch, on_progress):
                luigi.build([_task(run) for run in batch], workers=workers)
        return [result_of(run) for run in runs.values()]


def _task(run: Run) -> LoadTriples:
    folder = str(run.process.workspace.root)
    return LoadTriples(
        process=run.process.name, run_id=run.id, offline=run.offline, folder=folder, quiet=True
    )


@contextmanager
def _watching(runs: list[Run], on_progress: Callable[[RunResult], None]) -> Iterator[None]:
    """Reads the receipts, since a worker that is not forked knows nothing of this process."""
    seen: dict[str, RunResult] = {}
    is_over = Event()

    def look() -> None:
        for run in runs:
            last = seen.get(run.process.name)
            has_ended = last and (last.error or not last.step)
            if not has_ended and run.folder.exists() and (result := result_of(run)) != last:
                seen[result.process] = result
                with _reporting:
                    on_progress(result)

    def keep_looking() -> None:
        while not is_over.wait(_LOOK_EVERY_S):
            look()

    watcher = Thread(target=keep_looking, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        look()
