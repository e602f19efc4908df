"""`siipipe streets`: match addresses to a register, and settle the doubtful ones."""

from __future__ import annotations

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.sources.contract import SOURCE_TABLE, ReadOptions

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

app = typer.Typer(help="Match addresses to a street register.", no_args_is_help=True)

_RESULT_COLUMNS = {
    "street_code": "street_code",
    "street_name": "street_name",
    "house_number": "house_number",
    "status": "coalesce(status, 'no_match')",
    "reason": "coalesce(reason, 'no address')",
    "candidates": "coalesce(candidates, '[]')",
    "derived_lon": "round(link.lon, 7)",
    "derived_lat": "round(link.lat, 7)",
}


@app.command()
def match(
    register: Annotated[Path, typer.Argument(help="The street register, in any format.")],
    addresses: Annotated[str, typer.Argument(help="A file with the column `address`.")],
    city: Annotated[str | None, typer.Option(help="The town that the register covers.")] = None,
    crs: Annotated[
        str | None, typer.Option(help="The system of the register's coordinates.")
    ] = None,
) -> None:
    """Print the addresses' rows as CSV, each with its street. Needs no workspace."""
    from siipipe.pipeline.register_file import read_register
    from siipipe.sources.reading import read_source
    from siipipe.streets.decisions import Decisions
    from siipipe.streets.linking import link_addresses

    streets = read_register(register, crs)
    with sql.connect() as con:
        _, reading = read_source(con, addresses, Path.cwd(), ReadOptions())
        _select_addresses(con, addresses, reading.labels)
        link_addresses(con, streets, city, Decisions(), register_name=register.stem)
        _print_rows(con, reading.labels)


def _select_addresses(con: DuckDBPyConnection, source: str, labels: list[str]) -> None:
    from siipipe.streets.linking import address_label, town_label

    address, town = address_label(labels), town_label(labels)
    if address is None:
        hint = did_you_mean("address", labels)
        raise SiipipeError(f"{source} needs a column named `address` or `indirizzo`. {hint}")
    con.execute(f"""
        CREATE TABLE addresses AS
        SELECT ordinal, f{labels.index(address)} AS address,
            {f"f{labels.index(town)}" if town else "NULL"}::VARCHAR AS town,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat
        FROM {SOURCE_TABLE}""")


def _print_rows(con: DuckDBPyConnection, labels: list[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    own = [f"source_{label}" if label in _RESULT_COLUMNS else label for label in labels]
    writer.writerow([*own, *_RESULT_COLUMNS])
    columns = [*(f"f{number}" for number in range(len(labels))), *_RESULT_COLUMNS.values()]
    con.execute(f"""
        SELECT {", ".join(columns)}
        FROM {SOURCE_TABLE} LEFT JOIN street_links link USING (ordinal) ORDER BY ordinal""")
    while rows := con.fetchmany(2048):
        writer.writerows(rows)
