"""The query page knows this workspace, and says where a query is wrong."""

import json
from urllib.parse import quote

import pytest

from tests.city import City, places, table
from tests.console.visitor import Visitor, words


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("query"))
    city.define('key = "ID"\nmodel = "km4cityX.ttl"\n[publish]\nposti = "integer"')
    city.run(table([row | {"posti": str(n)} for n, row in enumerate(places(3))]))
    return Visitor(city)


def asked(visitor, query, status=200):
    return visitor.page(f"/sparql?query={quote(query)}", status)


def test_every_example_gives_rows_and_the_terms_are_listed(visitor):
    page = visitor.page("/sparql")
    examples = page.xpath("//nav[@aria-label='Examples']/a")
    assert "The largest p:posti" in [link.text for link in examples]
    for link in examples:
        assert visitor.page(f"/sparql{link.get('href')}").xpath("//tbody/tr"), link.text
    assert {"p:posti", "km4c:RegularService", "km4c"} <= set(page.xpath("//details//code/text()"))


def test_an_iri_in_the_results_leads_to_its_page(visitor):
    [link] = asked(visitor, "SELECT ?s { ?s p:posti 2 }").xpath("//tbody//a/@href")
    assert "Posto 3" in visitor.text(link)


@pytest.mark.parametrize(
    ("query", "reason", "caret"),
    [
        ("\n  SELECT ?s (COUNT(*) AS ?n) {\n?s ?p ?o }", "goes in GROUP BY", [2, 3]),
        ("SELECT * {\n?s a Service }", "is not valid SPARQL", [2]),
    ],
)
def test_a_fault_has_its_reason_and_its_place(visitor, query, reason, caret):
    page = asked(visitor, query, 400)
    assert reason in words(page)
    assert json.loads(page.xpath("//textarea/@data-caret")[0])[: len(caret)] == caret
