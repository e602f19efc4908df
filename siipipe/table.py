"""Rows pass between the parts as DuckDB tables, so that no Python runs for each row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import msgspec

from siipipe import sql
from siipipe.sql import Connection

Row = dict[str, Any]
Fields = Mapping[str, str]  # from each label to the SQL that gives its text

_numbers = count(1)
_SLICE_BYTES = 4_000_000


class Table(msgspec.Struct, frozen=True):
    """A table or view that lasts as long as its connection. In SQL text it stands as its name."""

    con: Connection
    name: str
    fields: Fields = {}

    def __str__(self) -> str:
        return self.name

    def count(self, condition: str = "true") -> int:
        return int(sql.scalar(self.con, f"SELECT count(*) FROM {self} WHERE {condition}"))

    def with_fields(self, fields: Fields) -> "Table":
        return Table(self.con, self.name, fields)

    def drop(self) -> None:
        """Free a large table's memory early. Only the function that asked for it may."""
        self.con.execute(f"DROP TABLE {self}")


def new_table(con: Connection, query: str) -> Table:
    return _create(con, "TABLE", query)


def new_view(con: Connection, query: str) -> Table:
    return _create(con, "VIEW", query)


def slices(table: Table, size: str) -> list[str]:
    """Conditions on `ordinal` that part the rows, so that `size`, in bytes, adds up to little.

    DuckDB works on 2,048 rows at a time, and copies them at each operation. With outlines of
    hundreds of points, those copies take far more memory than the table does.
    """
    query = f"SELECT min(ordinal), max(ordinal) + 1, coalesce(sum({size}), 0) FROM {table}"
    first, end, total = table.con.execute(query).fetchall()[0]
    if total <= _SLICE_BYTES:
        return ["true"]
    step = 1 + (end - first) * _SLICE_BYTES // total
    return [f"ordinal >= {start} AND ordinal < {start + step}" for start in range(first, end, step)]


def new_table_in_slices(con: Connection, queries: Iterable[str]) -> Table:
    """The rows of all these queries, which run one after another."""
    first, *others = queries
    table = new_table(con, first)
    for query in others:
        con.execute(f"INSERT INTO {table} {query}")
    return table


def table_of_rows(con: Connection, columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> Table:
    """Python's rows go through a file, since `executemany` is 100 times slower.

    `columns` has each one's SQL type. A short row ends in NULLs.
    """
    path = sql.scratch_folder(con) / f"rows-{next(_numbers)}.jsonl"
    table = new_table(con, sql.rows_sql(path, columns, sql.write_rows(path, rows)))
    path.unlink()
    return table


@contextmanager
def scratch_tables(con: Connection) -> Iterator[None]:
    """The tables that are made in this block are dropped at its end."""
    first = next(_numbers)
    yield
    for number in range(first + 1, next(_numbers)):
        con.execute(f"DROP TABLE IF EXISTS table_{number}")


def rows_of(con: Connection, query: str) -> list[Row]:
    result = con.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _create(con: Connection, kind: str, query: str) -> Table:
    name = f"table_{next(_numbers)}"
    con.execute(f"CREATE {kind} {name} AS {query}")
    return Table(con, name)
