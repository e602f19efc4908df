"""The tables `ProcessManager`, `errors` and `toponimo`, in SQLite or MySQL."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import peewee
from filelock import FileLock

from siipipe.errors import SiipipeError
from siipipe.stores.database import schema
from siipipe.stores.database.schema import Tables, name_of

# code, official name, town, house number, longitude, latitude
Street = tuple[str, str, str | None, str | None, float | None, float | None]
_STREET_COLUMNS = ("COD_TOP", "EXT_NAME", "COD_COM", "CIVIC", "LON", "LAT")


@contextmanager
def open_sqlite(path: Path, lock: FileLock) -> Iterator["Database"]:
    connection = peewee.SqliteDatabase(
        str(path), pragmas={"journal_mode": "truncate", "synchronous": 1}
    )
    try:
        with lock, connection.connection_context():
            yield Database(Tables(connection, prefix=""), lock)
    except peewee.DatabaseError as error:
        raise SiipipeError(
            f"The database {path} cannot be used: {error}. If the disk is not full and the file"
            " is damaged, delete it; only the list of past errors is lost."
        ) from error


class Database:
    """`lock` is held while tables are created or refilled."""

    def __init__(self, tables: Tables, lock: FileLock) -> None:
        self.tables = tables
        self.connection = tables.connection
        self.lock = lock
        if self._schema_version() < len(schema.MIGRATIONS):
            with lock, self.connection.atomic():
                schema.upgrade(tables, self._schema_version())

    def own_tables(self) -> set[str]:
        return set(self.connection.get_tables())

    def check_names_free(self, *names: str) -> None:
        """Raise if someone else's table has one of these names. No SQLite table does."""

    def existing_streets(self) -> list[Street]:
        """The rows of a `toponimo` table that siipipe did not create."""
        return []

    def processes(self, names: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
        """At least the named ones; with no names, all."""
        query = self.tables.processes.select()
        if 0 < len(names) < 100:
            query = query.where(self.tables.processes.process.in_(names))
        return {row["process"]: row for row in query.dicts()}

    def update_process(self, process: str, **values: Any) -> None:
        table = self.tables.processes
        # MySQL takes no conflict target, and SQLite needs one.
        target = [table.process] if isinstance(self.connection, peewee.SqliteDatabase) else None
        insert = table.insert(process=process, **values)
        insert.on_conflict(conflict_target=target, update=values).execute()

    def errors(
        self, process: str | None = None, *, only_open: bool = False
    ) -> list[dict[str, Any]]:
        """Oldest first."""
        table = self.tables.errors
        query = table.select().order_by(table.time)
        if process:
            query = query.where(table.process == process)
        if only_open:
            query = query.where(table.resolved.is_null())
        return list(query.dicts())

    def add_error(self, row: dict[str, Any]) -> None:
        """Add the row, unless its id is there already, and set the process's flag."""
        with self.connection.atomic():
            self.update_process(row["process"], error=True)
            self.tables.errors.insert(**row).on_conflict_ignore().execute()

    def resolve_errors(self, process: str, ids: Sequence[str], time: str) -> None:
        """Mark rows as resolved, and clear the flag if none is left open."""
        table = self.tables.errors
        with self.connection.atomic():
            self.update_process(process, error=False)
            for batch in peewee.chunked(ids, 500):
                table.update(resolved=time).where(table.id.in_(batch)).execute()
            if self.errors(process, only_open=True):
                self.update_process(process, error=True)

    def rewrite_errors(self, process: str, rewrite: Callable[[str], str]) -> None:
        table = self.tables.errors
        for row in self.errors(process):
            if (message := rewrite(row["message"])) != row["message"]:
                table.update(message=message).where(table.id == row["id"]).execute()

    def streets(self, register: str, digest: str, limit: int | None = None) -> list[Street]:
        """The register's rows, or none if the table has another state of it."""
        table = self.tables.streets()
        if name_of(table) not in self.own_tables():
            return []
        query = table.select(*(getattr(table, name) for name in _STREET_COLUMNS))
        query = query.where((table.register == register) & (table.digest == digest))
        return list(self.connection.execute(query.order_by(table.id).limit(limit)).fetchall())

    def replace_streets(self, register: str, digest: str, streets: Iterable[Street]) -> None:
        table = self.tables.streets()
        self.create(table)
        with self.lock, self.connection.atomic():
            table.delete().where(table.register == register).execute()
            self.connection.cursor().executemany(
                f"INSERT INTO {name_of(table)} (register, digest, {', '.join(_STREET_COLUMNS)})"
                f" VALUES ({', '.join([self.connection.param] * 8)})",
                [(register, digest, *street) for street in streets],
            )

    def create(self, table: Any) -> None:
        if name_of(table) not in self.own_tables():
            with self.lock:
                self.check_names_free(name_of(table))
                table.create_table()

    def _schema_version(self) -> int:
        """0 if a table is missing, so that every step runs again."""
        tables = self.tables
        names = [name_of(table) for table in (tables.processes, tables.errors, tables.schema)]
        present = self.own_tables()
        version = schema.stored_version(tables) if name_of(tables.schema) in present else 0
        if present.issuperset(names):
            return version
        self.check_names_free(*names)
        return 0
