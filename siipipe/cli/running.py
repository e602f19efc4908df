"""`run` and `import`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, Name, city, print_json, say, show
from siipipe.errors import SiipipeError

if TYPE_CHECKING:
    from siipipe.steps.result import RunResult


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
    if bool(names) + every + due != 1:
        raise SiipipeError("Say what to run: one or more names, --all, or --due.")
    workspace = city()
    chosen = list(dict.fromkeys(names or (workspace.due() if due else workspace.processes())))
    with _reporter(len(chosen), has_bar=workers == 1, is_quiet=as_json) as report:
        results = workspace.run_many(chosen, offline=offline, workers=workers, on_progress=report)
    if as_json:
        print_json(
            [
                {"process": one.process, "result": one.summary, "error": one.failure}
                for one in results
            ]
        )
    failed = [result.process for result in results if result.failure]
    if failed and (len(chosen) > 1 or workers > 1):
        say(f"Failed: {', '.join(failed)}. `siipipe errors` has the causes.")
    raise typer.Exit(int(bool(failed)))


@contextmanager
def _reporter(count: int, has_bar: bool, is_quiet: bool) -> Iterator[Callable[[RunResult], None]]:
    def report(result: RunResult) -> None:
        if result.error:
            say(f"{result.process}: FAILED at {result.failure}")
        elif not (result.step or is_quiet):
            show(f"{result.process}: {result.summary}")

    if not (has_bar and count and sys.stderr.isatty()):
        yield report
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        bar = progress.add_task("Starting", total=count)

        def advance(result: RunResult) -> None:
            has_ended = bool(result.error or not result.step)
            doing = f"{result.process[:40]}: {result.step or 'done'}"
            progress.update(bar, advance=has_ended, description=doing)
            report(result)

        yield advance


def import_archive(
    name: Name,
    folder: Annotated[Path, typer.Argument(help="Files or folders with dates for names.")],
) -> None:
    """Replay an archive of dated downloads, each under its own date."""
    workspace, passed_over = city(), 0
    is_new = name not in workspace.processes()
    for path, outcome in workspace.import_archive(name, folder):
        label = path.relative_to(folder.absolute()) if path else name
        if isinstance(outcome, SiipipeError):
            passed_over += 1
            say(f"{label}: {outcome}")
        else:
            show(f"{label}: {outcome.summary}")
    if is_new:
        written = workspace.folder.process(name).file
        say(f"Wrote {written}. Set its `source` to where new downloads appear.")
    if passed_over:
        raise SiipipeError(
            f"{passed_over} of the downloads were passed over; the rest are imported."
        )
