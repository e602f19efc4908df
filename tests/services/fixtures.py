"""Empty places on the running servers, for one test at a time."""

import json
import secrets
import signal
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
import requests

from siipipe.stores.opening import open_triples
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.settings import Settings
from tests.services.recipes import RECIPES, Luigid
from tests.services.server import Server

TRIPLE_SERVERS = ("rdf4j", "fuseki", "virtuoso", "oxigraph")


def on_servers(*names: str) -> list:
    return [pytest.param(name, marks=pytest.mark.services) for name in names]


def running(name: str) -> Server:
    server = RECIPES[name]()
    if not server.is_running():
        pytest.fail(f"{name} is not running. `make services` starts it.")
    return server


def workspace_with(root: Path, **settings: str) -> WorkspaceFolder:
    return WorkspaceFolder(root, Settings(**settings))


def emptied_triple_store(name: str) -> str:
    url = running(name).url
    with open_triples(workspace_with(Path(), triples=url)) as store:
        graphs = {row[0].value for row in store.query("SELECT DISTINCT ?g {GRAPH ?g {?s ?p ?o}}")}
        for graph in graphs | {marker.graph for marker in store.markers()}:
            store.drop(graph)
    return url


def new_prefix() -> str:
    return f"t{secrets.token_hex(4)}_"


class MySQLSchema:
    """A new database, and a way into it that does not pass through siipipe."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.name = f"{new_prefix()}city"
        self.url = f"{server.url}/{self.name}"
        with closing(server.connect()) as connection:
            connection.cursor().execute(f"CREATE DATABASE {self.name}")

    def sql(self, statement: str) -> list[tuple]:
        with closing(self.server.connect(self.name)) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return list(cursor.fetchall())

    def tables(self) -> set[str]:
        return {name for (name,) in self.sql("SHOW TABLES")}


@pytest.fixture
def mysql() -> Iterator[MySQLSchema]:
    schema = MySQLSchema(running("mariadb"))
    yield schema
    schema.sql(f"DROP DATABASE {schema.name}")


@pytest.fixture
def luigid():
    scheduler = Luigid(spare=True)
    try:
        scheduler.start_empty()
        yield scheduler
    finally:
        scheduler.stop(signal.SIGKILL)


def ask(luigid, method, **arguments):
    data = {"data": json.dumps(arguments)}
    return requests.get(f"{luigid.url}/api/{method}", data, timeout=60).json()["response"]


def server_settings(mysql: MySQLSchema, triples: str) -> dict[str, str]:
    """The `[siipipe]` keys for HBase, MariaDB and one triple store, all empty."""
    return {
        "records": running("hbase").url,
        "database": mysql.url,
        "triples": emptied_triple_store(triples),
        "table_prefix": new_prefix(),
    }
