"""Matches a file of addresses to a register, outside any workspace."""

import shutil
from pathlib import Path
from typing import IO

from siipipe import sql
from siipipe.build.register_file import read_register, read_street_file
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.records.flat import write_csv
from siipipe.records.labels import column_names
from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import address_label, link_addresses, town_label
from siipipe.table import Table, new_table

_RESULT_COLUMNS = {
    "street_code": "street_code",
    "street_name": "street_name",
    "house_number": "house_number",
    "status": "coalesce(status, 'no_match')",
    "reason": "coalesce(reason, 'no address')",
    "candidates": "coalesce(candidates, '[]')",
    "derived_lon": "round(link.lon, 7)::VARCHAR",
    "derived_lat": "round(link.lat, 7)::VARCHAR",
}


def match_streets(
    register: Path,
    addresses: Path,
    out: IO[bytes],
    *,
    city: str | None = None,
    crs: str | None = None,
    addresses_crs: str | None = None,
) -> None:
    """Write the addresses' rows as CSV, each with its street."""
    with sql.connect() as con:
        streets = read_register(con, register, crs)
        rows = read_street_file(con, addresses, addresses_crs, "give --addresses-crs")
        links = link_addresses(
            _addresses_in(rows, addresses), streets, city, Decisions(), register.stem
        )
        result = sql.scratch_folder(con) / "matched.csv"
        write_csv(con, _matched_sql(rows, links), result)
        with result.open("rb") as file:
            shutil.copyfileobj(file, out)


def _addresses_in(rows: Table, path: Path) -> Table:
    labels = list(rows.fields)
    address, town = address_label(labels), town_label(labels)
    if address is None:
        hint = did_you_mean("address", labels)
        raise SiipipeError(f"{path} needs a column named `address` or `indirizzo`. {hint}")
    return new_table(
        rows.con,
        f"""SELECT ordinal, {rows.fields[address]} AS address,
            {rows.fields[town] if town else "NULL"}::VARCHAR AS town,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat
        FROM {rows}""",
    )


def _matched_sql(rows: Table, links: Table) -> str:
    names = column_names(rows.fields, _RESULT_COLUMNS)
    columns = {names[label]: column for label, column in rows.fields.items()} | _RESULT_COLUMNS
    selected = ", ".join(f"{value} AS {sql.identifier(name)}" for name, value in columns.items())
    joined = f"{rows} AS record LEFT JOIN {links} AS link USING (ordinal)"
    return f"SELECT {selected} FROM {joined} ORDER BY record.ordinal"
