"""Opens the stores that luigi.cfg names. Never call these in Luigi's parent process."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores.address import parse_address
from siipipe.stores.records.embedded import EmbeddedRecords, EmbeddedStaging

if TYPE_CHECKING:
    from siipipe.stores.database.control_tables import Database
    from siipipe.stores.database.mysql import MySQLDatabase
    from siipipe.stores.protocols import RecordStore, Staging, TripleStore
    from siipipe.workspace.layout import WorkspaceFolder


def open_records(workspace: WorkspaceFolder) -> AbstractContextManager[RecordStore]:
    if not workspace.settings.records:
        return nullcontext(EmbeddedRecords(workspace.stores / "records-1"))
    from siipipe.stores.records.hbase import OPTIONS, HBaseRecords

    address = parse_address("records", workspace.settings.records, ["hbase"], OPTIONS)
    lock = files.lock(workspace.stores / "records.lock")
    return closing(HBaseRecords(address, f"{_table_prefix(workspace)}servizi", lock))


@contextmanager
def open_staging(workspace: WorkspaceFolder) -> Iterator[Staging]:
    if not workspace.settings.database:
        yield EmbeddedStaging(workspace.stores / "staging")
        return
    from siipipe.stores.database.mysql_staging import MySQLStaging

    with _open_mysql(workspace) as database:
        yield MySQLStaging(database)


def open_database(workspace: WorkspaceFolder) -> AbstractContextManager[Database]:
    if workspace.settings.database:
        return _open_mysql(workspace)
    from siipipe.stores.database.control_tables import open_sqlite

    lock = files.lock(workspace.stores / "database.lock")
    return open_sqlite(workspace.stores / "siipipe.sqlite", lock)


def open_triples(workspace: WorkspaceFolder) -> AbstractContextManager[TripleStore]:
    if not workspace.settings.triples:
        from siipipe.stores.triples.embedded import open_embedded_triples

        return open_embedded_triples(workspace.stores / "oxigraph")
    from siipipe.stores.triples.sparql_servers import SERVERS
    from siipipe.stores.triples.sparql_store import OPTIONS

    address = parse_address("triples", workspace.settings.triples, SERVERS, OPTIONS)
    return closing(SERVERS[address.scheme](address))


def _open_mysql(workspace: WorkspaceFolder) -> AbstractContextManager[MySQLDatabase]:
    from siipipe.stores.database.mysql import open_mysql

    address = parse_address(
        "database", workspace.settings.database, ["mysql", "mariadb"], ["ssl_ca"]
    )
    lock = files.lock(workspace.stores / "database.lock")
    return open_mysql(address, _table_prefix(workspace), lock, workspace.root)


def _table_prefix(workspace: WorkspaceFolder) -> str:
    prefix = workspace.settings.table_prefix
    if not re.fullmatch("([a-z][a-z0-9_]{0,23})?", prefix):
        raise SiipipeError(
            "`table_prefix` in luigi.cfg must be at most 24 lower-case letters, digits and _,"
            " and start with a letter."
        )
    return prefix
