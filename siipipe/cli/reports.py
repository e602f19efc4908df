"""`status`, `errors` and `query`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, Names, city, print_columns, print_json, say, short_time, show

if TYPE_CHECKING:
    from siipipe.operations.reading.status import Status


def status(names: Names = None, as_json: AsJson = False) -> None:
    """Show how each process is doing. Exits 1 if one is failed, held back or stale."""
    from siipipe.operations.reading.status import NEEDS_ATTENTION

    found = city().status(*names or [])
    if as_json:
        print_json(found)
    elif found:
        _print_statuses(found)
    else:
        say("There are no processes yet. Add one with: siipipe add NAME SOURCE")
    if any(one.state in NEEDS_ATTENTION for one in found):
        raise typer.Exit(1)


def _print_statuses(found: list[Status]) -> None:
    header = ["Process", "State", "Records", "Triples", "Checked (UTC)", "Changed", "Loaded"]
    rows = [
        [one.process, one.state, one.records, one.triples]
        + [short_time(time) for time in (one.last_check, one.last_update, one.last_load)]
        for one in found
    ]
    print_columns([header, *rows])
    for one in found:
        if remarks := [*filter(None, [one.message]), *one.warnings, *one.problems]:
            print(f"\n{one.process}")
            for remark in remarks:
                show(f"  {remark}")


def errors(
    name: Annotated[str | None, typer.Argument(help="The process; all, if none is given.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the failures, oldest first."""
    rows = city().errors(name)
    if as_json:
        return print_json(rows)
    for row in rows:
        state = f"resolved {short_time(row['resolved'])}" if row["resolved"] else "open"
        show(
            f"{short_time(row['time'])}  {row['process']}  phase {row['phase']}, {row['step']}"
            f"  {row['kind']}  ({state})"
        )
        show(f"    {row['message']}")
    return None if rows else say("No errors.")


def query(
    sparql: Annotated[str, typer.Argument(help="The query, or - to read standard input.")],
    as_json: AsJson = False,
) -> None:
    """Query the union of all graphs. Prints a table on a terminal, and CSV when piped."""
    import csv
    import io
    import shutil
    from tempfile import TemporaryFile

    text = sys.stdin.read() if sparql == "-" else sparql
    media_type = "application/sparql-results+json" if as_json else "text/csv"
    # Through a file, so that a slow reader of the output does not keep the store from the runs.
    with TemporaryFile() as answer:
        is_graph = city().write_answer(text, answer, media_type)
        answer.seek(0)
        if is_graph or as_json or not sys.stdout.isatty():
            shutil.copyfileobj(answer, sys.stdout.buffer)
        else:
            csv.field_size_limit(sys.maxsize)
            print_columns(
                row or [""] for row in csv.reader(io.TextIOWrapper(answer, "utf-8", newline=""))
            )
