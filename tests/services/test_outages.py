"""A server stops in the middle of a write. Each test has a server of its own to stop."""

import json
import shutil
import signal
import threading

import pytest

from tests.city import CASES
from tests.services.deployment import Deployment
from tests.services.fixtures import TRIPLE_SERVERS, MySQLSchema, emptied_triple_store, running
from tests.services.recipes import RECIPES
from tests.services.relay import Cut, relay

pytestmark = pytest.mark.services

OUTAGES = {
    "hbase": ("records", "HBaseLoaded", "errorToHBase"),
    "mariadb": ("database", "Staged", "errorToMySQL"),
    **dict.fromkeys(TRIPLE_SERVERS, ("triples", "Loaded", "errorLoadTriples")),
}


@pytest.fixture(params=OUTAGES)
def server(request):
    spare = RECIPES[request.param](spare=True)
    try:
        spare.start_empty()
        yield spare
    finally:
        spare.stop(signal.SIGKILL)


def test_a_stopped_server_is_reported_and_the_next_run_ends_right(tmp_path, server):
    key, step, kind = OUTAGES[server.name]
    path = f"/{MySQLSchema(server).name}" if key == "database" else ""
    stopping = threading.Lock()

    def stop_at_the_new_name(sent: bytes) -> bool:
        if b"Renamed" in sent:
            with stopping:
                # On a local disk, HBase's log does not outlive a kill.
                server.stop(signal.SIGTERM if server.name == "hbase" else signal.SIGKILL)
        return True

    city = Deployment(tmp_path, **{key: server.url + path})
    city.publish(A="First", B="Second", C="Third")
    city.load()
    city.publish(A="Renamed", B="Second")
    with relay(server, stop_at_the_new_name) as url:
        city.configure(**{key: url + path})
        said = city.load(fails=True)
    assert "is not answering" in said
    assert f"`{key}`" in said
    if key == "database":
        (row,) = (json.loads(file.read_text()) for file in tmp_path.glob("data/state/errors/*"))
    else:
        (row,) = city.errors()
    assert (row["process"], row["step"], row["kind"]) == ("p", step, kind)
    assert server.password not in said + str(row)

    with stopping:
        server.launch()
    city.configure(**{key: server.url + path})
    city.load()
    assert city.names() == {"A": "Renamed", "B": "Second"}
    assert [(row["step"], bool(row["resolved"])) for row in city.errors()] == [(step, True)]
    city.ok("verify")


def test_case_19_a_load_in_small_requests_converges_after_one_fails(tmp_path):
    emptied_triple_store("virtuoso")
    city = Deployment(tmp_path)
    shutil.copy(CASES / "16-template-encoding.ttl", tmp_path / "models/p.ttl")
    city.define(source=CASES / "16-template-encoding.csv")
    with relay(running("virtuoso"), Cut(b"<http://example.org/charger/", 2)) as url:
        city.configure(triples=f"{url}?batch=1")
        city.load(fails=True)
        assert "only a part of the graph" in city.fails("query", "ASK { ?s ?p ?o }")
        assert not city.status()["loaded_version"]
        city.load()
        assert city.values("?p") == {
            "http://example.org/charger/Q1%2F7%20bis": "Via Sant'Ilario, 3/r",
            "http://example.org/charger/Città%20%282%29": 'Largo "Verde", 9',
        }
        assert len(city.graph()) == 2
