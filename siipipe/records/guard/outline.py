"""The counts by which the guard knows a set of records. Each version keeps its own."""

import msgspec

from siipipe.table import Table

# What a record can have in the graph, each with the SQL that says so for the row `{0}`.
TRAITS = {
    "name": "{0}.name IS NOT NULL",
    "address": "{0}.fullAddress IS NOT NULL",
    "position": "{0}.lon IS NOT NULL",
    "line or area": "contains({0}.wkt, 'LINESTRING') OR contains({0}.wkt, 'POLYGON')",
    "area": "contains({0}.wkt, 'POLYGON')",
    "class": "{0}.objectType IS NOT NULL",
    "street link": "{0}.cod_toponimo IS NOT NULL",
}


class Outline(msgspec.Struct, frozen=True):
    records: int
    filled: dict[str, int]  # how many records have a value in each field
    mapped: list[str]  # the fields that the key or the graph depends on
    misfits: dict[str, int] = {}  # how many of a field's values are not of its type
    traits: dict[str, int] = {}  # how many records have each of TRAITS
    passed_over: list[str] = []  # fields that no default takes, since another has their role

    @property
    def usable(self) -> list[str]:
        """The fields that defaults could use."""
        return [one for one, count in self.filled.items() if count and one not in self.passed_over]


def has_sql(trait: str, row: str) -> str:
    return f"coalesce({TRAITS[trait].format(row)}, false)"


def count_traits(records: Table) -> dict[str, int]:
    counts = ", ".join(f"count(*) FILTER ({has_sql(trait, 'one')})" for trait in TRAITS)
    row = records.con.execute(f"SELECT {counts} FROM {records} AS one").fetchall()[0]
    return dict(zip(TRAITS, row, strict=True))
