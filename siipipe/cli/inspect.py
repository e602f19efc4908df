"""`siipipe inspect`: what a file holds, before any process is made for it."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from siipipe import sql
from siipipe.cli.output import one_line, print_columns
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.sql import Connection

_EXAMPLES = 3
_PROBLEMS_SHOWN = 5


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
    from siipipe.readers.reading import read_source

    options = ReadOptions(crs=crs, layer=layer, lon=lon, lat=lat, encoding=encoding)
    with sql.connect() as con:
        fetched, reading = read_source(con, source, Path.cwd(), options)
        if as_json:
            _print_records(con, reading)
        else:
            about = {"File": fetched.published_name, "Title": reading.title}
            about |= {key.capitalize(): value for key, value in fetched.about.items()}
            _print_summary(con, reading, about)
        for warning in [*reading.warnings, *_problems(con, reading)]:
            typer.echo(f"Warning: {one_line(warning)}", err=True)


def _print_records(con: Connection, reading: Reading) -> None:
    import msgspec

    labels = reading.labels
    columns = "".join(f", f{number}" for number in range(len(labels)))
    con.execute(
        f"SELECT lon::DOUBLE, lat::DOUBLE, wkt{columns} FROM {reading.table} ORDER BY ordinal"
    )
    encoder = msgspec.json.Encoder()
    while rows := con.fetchmany(2048):
        records = [
            {
                "fields": {k: v for k, v in zip(labels, values, strict=True) if v is not None},
                "lon": lon,
                "lat": lat,
                "wkt": wkt,
            }
            for lon, lat, wkt, *values in rows
        ]
        # Raw, these would end the line for readers that split on every Unicode line break.
        lines = encoder.encode_lines(records)
        for mark in "\x85\u2028\u2029":
            lines = lines.replace(mark.encode(), b"\\u%04x" % ord(mark))
        sys.stdout.buffer.write(lines)


def _print_summary(con: Connection, reading: Reading, about: dict[str, str | None]) -> None:
    count, located, shapes, west, east, south, north = con.execute(
        "SELECT count(*), count(lon), count(wkt), min(lon::DOUBLE), max(lon::DOUBLE), "
        f"min(lat::DOUBLE), max(lat::DOUBLE) FROM {reading.table}"
    ).fetchall()[0]
    records = f"{count:,}, of which {located:,} with a position"
    facts = about | {
        "Format": reading.format,
        "Records": records + (f" and {shapes:,} with a shape" if shapes else ""),
    }
    if located:
        facts["Extent"] = f"longitude {west:.5f} to {east:.5f}, latitude {south:.5f} to {north:.5f}"
    print_columns([[name, value] for name, value in facts.items() if value])
    if count and reading.labels:
        typer.echo()
        fields = [_describe(con, reading, number, count) for number in range(len(reading.labels))]
        print_columns([["Field", "Filled", "Distinct", "Examples"], *fields])


def _describe(con: Connection, reading: Reading, number: int, count: int) -> list[str]:
    filled, distinct, examples = con.execute(
        f"SELECT coalesce(sum(times), 0), count(*), arg_min(value, first, {_EXAMPLES}) FROM ("
        f"SELECT f{number} AS value, count(*) AS times, min(ordinal) AS first "
        f"FROM {reading.table} WHERE f{number} IS NOT NULL GROUP BY 1)"
    ).fetchall()[0]
    label = reading.labels[number]
    role = " (generated)" * (label in reading.generated) + " (position)" * (
        label in reading.positional
    )
    # 0% and 100% are kept for none and all.
    percent = max(100 * filled // count, min(filled, 1))
    shown = " | ".join(each if len(each) <= 32 else f"{each[:31]}…" for each in examples or [])
    return [label + role, f"{percent}%", f"{distinct:,}", shown]


def _problems(con: Connection, reading: Reading) -> list[str]:
    rows = con.execute(
        f"SELECT place, problem, count(*) OVER () FROM {reading.table} "
        f"WHERE problem IS NOT NULL ORDER BY ordinal LIMIT {_PROBLEMS_SHOWN}"
    ).fetchall()
    more = rows[0][2] - len(rows) if rows else 0
    shown = [f"{place}: {problem}" for place, problem, _ in rows]
    return shown + [f"{more:,} more records have problems."] * bool(more)
