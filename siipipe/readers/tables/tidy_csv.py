"""Reads a tidy CSV file inside DuckDB, several times as fast as row by row."""

from pathlib import Path

import duckdb

from siipipe import sql
from siipipe.readers.contract import numbered_fields
from siipipe.sql import Connection
from siipipe.table import Table, new_table

_BLOCK_BYTES = 2**22
# What `str.strip` removes.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


def read_tidy_rows(
    con: Connection, path: Path, separator: str, header_line: int, labels: list[str]
) -> Table | None:
    """The raw table, if the file is UTF-8 and each line after the header is one whole row."""
    if any(mark in str(path) for mark in "*?["):  # DuckDB would take the name for a pattern
        return None
    if (lines := _count_lines(path)) is None:
        return None
    fields = numbered_fields(labels)
    names = fields.values()
    values = ", ".join(f"{_stripped(name)} AS {name}" for name in names)
    file = f"""read_csv(
        {sql.literal(path)}, auto_detect = false, header = false, skip = {header_line},
        columns = {dict.fromkeys(names, "VARCHAR")}, delim = {sql.literal(separator)},
        quote = '"', escape = '"', compression = 'none', hive_partitioning = false,
        buffer_size = {_BLOCK_BYTES})"""
    try:
        table = new_table(con, f"SELECT {values} FROM {file}")
    except duckdb.Error:
        return None
    if table.count() != lines - header_line:
        table.drop()
        return None
    con.execute(f"""
        ALTER TABLE {table} ADD ordinal BIGINT;
        ALTER TABLE {table} ADD problem VARCHAR;
        ALTER TABLE {table} ADD geometry VARCHAR;
        UPDATE {table} SET ordinal = rowid + {header_line + 1};
        DELETE FROM {table} WHERE coalesce({", ".join(names)}) IS NULL""")
    return table.with_fields(fields)


def _stripped(value: str) -> str:
    # DuckDB takes a quote after spaces for text, and the csv module for the value's start.
    return f"""CASE
        WHEN {value} >= '!' AND {value} < '~' AND {value}[-1] BETWEEN '!' AND '~' THEN {value}
        WHEN ltrim({value}, ' ') LIKE '"%' AND {value} LIKE ' %' THEN error('untidy')
        ELSE nullif(trim({value}, {sql.literal(_SPACES)}), '') END"""


def _count_lines(path: Path) -> int | None:
    """CR, LF and CRLF each end one. None if there are marks that only the other reader removes."""
    count, last = 0, "\n"
    with path.open(encoding="utf-8-sig") as file:
        while block := file.read(_BLOCK_BYTES):
            if any(mark in block for mark in "\0\x1a\ufeff"):
                return None
            count, last = count + block.count("\n"), block
    return count + (not last.endswith("\n"))
