"""Opens the stores that luigi.cfg names. Never call these in Luigi's parent process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from siipipe import files
from siipipe.stores.embedded_records import EmbeddedRecords, EmbeddedStaging

if TYPE_CHECKING:
    from siipipe.stores.database import Database
    from siipipe.stores.protocols import RecordStore, Staging, TripleStore
    from siipipe.workspace.layout import Workspace


@contextmanager
def open_records(workspace: Workspace) -> Iterator[RecordStore]:
    yield EmbeddedRecords(workspace.stores / "records-1")


@contextmanager
def open_staging(workspace: Workspace) -> Iterator[Staging]:
    yield EmbeddedStaging(workspace.stores / "staging")


@contextmanager
def open_database(workspace: Workspace) -> Iterator[Database]:
    import peewee

    from siipipe.stores.database import Database

    with files.lock(workspace.stores / "database.lock"):
        connection = peewee.SqliteDatabase(
            workspace.stores / "siipipe.sqlite", pragmas={"synchronous": "off"}
        )
        with connection.connection_context():
            database = Database(connection)
            database.create_tables()
            yield database


@contextmanager
def open_triples(workspace: Workspace) -> Iterator[TripleStore]:
    from siipipe.stores.embedded_triples import open_embedded_triples

    with open_embedded_triples(workspace.stores / "oxigraph") as store:
        yield store
