"""`siipipe inspect`: what a file holds, before any process is made for it."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import one_line, print_columns

if TYPE_CHECKING:
    from siipipe.operations.setup.inspect import Inspection


def inspect(
    source: Annotated[str, typer.Argument(help="A file, or its address.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a line per record.")] = False,
    crs: Annotated[
        str | None, typer.Option(help="The coordinates' system, such as EPSG:3003.")
    ] = None,
    layer: Annotated[str | None, typer.Option(help="The sheet, layer or folder to read.")] = None,
    lon: Annotated[str | None, typer.Option(help="The field with the longitude or X.")] = None,
    lat: Annotated[str | None, typer.Option(help="The field with the latitude or Y.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The text's encoding, such as cp1252.")
    ] = None,
) -> None:
    """Show what a file holds: its fields, examples and extent. Needs no workspace."""
    from siipipe.operations.setup.inspect import inspected
    from siipipe.readers.contract import ReadOptions

    options = ReadOptions(crs=crs, layer=layer, lon=lon, lat=lat, encoding=encoding)
    with inspected(source, options) as found:
        (_print_records if as_json else _print_summary)(found)
        for warning in found.warnings():
            typer.echo(f"Warning: {one_line(warning)}", err=True)


def _print_records(found: "Inspection") -> None:
    import msgspec

    encoder = msgspec.json.Encoder()
    for lines in map(encoder.encode_lines, found.records()):
        # Raw, these would end the line for readers that split on every Unicode line break.
        for mark in "\x85\u2028\u2029":
            lines = lines.replace(mark.encode(), b"\\u%04x" % ord(mark))
        sys.stdout.buffer.write(lines)


def _print_summary(found: "Inspection") -> None:
    reading, extent = found.reading, found.extent()
    records = "{records:,}, of which {located:,} with a position"
    records += " and {shapes:,} with a shape" if extent["shapes"] else ""
    box = "longitude {west:.5f} to {east:.5f}, latitude {south:.5f} to {north:.5f}"
    facts = {
        "File": found.fetched.published_name,
        "Title": reading.title,
        **{key.capitalize().replace("_", " "): value for key, value in found.fetched.about.items()},
        "Format": reading.format,
        "Records": records.format_map(extent),
        "Extent": box.format_map(extent) if extent["located"] else None,
    }
    print_columns([[name, value] for name, value in facts.items() if value])
    if extent["records"] and reading.labels:
        typer.echo()
        fields = [_describe(found, label, extent["records"]) for label in reading.labels]
        print_columns([["Field", "Filled", "Distinct", "Examples"], *fields])


def _describe(found: "Inspection", label: str, count: int) -> list[str]:
    filled, distinct, examples = found.field(label)
    role = " (generated)" * (label in found.reading.generated)
    role += " (position)" * (label in found.reading.positional)
    percent = max(100 * filled // count, min(filled, 1))  # 0% and 100% are kept for none and all
    shown = " | ".join(each if len(each) <= 32 else f"{each[:31]}…" for each in examples)
    return [label + role, f"{percent}%", f"{distinct:,}", shown]
