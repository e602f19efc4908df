"""`diff`, `history` and `export`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from siipipe.cli.output import AsJson, Name, print_columns, print_json, say, show
from siipipe.errors import SiipipeError, did_you_mean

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
    from siipipe.workspace.history import difference, held_history, history_until
    from siipipe.workspace.layout import open_workspace

    process = open_workspace().known_process(name)
    after = held_history(process) if held else history_until(process, end)
    before = history_until(process, start) if start else after[:-1]
    changes = difference(before, after)
    if as_json:
        return print_json(
            {"from": before[-1].name if before else None, "to": after[-1].name} | changes
        )
    counts = ", ".join(f"{len(records)} {change}" for change, records in changes.items())
    show(f"{before[-1].name if before else 'nothing'} → {after[-1].name}: {counts}")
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
    from siipipe.workspace.history import record_life, version_rows
    from siipipe.workspace.layout import open_workspace

    process = open_workspace().known_process(name)
    rows = record_life(process, key) if key else version_rows(process)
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
        str | None, typer.Option("--format", help="turtle (the default), csv, geojson or kml.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a file.")] = None,
) -> None:
    """Print a process's data as it was at any time."""
    from siipipe import files
    from siipipe.operations.reading import export as exporting
    from siipipe.workspace.layout import open_workspace

    process = open_workspace().known_process(name)
    chosen = (file_format or (output.suffix[1:] if output else "") or "turtle").lower()
    chosen = {"ttl": "turtle", "nt": "turtle", "json": "geojson"}.get(chosen, chosen)
    if chosen not in exporting.MEDIA_TYPES:
        raise SiipipeError(
            f"There is no format `{chosen}`. {did_you_mean(chosen, exporting.MEDIA_TYPES)}"
        )
    if not output:
        return exporting.export(process, as_of, chosen, sys.stdout.buffer)
    with files.replacing(output.absolute()) as partial, partial.open("wb") as file:
        return exporting.export(process, as_of, chosen, file)
