"""The tables `ProcessManager`, `errors` and `toponimo`."""

from collections.abc import Iterable, Sequence
from typing import Any

import peewee

SCHEMA_VERSION = 1

# code, official name, town, house number, longitude, latitude
Street = tuple[str, str, str | None, str | None, float | None, float | None]


class _Schema(peewee.Model):
    version = peewee.IntegerField()

    class Meta:
        table_name = "siipipe_schema"


class _Process(peewee.Model):
    """Times are ISO text in UTC."""

    process = peewee.CharField(primary_key=True)
    source = peewee.TextField(null=True)
    error = peewee.BooleanField(default=False)
    version = peewee.CharField(null=True)
    records = peewee.IntegerField(null=True)
    triples = peewee.IntegerField(null=True)
    last_check = peewee.CharField(null=True)
    last_update = peewee.CharField(null=True)
    last_triples = peewee.CharField(null=True)
    last_load = peewee.CharField(null=True)
    loaded_version = peewee.CharField(null=True)

    class Meta:
        table_name = "ProcessManager"


class _Error(peewee.Model):
    id = peewee.CharField(primary_key=True)
    process = peewee.CharField(index=True)
    phase = peewee.CharField()
    step = peewee.CharField()
    kind = peewee.CharField()
    time = peewee.CharField()
    message = peewee.TextField()
    offline = peewee.BooleanField()
    resolved = peewee.CharField(null=True)

    class Meta:
        table_name = "errors"


class _Street(peewee.Model):
    register = peewee.CharField(index=True)
    digest = peewee.CharField()
    COD_TOP = peewee.CharField()
    EXT_NAME = peewee.TextField()
    COD_COM = peewee.CharField(null=True)
    CIVIC = peewee.CharField(null=True)
    LON = peewee.DoubleField(null=True)
    LAT = peewee.DoubleField(null=True)

    class Meta:
        table_name = "toponimo"
        primary_key = False


_TABLES = [_Schema, _Process, _Error, _Street]


class Database:
    def __init__(self, connection: peewee.Database) -> None:
        self.connection = connection
        connection.bind(_TABLES)

    def create_tables(self) -> None:
        if not _Schema.table_exists():
            with self.connection.atomic():
                self.connection.create_tables(_TABLES)
                _Schema.create(version=SCHEMA_VERSION)

    def processes(self) -> dict[str, dict[str, Any]]:
        return {row["process"]: row for row in _Process.select().dicts()}

    def update_process(self, process: str, **values: Any) -> None:
        with self.connection.atomic():
            _Process.insert(process=process).on_conflict_ignore().execute()
            _Process.update(**values).where(_Process.process == process).execute()

    def errors(
        self, process: str | None = None, *, only_open: bool = False
    ) -> list[dict[str, Any]]:
        """Oldest first."""
        query = _Error.select().order_by(_Error.time)
        if process:
            query = query.where(_Error.process == process)
        if only_open:
            query = query.where(_Error.resolved.is_null())
        return list(query.dicts())

    def add_error(self, row: dict[str, Any]) -> None:
        """Add the row, unless its id is there already, and set the process's flag."""
        with self.connection.atomic():
            _Error.insert(**row).on_conflict_ignore().execute()
            self.update_process(row["process"], error=True)

    def resolve_errors(self, process: str, ids: Sequence[str], time: str) -> None:
        """Mark rows as resolved, and clear the flag if none is left open."""
        with self.connection.atomic():
            for batch in peewee.chunked(ids, 500):
                _Error.update(resolved=time).where(_Error.id.in_(batch)).execute()
            self.update_process(process, error=bool(self.errors(process, only_open=True)))

    def streets(self, register: str, digest: str) -> list[Street]:
        """The register's rows, or none if the table has another edition of it."""
        columns = [_Street._meta.fields[name] for name in _STREET_COLUMNS]
        query = _Street.select(*columns).where(
            (_Street.register == register) & (_Street.digest == digest)
        )
        return list(self.connection.execute(query))

    def replace_streets(self, register: str, digest: str, streets: Iterable[Street]) -> None:
        with self.connection.atomic():
            _Street.delete().where(_Street.register == register).execute()
            self.connection.cursor().executemany(
                f"INSERT INTO toponimo (register, digest, {', '.join(_STREET_COLUMNS)})"
                f" VALUES ({', '.join([self.connection.param] * 8)})",
                [(register, digest, *street) for street in streets],
            )

    def existing_streets(self) -> list[Street]:
        """The rows of a `toponimo` table that siipipe did not fill."""
        return []


_STREET_COLUMNS = ("COD_TOP", "EXT_NAME", "COD_COM", "CIVIC", "LON", "LAT")
