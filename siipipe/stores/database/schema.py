"""The database's tables, and the steps that bring them to the current version."""

from collections.abc import Callable
from typing import Any

import peewee

from siipipe.errors import SiipipeError

# On MySQL, the comment that tells siipipe's tables from those of others.
TABLE_COMMENT = "Made by siipipe"
MYSQL_TABLE_OPTIONS = f"ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='{TABLE_COMMENT}'"


class Tables:
    """Each connection has models of its own, since threads and prefixes would share bound ones."""

    def __init__(self, connection: peewee.Database, prefix: str) -> None:
        self.connection: Any = connection
        self.prefix = prefix
        self.schema = self._model("siipipe_schema", version=peewee.IntegerField(primary_key=True))
        # Times are ISO text in UTC.
        self.processes = self._model(
            "ProcessManager",
            process=peewee.CharField(primary_key=True),
            source=peewee.TextField(null=True),
            error=peewee.BooleanField(default=False),
            version=peewee.CharField(null=True),
            records=peewee.IntegerField(null=True),
            triples=peewee.IntegerField(null=True),
            last_check=peewee.CharField(null=True),
            last_update=peewee.CharField(null=True),
            last_triples=peewee.CharField(null=True),
            last_load=peewee.CharField(null=True),
            loaded_version=peewee.CharField(null=True),
        )
        self.errors = self._model(
            "errors",
            id=peewee.CharField(primary_key=True),
            process=peewee.CharField(),
            phase=peewee.CharField(),
            step=peewee.CharField(),
            kind=peewee.CharField(),
            time=peewee.CharField(),
            message=peewee.TextField(),
            offline=peewee.BooleanField(),
            resolved=peewee.CharField(null=True),
        )

    def streets(self) -> Any:
        """Created on first use, so that the name stays free for a city's own table."""
        return self._model(
            "toponimo",
            register=peewee.TextField(),
            digest=peewee.CharField(index=True),
            COD_TOP=peewee.TextField(),
            EXT_NAME=peewee.TextField(),
            COD_COM=peewee.TextField(null=True),
            CIVIC=peewee.TextField(null=True),
            LON=peewee.DoubleField(null=True),
            LAT=peewee.DoubleField(null=True),
        )

    def staged(self) -> Any:
        """The staging tables that are wholly filled, with their columns' real names."""
        return self._model(
            "siipipe_staged",
            process=peewee.CharField(primary_key=True),
            version=peewee.CharField(),
            labels=peewee.TextField(),
        )

    def _model(self, name: str, **fields: Any) -> Any:
        is_mysql = isinstance(self.connection, peewee.MySQLDatabase)
        meta = {
            "database": self.connection,
            "table_name": self.prefix + name,
            "table_settings": [MYSQL_TABLE_OPTIONS] if is_mysql else None,
            "legacy_table_names": False,
        }
        return type(name, (peewee.Model,), {**fields, "Meta": type("Meta", (), meta)})


def name_of(model: Any) -> str:
    return str(model._meta.table_name)


def _create_tables(tables: Tables) -> None:
    tables.connection.create_tables([tables.schema, tables.processes, tables.errors])


def _index_open_errors(tables: Tables) -> None:
    from playhouse.migrate import SchemaMigrator, migrate

    table, columns = name_of(tables.errors), ["process", "resolved"]
    if all(index.columns != columns for index in tables.connection.get_indexes(table)):
        migrate(SchemaMigrator.from_database(tables.connection).add_index(table, columns))


# Only ever append. MySQL cannot roll a change of schema back, so each step is safe to repeat.
MIGRATIONS: list[Callable[[Tables], None]] = [_create_tables, _index_open_errors]


def stored_version(tables: Tables) -> int:
    version = int(tables.schema.select(peewee.fn.MAX(tables.schema.version)).scalar() or 0)
    if version > len(MIGRATIONS):
        raise SiipipeError(
            f"The database was set up by a newer siipipe (schema {version}). Upgrade."
        )
    return version


def upgrade(tables: Tables, from_version: int) -> None:
    for version, step in enumerate(MIGRATIONS[from_version:], from_version + 1):
        step(tables)
        tables.schema.insert(version=version).on_conflict_ignore().execute()
