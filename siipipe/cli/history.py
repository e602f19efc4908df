"""`diff`, `history` and `export`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from siipipe.cli.output import AsJson, Name, city, print_columns, print_json, say, show

_SIGNS = {"added": "+", "modified": "~", "removed": "-"}
_LONGEST_VALUE = 200


def diff(
    name: Name,
    start: Annotated[
        str | None, typer.Argument(metavar="[FROM]", help="A version or time.")
    ] = None,
    end: Annotated[str | None, typer.Argument(metavar="[TO]", help="Left out: the newest.")] = None,
    held: Annotated[bool, typer.Option("--held", help="What the guard holds back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the last version's changes, or those between two versions, field by field."""
    found = city().diff(name, start, end, held=held)
    if as_json:
        return print_json(found)
    changes = {change: found[change] for change in _SIGNS}
    counts = ", ".join(f"{len(records)} {change}" for change, records in changes.items())
    show(f"{found['from'] or 'nothing'} → {found['to']}: {counts}")
    for change, records in changes.items():
        for record in records:
            _print_record(f"{_SIGNS[change]} {record['key']}", record)
    return None


def _print_record(heading: str, record: dict[str, Any]) -> None:
    show(f"{heading}  {record['name'] or ''}".rstrip())
    if "changes" not in record:
        position = {axis: record[axis] for axis in ("lon", "lat") if record[axis] is not None}
        for label, value in (record["fields"] | position).items():
            show(f"    {label}: {_brief(value)}")
        return
    for label, change in record["changes"].items():
        show(f"    {label}: {_brief(change['old'])} → {_brief(change['new'])}")
    if record["moved_m"] is not None:
        show(f"    moved {record['moved_m']} m")


def _brief(value: object) -> str:
    text = "(empty)" if value is None else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def history(
    name: Name,
    key: Annotated[str | None, typer.Argument(help="A record's key or IRI.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a process's versions, or show one record's life."""
    rows = city().history(name, key) if key else city().versions(name)
    if as_json:
        print_json(rows)
    elif key:
        for row in rows:
            _print_record(f"{row['version']}  {row['change']}", row)
    elif rows:
        columns = ["number", "version", "records", *_SIGNS, "cause"]
        header = ["#", *(column.capitalize() for column in columns[1:])]
        print_columns([header, *([row[column] for column in columns] for row in rows)])
    else:
        say(f"{name} has no version yet.")


def export(
    name: Name,
    as_of: Annotated[str | None, typer.Option(help="A version or time. Left out: now.")] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format", help="turtle (the default), jsonld, csv, geojson, kml, gpkg or parquet."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a file.")] = None,
) -> None:
    """Print a process's data as it was at any time."""
    city().export(name, output or sys.stdout.buffer, file_format or "", as_of)
