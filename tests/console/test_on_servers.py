"""The console's buttons and its query page, with the graph on a real server."""

from urllib.parse import quote

import pytest

from tests.city import places, table
from tests.console.visitor import Visitor
from tests.services.deployment import Deployment
from tests.services.fixtures import emptied_triple_store, on_servers


@pytest.mark.parametrize("server", on_servers("fuseki"))
def test_approving_releasing_and_querying(tmp_path, server):
    city = Deployment(tmp_path, triples=emptied_triple_store(server))
    city.define('key = "ID"')
    city.run(table(places(10)))
    visitor = Visitor(city)

    def rows():
        page = visitor.page(f"/sparql?query={quote('SELECT ?s { ?s geo:lat ?o }')}")
        return len(page.xpath("//tbody/tr//a"))

    city.write("source.csv", table(places(4)))
    city.fails("run", "p")
    [version] = visitor.page("/processes/p/changes").xpath("//input[@name='version']/@value")
    visitor.post("/processes/p/approve", version=version)
    visitor.await_runs()
    assert rows() == 4
    visitor.post("/processes/p/hold")
    city.run(table(places(5)))
    assert rows() == 4
    visitor.post("/processes/p/release")
    visitor.await_runs()
    assert rows() == 5
