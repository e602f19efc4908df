"""`catalog`: the datasets of a portal, and a process for each."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, city, print_columns, print_json, say, show
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import redacted
from siipipe.wording import counted

if TYPE_CHECKING:
    from siipipe.fetch.catalog import Listed
    from siipipe.operations.setup.catalog import Addition

_TITLE_WIDTH = 60


def catalog(
    portal: Annotated[str, typer.Argument(help="A portal's home page, or a DCAT file.")],
    words: Annotated[list[str] | None, typer.Argument(help="Only datasets with these.")] = None,
    add: Annotated[bool, typer.Option("--add", help="Write a process for each.")] = False,
    header: Annotated[list[str] | None, typer.Option(help="For the portal: 'NAME: VALUE'.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the datasets of a CKAN, Opendatasoft, ArcGIS Hub or OGC API site, or of a DCAT file."""
    from siipipe.library import Workspace

    workspace, headers = city() if add else None, dict(map(_header, header or []))
    datasets = Workspace.catalog(portal, *words or [], headers=headers)
    if workspace:
        _report(workspace.add_from_catalog(datasets, headers), len(datasets), as_json)
    elif as_json:
        print_json(datasets)
    else:
        _print_datasets(datasets)


def _header(given: str) -> tuple[str, str]:
    name, colon, value = given.partition(":")
    if not colon:
        raise SiipipeError("Write a header as 'NAME: VALUE', such as 'Authorization: ${KEY}'.")
    return name.strip(), value.strip()


def _print_datasets(datasets: list["Listed"]) -> None:
    rows = [
        (
            one.title[:_TITLE_WIDTH],
            " ".join(one.formats) or None,
            one.about.get("licence"),
            redacted(one.source) if one.source else f"({str(one.problem).partition('. ')[0]})",
        )
        for one in datasets
    ]
    if rows:
        print_columns([("TITLE", "FORMATS", "LICENCE", "SOURCE"), *rows])
    say(f"{counted(len(rows), 'dataset')}." + " --add writes a process for each." * bool(rows))


def _report(additions: Iterator["Addition"], total: int, as_json: bool) -> None:
    done = []
    for one in _with_bar(additions, total):
        done.append(one)
        if one.error and one.process:
            say(f"{one.process}: written, but a run will fail: {one.error}")
        elif one.error:
            say(f"{one.dataset.title}: not added: {_with_source(one.error, one.dataset.source)}")
        elif not as_json:
            news = f"added, {counted(one.records or 0, 'record')}" if one.is_new else "was there"
            show(f"{one.process}: {news}")
    if as_json:
        print_json(done)
    added, failed = sum(one.is_new for one in done), sum(bool(one.error) for one in done)
    say(f"Added {added} of {counted(total, 'dataset')}." + " Next: siipipe run --all" * bool(added))
    if failed:
        raise SiipipeError(
            f"{failed} failed, for the reasons above. Run this again to retry those not added, or "
            "give one its settings with `siipipe add NAME SOURCE`."
        )


def _with_source(error: str, source: str | None) -> str:
    """`siipipe add` needs the source, and a reader's message does not give it."""
    shown = redacted(source or "")
    return error if error.startswith(shown) else f"{shown}: {error}"


def _with_bar(additions: Iterator["Addition"], total: int) -> Iterator["Addition"]:
    if not sys.stderr.isatty():
        yield from additions
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(additions, total, description="Adding")
