"""`run` and `import`."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, Name, print_json, say, show
from siipipe.errors import SiipipeError

if TYPE_CHECKING:
    from siipipe.runs.run import Run
    from siipipe.workspace.layout import WorkspaceFolder


def run(
    names: Annotated[list[str] | None, typer.Argument(help="The processes.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every process.")] = False,
    due: Annotated[bool, typer.Option("--due", help="Those whose period has passed.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use the last accepted download, not the source.")
    ] = False,
    workers: Annotated[int, typer.Option(min=1, help="How many steps at once.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Bring processes from their sources to the triple store."""
    from siipipe.runs.recovery import claimed_run_id
    from siipipe.runs.run import Run
    from siipipe.workspace.layout import open_workspace

    workspace = open_workspace()
    chosen = _choose(workspace, names or [], every, due)
    from siipipe.tasks.launch import run_processes

    # The results below say what Luigi's log would.
    logging.getLogger("siipipe.tasks").disabled = True
    with claimed_run_id(workspace) as run_id:
        with _reporter(len(chosen), has_bar=workers == 1, is_quiet=as_json) as on_step:
            run_processes(run_id, chosen, offline=offline, workers=workers, on_step=on_step)
        runs = [Run(workspace.process(name), run_id) for name in chosen]
        failures = {run.process.name: run.failure() for run in runs}
        if as_json:
            print_json(
                [
                    {
                        "process": run.process.name,
                        "result": run.summary(),
                        "error": failures[run.process.name],
                    }
                    for run in runs
                ]
            )
    failed = [name for name, failure in failures.items() if failure]
    if failed and (len(chosen) > 1 or workers > 1):
        say(f"Failed: {', '.join(failed)}. `siipipe errors` has the causes.")
    raise typer.Exit(int(bool(failed)))


def _choose(workspace: WorkspaceFolder, names: list[str], every: bool, due: bool) -> list[str]:
    if bool(names) + every + due != 1:
        raise SiipipeError("Say what to run: one or more names, --all, or --due.")
    if names:
        return [workspace.known_process(name).name for name in dict.fromkeys(names)]
    if every:
        return workspace.process_names()
    from siipipe.operations.reading.status import statuses
    from siipipe.workspace.versions import iso_time

    processes = [workspace.process(name) for name in workspace.process_names()]
    found, now = statuses(workspace, processes), iso_time()
    return [status.process for status in found if status.is_due(now)]


@contextmanager
def _reporter(
    count: int, has_bar: bool, is_quiet: bool
) -> Iterator[Callable[[Run, str, BaseException | None], None]]:
    from siipipe.runs.failures import describe
    from siipipe.runs.run import STEPS

    def report(run: Run, step: str, error: BaseException | None) -> None:
        if error:
            say(f"{run.process.name}: FAILED at {step}: {describe(error)}")
        elif step == "Loaded" and not is_quiet:
            show(f"{run.process.name}: {run.summary()}")

    if not (has_bar and count and sys.stderr.isatty()):
        yield report
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        bar = progress.add_task("Starting", total=count * len(STEPS))

        def advance(run: Run, step: str, error: BaseException | None) -> None:
            steps = len(STEPS) - list(STEPS).index(step) if error else 1
            progress.update(bar, advance=steps, description=f"{run.process.name[:40]}: {step}")
            report(run, step, error)

        yield advance


def import_archive(
    name: Name,
    folder: Annotated[Path, typer.Argument(help="Files or folders with dates for names.")],
) -> None:
    """Replay an archive of dated downloads, each under its own date."""
    from siipipe.operations.control import import_archive as importing
    from siipipe.operations.control.repair import catch_up
    from siipipe.operations.setup.add import draft_process, save_process
    from siipipe.workspace.layout import open_workspace

    process, downloads = open_workspace().process(name), importing.dated_downloads(folder)
    if not process.file.exists():
        save_process(process, draft_process(process, {"source": str(downloads[-1].path)}).text)
        say(f"Wrote {process.file}. Set its `source` to where new editions appear.")
    passed_over = 0
    for download, outcome in importing.replay(
        process, importing.still_to_import(process, downloads)
    ):
        passed_over += isinstance(outcome, SiipipeError)
        report = show if isinstance(outcome, str) else say
        report(f"{download.path.relative_to(folder.absolute())}: {outcome}")
    show(f"{name}: {catch_up(process)}")
    if passed_over:
        raise SiipipeError(
            f"{passed_over} of the downloads were passed over; the rest are imported."
        )
