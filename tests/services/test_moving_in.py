"""A workspace moves to empty servers, or in beside a 2014 installation."""

from contextlib import closing

import pytest
import requests

from tests.city import BASE
from tests.services.deployment import Deployment
from tests.services.fixtures import new_prefix, running, server_settings

pytestmark = pytest.mark.services


def hbase_names(table: str) -> list[tuple]:
    with closing(running("hbase").connect()) as connection:
        rows = connection.table(table).scan(columns=["field", "record"])
        return [
            (*key.decode().split("/")[1:], cells[b"record:change"], cells[b"field:Nome"])
            for key, cells in rows
        ]


def test_empty_servers_are_filled_from_the_dated_folders(tmp_path, mysql):
    city = Deployment(tmp_path)
    city.publish(A="First", B="Second", C="Third")
    city.load()
    city.publish(A="Renamed", B="Second")
    city.load()
    graph, (first, second) = city.graph(), (folder.name for folder in city.versions())

    city.configure(**server_settings(mysql, "fuseki"))
    city.load()
    prefix = city.settings["table_prefix"]
    assert len(city.versions()) == 2
    assert city.graph() == graph
    assert hbase_names(f"{prefix}servizi") == [
        (first, "A", b"added", b"First"),
        (first, "B", b"added", b"Second"),
        (first, "C", b"added", b"Third"),
        (second, "A", b"modified", b"Renamed"),
        (second, "C", b"removed", b"Third"),
    ]
    columns = "version, loaded_version, records, triples, last_update IS NOT NULL"
    assert mysql.sql(f"SELECT {columns} FROM {prefix}ProcessManager") == [
        (second, second, 2, len(graph), 1)
    ]
    city.ok("verify")


def test_a_2014_installation_is_left_as_it_is(tmp_path, mysql):
    # Tests share one HBase, so here even the old installation's names have a prefix.
    settings = server_settings(mysql, "rdf4j")
    old = settings["table_prefix"]
    tables = {
        f"{old}ProcessManager": ("process TEXT, error TEXT", ("p", "no")),
        f"{old}errors": ("process TEXT, description TEXT", ("p", "errorHTTP")),
        "toponimo": ("COD_TOP TEXT, EXT_NAME TEXT", ("RT04801700001TO", "VIA DEL PRUNO")),
    }
    for table, (columns, row) in tables.items():
        mysql.sql(f"CREATE TABLE {table} ({columns}) CHARSET latin1")
        mysql.sql(f"INSERT INTO {table} VALUES {row}")
    with closing(running("hbase").connect()) as hbase:
        hbase.create_table(f"{old}servizi", {"Family1": {}})
        hbase.table(f"{old}servizi").put(b"old", {b"Family1:lat": b"43"})
    update = f'INSERT DATA {{ GRAPH <{BASE}Servizi/p> {{ <{BASE}s> <{BASE}p> "2014" }} }}'
    statements = f"{settings['triples'].removeprefix('rdf4j+')}/statements"
    requests.post(statements, {"update": update}, timeout=60).raise_for_status()

    city = Deployment(tmp_path, **settings)
    city.publish(A="First")
    assert "table_prefix" in city.load(fails=True)
    findings = city.fails("doctor")
    assert f"`{old}servizi`" in findings
    assert f"`{old}ProcessManager`" in findings
    assert mysql.tables() == tables.keys()

    city.configure(table_prefix=new_prefix())
    assert "did not write" in city.fails("doctor")
    assert "did not write" in city.load(fails=True)
    city.define('key = ["code"]\ngraph = "Servizi/new"', source="p.csv")
    city.load()
    city.ok("doctor")

    assert city.select("SELECT ?street { ?s sii:isIn ?street }") == [
        {"street": f"{BASE}RT04801700001TO"}
    ]
    assert city.graph() == {f'<{BASE}s> <{BASE}p> "2014"'}
    for table, (_, row) in tables.items():
        assert mysql.sql(f"SELECT * FROM {table}") == [row]
    with closing(running("hbase").connect()) as hbase:
        assert list(hbase.table(f"{old}servizi").scan()) == [(b"old", {b"Family1:lat": b"43"})]
