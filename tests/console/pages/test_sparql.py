from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote

import pyoxigraph
import pytest
from werkzeug.exceptions import ServiceUnavailable

from siipipe.console.pages import sparql
from siipipe.console.query_turns import Turns
from siipipe.console.query_worker import check_is_local
from siipipe.errors import SiipipeError
from tests.city import BASE, City, places, table
from tests.console.visitor import Visitor, wait_until
from tests.loopback import serve

NAMES = "SELECT ?name { ?s v:organization-name ?name } ORDER BY ?name LIMIT 2"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("loaded"))
    city.define('key = "ID"')
    city.run(table(places(50)))
    return city


def test_the_three_ways_to_send_a_query(loaded):
    client, as_csv = Visitor(loaded).client, {"Accept": "text/csv"}
    rows = client.get("/sparql", query_string={"query": NAMES}).json["results"]["bindings"]
    assert [row["name"]["value"] for row in rows] == ["Posto 1", "Posto 10"]
    form = client.post("/sparql", data={"query": NAMES}, headers=as_csv)
    assert form.text == "name\r\nPosto 1\r\nPosto 10\r\n"
    direct = client.post("/sparql", data="ASK {}", content_type="application/sparql-query")
    assert direct.json["boolean"] is True
    assert not list(loaded.root.glob("data/stores/query-*"))


def test_a_graph_comes_in_the_format_that_was_asked_for(loaded):
    query = {"query": "CONSTRUCT WHERE { ?s geo:lat ?o }"}
    answer = Visitor(loaded).client.post(
        "/sparql", data=query, headers={"Accept": "application/rdf+xml"}
    )
    assert len(list(pyoxigraph.parse(answer.data, pyoxigraph.RdfFormat.RDF_XML))) == 50


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        (NAMES, '?name "Posto 1" "Posto 10"'),
        ("ASK {}", "answer true"),
        ("CONSTRUCT WHERE { ?s geo:lat 43.701 }", 'geo:lat "43.701"^^xsd:decimal'),
        ("SELECT * { ?s ?p ?o . ?a ?b ?c . ?d ?e ?f }", f"The first {sparql.MAX_PAGE_ROWS} rows"),
        ("SELECT ?name { ?s v:organization-name ?name }", "50 rows"),
    ],
)
def test_the_page_shows_every_kind_of_answer(loaded, query, shown):
    assert shown in Visitor(loaded).text(f"/sparql?query={quote(query)}")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELEC * {}", "not valid SPARQL, at or before line 1"),
        ("SELECT ?service { ?service geo:lat }", "line 1, column 36."),
        ("SELECT * {\n?s a foo:x }", "line 2, column 11. The prefix `foo:` is unknown"),
    ],
)
def test_a_slip_in_a_query_is_placed(query, said):
    with pytest.raises(SiipipeError, match=said):
        check_is_local(query)


def count(client, pattern="?s ?p ?o", before="", **graphs):
    asked = {"query": f"SELECT (COUNT(*) AS ?n) {before} {{ {pattern} }}", "format": "csv"}
    asked |= {f"{kind}-graph-uri": graphs[kind] for kind in graphs}
    return int(client.get("/sparql", query_string=asked).text.split()[1])


def test_the_protocols_graphs_take_the_place_of_the_querys(loaded):
    client, own, other = Visitor(loaded).client, f"{BASE}Servizi/p", f"{BASE}Metadati"
    assert count(client, before=f"FROM <{other}>", default=own) == len(loaded.current())
    assert count(client, "GRAPH ?g { ?s ?p ?o }", named=own) == len(loaded.current())
    assert count(client, named=own) == 0
    assert count(client, "GRAPH ?g {}") == 2
    assert client.get("/sparql?query=ASK{}&default-graph-uri=a b").status_code == 400


def test_javas_default_accept_gets_results(loaded):
    java = {"Accept": "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"}
    assert Visitor(loaded).client.get("/sparql?query=ASK{}", headers=java).json["boolean"]


def test_units_need_no_prefix(loaded):
    point = '"POINT(11 {})"^^gis:wktLiteral'.format
    query = f"ASK {{ FILTER(geof:distance({point(43)}, {point(44)}, uom:metre) > 100000) }}"
    assert loaded.ok("query", query).out.strip() == "true"


@pytest.mark.parametrize("public", [False, True])
def test_a_stores_failure_is_not_the_clients_fault(city, portal, public):
    portal.publish("/ds", "broken", status=500)
    city.configure(triples=f"fuseki+{portal.url('/ds')}")
    client = Visitor(city, public=public).client
    for address in ("/sparql?query=ASK{}", "/resource/p/1"):
        answer = client.get(address)
        assert (answer.status_code, portal.url() in answer.text) == (503, not public)


def test_slow_queries_leave_turns_for_quick_ones():
    turns = Turns()
    with ExitStack() as running:
        for _ in range(3):
            running.enter_context(turns.taken())()
        with pytest.raises(ServiceUnavailable), turns.taken() as go_slow:
            go_slow()
        for _ in range(4):
            running.enter_context(turns.taken())


def test_nothing_is_written_and_no_service_is_called(loaded):
    post, before = Visitor(loaded).client.post, loaded.graph()
    assert post("/sparql", data={"update": "DROP ALL"}).status_code == 400
    assert "read-only" in post("/sparql", data={"query": "DROP ALL"}).text
    with serve() as portal:
        answer = post("/sparql", data={"query": f"ASK {{ SERVICE <{portal.url()}> {{}} }}"})
        assert (answer.status_code, "no SERVICE" in answer.text) == (400, True)
    assert loaded.graph() == before


@pytest.mark.parametrize(
    "pattern",
    [
        "service silent <urn:x> {}",
        "SERVICESILENT<urn:x>{}",
        "FILTER(1<2)SERVICE#>\n<urn:x>{}",
        "?s ?p 1SERVICE<urn:x>{}",
        '?s ?p "\\u0022 \\u0053ERVICE <urn:x> {} ?s ?p \\u0022"',
        "FILTER(<bif:exec>('x'))",
    ],
)
def test_every_spelling_of_a_call_is_refused(pattern):
    with pytest.raises(SiipipeError):
        check_is_local(f"ASK {{ {pattern} }}")


def test_the_word_service_is_free_for_other_uses():
    check_is_local(
        "PREFIX service: <urn:service:> SELECT ?service ?Service"
        " { ?service a sii:Service; service:x 'SERVICE <urn:x> {}', ?Service } # SERVICE"
    )


def test_a_long_query_is_stopped_and_keeps_no_run_waiting(city):
    city.configure(max_query_seconds=4)
    city.define('key = "ID"')
    city.run(table(places(50)))
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(Visitor(city).client.post, "/sparql", data={"query": ENDLESS})
        wait_until(lambda: any(city.root.glob("data/stores/query-*/data/stores/oxigraph")), 4)
        city.ok("query", "ASK {}")
        assert not asking.done()
        assert "stopped after 4 s" in asking.result().text
    assert not list(city.root.glob("data/stores/query-*"))
