"""The shape of a record, shared by the dated folders and the record stores.

A version's `changes.parquet` has CHANGE_COLUMNS, all text. A removed record keeps its last values.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from siipipe.sql import Connection, literal
from siipipe.table import Table, new_table, new_view

# As the source gave them. `fields` is a JSON object of label and text, without empty fields.
SOURCE_COLUMNS = ("fields", "source_lon", "source_lat", "wkt")

# Made by the recipe, under the names that models read.
DERIVED_COLUMNS = (
    "name",
    "fullAddress",
    "streetAddress",
    "civic",
    "city",
    "province",
    "lat",
    "lon",
    "objectType",
    "serviceCategory",
    "atecoCode",
    "telephoneNumber",
    "note",
    "description",
    "cod_toponimo",
    "address_syn",
    "streetStatus",
    "positionOrigin",
)

# `edits` is a JSON merge patch on `fields`: placeholders, corrections and computed fields.
VALUE_COLUMNS = (*SOURCE_COLUMNS, "edits", *DERIVED_COLUMNS)

# `change` is added, modified or removed; `version` is the version that made it.
CHANGE_COLUMNS = ("key", "change", "version", *VALUE_COLUMNS)


def changes_sql(files: Sequence[Path]) -> str:
    """Every row of these change files."""
    if not files:
        return f"SELECT {', '.join(f'NULL::VARCHAR AS {name}' for name in CHANGE_COLUMNS)} LIMIT 0"
    paths = ", ".join(map(literal, files))
    return f"SELECT * FROM read_parquet([{paths}], hive_partitioning = false)"


class StoredRecords(NamedTuple):
    """What a new download is keyed against and compared with."""

    every: Table  # each record's last state, removed ones too
    live: Table
    labels: list[str]
    usable: Sequence[str] = ()  # the fields that defaults could use


def stored_records(con: Connection, files: Sequence[Path], labels: list[str]) -> StoredRecords:
    later = new_table(con, last_rows_sql(files[1:]))
    every = new_view(con, _overlaid_sql(files[:1], f"FROM {later}"))
    return StoredRecords(every, new_view(con, f"FROM {every} WHERE change <> 'removed'"), labels)


def latest_sql(files: Sequence[Path]) -> str:
    """Each key's last row in these change files, oldest first; removals are included."""
    return _overlaid_sql(files[:1], last_rows_sql(files[1:])) if files[1:] else changes_sql(files)


def live_sql(files: Sequence[Path]) -> str:
    return f"SELECT * FROM ({latest_sql(files)}) WHERE change <> 'removed'"


def last_rows_sql(files: Sequence[Path]) -> str:
    rows = changes_sql(files)
    newest = f"SELECT key, max(version) AS version FROM ({rows}) GROUP BY key"
    return f"FROM ({rows}) SEMI JOIN ({newest}) USING (key, version)" if files[1:] else rows


def _overlaid_sql(first: Sequence[Path], later: str) -> str:
    """Most rows are in the first version's file, and need only be passed through."""
    return f"FROM ({changes_sql(first)}) ANTI JOIN ({later}) USING (key) UNION ALL FROM ({later})"
