"""The staging tables on MySQL or MariaDB."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from siipipe import sql
from siipipe.sql import Connection
from siipipe.stores.batches import by_size, streamed_rows
from siipipe.stores.database.mysql import MySQLDatabase
from siipipe.stores.database.schema import MYSQL_TABLE_OPTIONS, name_of
from siipipe.table import Table, table_of_rows

# An InnoDB row holds about 190 text columns. Any after these share one, as a JSON array.
_OWN_COLUMNS = 150
_STATEMENT_CHARS = 500_000
_PAGE_ROWS = 2000


class MySQLStaging:
    def __init__(self, database: MySQLDatabase) -> None:
        self.database = database
        self.staged = database.tables.staged()
        database.create(self.staged)

    def version(self, process: str) -> str | None:
        entry = self.staged.get_or_none(process=process)
        is_there = entry and self._table(process) in self.database.own_tables()
        return str(entry.version) if is_there else None

    def fill(self, process: str, version: str, rows: Table) -> int:
        self.drop(process)
        labels = rows.con.sql(f"FROM {rows}").columns
        target, connection = self._table(process), self.database.connection
        columns = ", ".join(f"{name} LONGTEXT" for name in _column_names(labels))
        self._run(f"CREATE TABLE {target} (`#` INT PRIMARY KEY, {columns}) {MYSQL_TABLE_OPTIONS}")
        (most_bytes,) = self._run("SELECT @@max_allowed_packet").fetchone()
        with connection.atomic():
            values = streamed_rows(rows.con, _values_sql(labels, rows.name))
            for batch in by_size(((row, len(row)) for (row,) in values), _STATEMENT_CHARS):
                statement = f"INSERT INTO {target} VALUES {','.join(batch)}".encode()
                if len(statement) >= most_bytes:
                    raise self._too_large(process)
                self._run(statement)
            self.staged.create(process=process, version=version, labels=json.dumps(labels))
        return int(self._run(f"SELECT count(*) FROM {target}").fetchone()[0])

    def read(self, process: str, con: Connection) -> Table:
        labels = json.loads(self.staged.get(process=process).labels)
        rows = (self._cells(process, text, len(labels)) for text in self._texts(process, labels))
        return table_of_rows(con, dict.fromkeys(labels, "VARCHAR"), rows)

    def drop(self, process: str) -> None:
        self.database.check_names_free(self._table(process), name_of(self.staged))
        self.staged.delete_by_id(process)
        self._run(f"DROP TABLE IF EXISTS {self._table(process)}")

    def _texts(self, process: str, labels: Sequence[str]) -> Iterator[str | None]:
        """Each row as JSON, since the driver reads one value a row far faster than many."""
        query = f"SELECT `#`, JSON_ARRAY({', '.join(_column_names(labels))})"
        query += f" FROM {self._table(process)} WHERE `#` > {{}} ORDER BY `#` LIMIT {_PAGE_ROWS}"
        last = 0
        while page := self._run(query.format(last)).fetchall():
            yield from (text for _, text in page)
            last = page[-1][0]

    def _cells(self, process: str, text: str | None, width: int) -> Any:
        if text is None:
            raise self._too_large(process)
        if width <= _OWN_COLUMNS:
            return msgspec.Raw(text)
        *own, shared = json.loads(text)
        return own + json.loads(shared)

    def _too_large(self, process: str) -> Exception:
        return self.database.address.refusal(
            f"cannot take one of the records of {process}, which is too large",
            "Raise the server's `max_allowed_packet`.",
        )

    def _table(self, process: str) -> str:
        """At most 64 characters, and distinct even where the server ignores case."""
        readable = f"{self.database.tables.prefix}staging_{_plain(process)}".lower()
        return f"{readable[:51]}_{hashlib.sha256(process.encode()).hexdigest()[:12]}"

    def _run(self, statement: str | bytes) -> Any:
        cursor = self.database.connection.cursor()
        cursor.execute(statement)
        return cursor


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _column_names(labels: Sequence[str]) -> list[str]:
    """A label that MySQL may not take, or may confuse with another, gets its position added."""
    names = [
        f"`{label}`" if label == _plain(label)[:64] else f"`{_plain(label)[:50]}#{position}`"
        for position, label in enumerate(labels[:_OWN_COLUMNS], 1)
    ]
    return [*names, "`#more`"] if len(labels) > _OWN_COLUMNS else names


def _values_sql(labels: Sequence[str], table: str) -> str:
    """Each row as MySQL's `(1,'a',NULL)`. DuckDB writes it much faster than the driver."""
    cells = [f"{sql.identifier(label)}::VARCHAR" for label in labels]
    if shared := cells[_OWN_COLUMNS:]:
        cells[_OWN_COLUMNS:] = [f"to_json([{', '.join(shared)}])::VARCHAR"]
    quoted = ", ".join(
        f"coalesce('''' || replace({cell}, '''', '''''') || '''', 'NULL')" for cell in cells
    )
    return f"SELECT '(' || concat_ws(',', row_number() OVER (), {quoted}) || ')' FROM {table}"
