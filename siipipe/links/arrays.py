"""Columns pass between DuckDB and numpy whole."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from siipipe.sql import Connection
from siipipe.table import Table, new_table

Array = NDArray[Any]
Columns = Mapping[str, Array]


def arrays_of(con: Connection, query: str) -> Columns:
    columns: dict[str, Any] = con.execute(query).fetchnumpy()
    return columns


def table_of_arrays(con: Connection, columns: Columns) -> Table:
    name = f"arrays_{id(columns)}"
    con.register(name, dict(columns))
    try:
        return new_table(con, f"FROM {name}")
    finally:
        con.unregister(name)
