"""Public mode on a SPARQL server that holds another workspace's graphs too."""

import pytest

from tests.city import BASE, City, places, table
from tests.console.visitor import Visitor
from tests.services.fixtures import TRIPLE_SERVERS, emptied_triple_store

pytestmark = pytest.mark.services
OTHER = "https://other.example.org/"


@pytest.mark.parametrize("server", TRIPLE_SERVERS)
def test_only_the_workspaces_own_graphs_are_shown(tmp_path, server):
    triples = emptied_triple_store(server)
    city, other = City(tmp_path / "a", triples=triples), City(tmp_path / "b")
    other.configure(triples=triples, base_iri=OTHER)
    for one in (city, other):
        one.define('key = "ID"')
        one.run(table(places(3)))
    visitor = Visitor(city, public=True)

    def rows(query, **graphs):
        asked = {"query": query, "format": "csv"} | graphs
        answer = visitor.client.get("/sparql", query_string=asked)
        assert answer.status_code == 200, answer.text
        return {line.strip('"') for line in answer.text.split()[1:]}

    assert "name Posto 2" in visitor.text("/resource/p/A2")
    assert "Posto 3" in visitor.text("/resource/Servizi/p")
    visitor.page(f"/resource/?iri={OTHER}p/A2", 404)
    graphs = rows("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }")
    assert graphs == {f"{BASE}Servizi/p", f"{BASE}Metadati"}
    both = f"PREFIX o: <{OTHER}Servizi/> SELECT ?s FROM o:p FROM <{BASE}Servizi/p> {{ ?s a ?c }}"
    assert rows(both) == {f"{BASE}p/A{number}" for number in (1, 2, 3)}
    assert rows(both, **{"default-graph-uri": f"{OTHER}Servizi/p"}) == set()
    assert rows(f"SELECT ?s {{ GRAPH <{OTHER}Servizi/p> {{ ?s ?p ?o }} }}") == set()
