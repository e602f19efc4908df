"""Matches a file of addresses to a register, outside any workspace."""

import shutil
from pathlib import Path
from typing import IO

from siipipe import sql
from siipipe.build.streets.register_file import read_boundary, read_street_file, read_streets
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.languages.language import Language, named_languages, own_language_files
from siipipe.records.flat import write_csv
from siipipe.records.labels import column_names, find_label, with_role
from siipipe.records.meaning.semantics import default_address
from siipipe.records.templates import template_fields, template_sql
from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import link_addresses, town_label
from siipipe.streets.names.words import street_words
from siipipe.streets.register import street_languages
from siipipe.streets.towns import town_column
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
    language: str = "",
    boundary: Path | None = None,
) -> None:
    """Write the addresses' rows as CSV, each with its street."""
    stated = named_languages(language, own_language_files(language, Path.cwd()))
    with sql.connect() as con:
        streets = read_streets(con, register, crs, stated).rows
        languages = stated or street_languages(streets)
        rows = read_street_file(con, addresses, addresses_crs, "give --addresses-crs")
        found = _addresses_in(rows, addresses, city, languages)
        areas = read_boundary(con, boundary) if boundary else ()
        links = link_addresses(found, streets, city, Decisions(), register.stem, languages, areas)
        result = sql.scratch_folder(con) / "matched.csv"
        write_csv(con, _matched_sql(rows, links), result)
        with result.open("rb") as file:
            shutil.copyfileobj(file, out)


def _addresses_in(
    rows: Table, path: Path, city: str | None, languages: tuple[Language, ...]
) -> Table:
    labels = list(rows.fields)
    own = find_label("address", labels)
    template = f"{{{own}}}" if own else default_address(labels, None, languages)
    if template is None:
        hint = did_you_mean("address", labels)
        raise SiipipeError(f"{path} needs a column named `address` or `indirizzo`. {hint}")
    taken = [*template_fields(template), *with_role("province", labels, languages)]
    others = rows.with_fields({label: rows.fields[label] for label in labels if label not in taken})
    town = town_label(labels, languages) or town_column(others, city, street_words(languages))
    return new_table(
        rows.con,
        f"""SELECT ordinal, {template_sql(template, rows.fields.__getitem__)} AS address,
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
