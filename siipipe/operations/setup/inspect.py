"""What a file holds, before any process is made for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from siipipe import sql
from siipipe.fetch.contract import Fetched
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.readers.reading import read_source
from siipipe.table import Row, rows_of

_EXAMPLES = 3
_PROBLEMS_SHOWN = 5


class Inspection(NamedTuple):
    fetched: Fetched
    reading: Reading

    def records(self) -> Iterator[list[Row]]:
        """In batches, each record with its `fields`, `lon`, `lat` and `wkt`."""
        table = self.reading.table
        columns = ", ".join(["lon::DOUBLE", "lat::DOUBLE", "wkt", *table.fields.values()])
        table.con.execute(f"SELECT {columns} FROM {table} ORDER BY ordinal")
        while rows := table.con.fetchmany(2048):
            yield [
                {
                    "fields": {k: v for k, v in zip(table.fields, values, strict=True) if v},
                    "lon": lon,
                    "lat": lat,
                    "wkt": wkt,
                }
                for lon, lat, wkt, *values in rows
            ]

    def extent(self) -> Row:
        query = f"""
            SELECT count(*) AS records, count(lon) AS located, count(wkt) AS shapes,
                min(lon::DOUBLE) AS west, max(lon::DOUBLE) AS east,
                min(lat::DOUBLE) AS south, max(lat::DOUBLE) AS north
            FROM {self.reading.table}"""
        return rows_of(self.reading.table.con, query)[0]

    def field(self, label: str) -> tuple[int, int, list[str]]:
        """How many records fill it, how many different values it has, and the first of those."""
        table, column = self.reading.table, self.reading.table.fields[label]
        [(filled, distinct, examples)] = table.con.execute(f"""
            SELECT coalesce(sum(times), 0), count(*), arg_min(value, first, {_EXAMPLES}) FROM (
                SELECT {column} AS value, count(*) AS times, min(ordinal) AS first
                FROM {table} WHERE {column} IS NOT NULL GROUP BY 1)""").fetchall()
        return filled, distinct, examples or []

    def warnings(self) -> list[str]:
        rows = self.reading.table.con.execute(
            f"SELECT place, problem, count(*) OVER () FROM {self.reading.table} "
            f"WHERE problem IS NOT NULL ORDER BY ordinal LIMIT {_PROBLEMS_SHOWN}"
        ).fetchall()
        more = rows[0][2] - len(rows) if rows else 0
        shown = [*self.reading.warnings, *(f"{place}: {problem}" for place, problem, _ in rows)]
        return shown + [f"{more:,} more records have problems."] * bool(more)


@contextmanager
def inspected(source: str, options: ReadOptions) -> Iterator[Inspection]:
    with sql.connect() as con:
        yield Inspection(*read_source(con, source, Path.cwd(), options))
