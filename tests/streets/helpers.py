"""Link addresses to invented registers."""

import csv
import json
from collections.abc import Iterable
from typing import NamedTuple

from siipipe.build.streets import register_file
from siipipe.languages.language import DEFAULT_LANGUAGES
from siipipe.sql import connect
from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import ADDRESS_COLUMNS, link_addresses
from siipipe.streets.names.words import street_words
from siipipe.streets.register import RegisterRow
from siipipe.table import table_of_rows

IS_IN = "<http://www.disit.dinfo.unifi.it/SiiMobility#isIn>"
ITALIAN = street_words(DEFAULT_LANGUAGES)
FIRST_NAMES, PLACES = ITALIAN.lists["first_names"], ITALIAN.lists["places"]


class Record(NamedTuple):
    address: str | None
    town: str | None = None
    lon: float | None = None
    lat: float | None = None


class Link(NamedTuple):
    street: str | None
    house_number: str | None
    code: str | None
    name: str | None
    status: str | None
    reason: str | None
    candidates: list[dict]
    lon: float | None
    lat: float | None


def streets(*names: str, town: str | None = None) -> list[RegisterRow]:
    """Each street's code is its name, after its town if it has one."""
    return [
        RegisterRow(f"{town} {name}" if town else name, name, town, None, None, None)
        for name in names
    ]


def link(
    register: list[RegisterRow] | None,
    records: Iterable[Record | str],
    register_town: str | None = None,
    decisions: Decisions | None = None,
    register_name: str = "",
    **options,
) -> list[Link]:
    rows = (Record(record) if isinstance(record, str) else record for record in records)
    with connect() as con:
        addresses = table_of_rows(con, ADDRESS_COLUMNS, ((n, *r) for n, r in enumerate(rows)))
        table = link_addresses(
            addresses, register, register_town, decisions or Decisions(), register_name, **options
        )
        links = con.execute(f"SELECT * EXCLUDE ordinal FROM {table} ORDER BY ordinal").fetchall()
    return [Link(*row[:6], json.loads(row[6]), *row[7:]) for row in links]


def codes(links: Iterable[Link]) -> list[str | None]:
    return [each.code for each in links]


def read_register(path, crs=None):
    with connect() as con:
        return register_file.read_streets(con, path, crs, ()).rows


def last_records(city, process: str = "p") -> list[dict[str, str]]:
    with (city.versions(process)[-1] / f"{process}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
