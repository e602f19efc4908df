import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from tests.clients.published import BASE, COUNTS
from tests.console.chromium import chromium
from tests.shared_files import needs_shared

pytestmark = [pytest.mark.clients, needs_shared]
PARKING, PLACES = (rdflib.URIRef(BASE + name) for name in ("Servizi/parking", "parking#n_posti"))
COUNT = f"SELECT (COUNT(*) AS ?n) {{ ?s <{PLACES}> ?o }}"


def test_rdflibs_graph_sees_its_own_triples_only(site):
    graph = rdflib.Graph(SPARQLStore(f"{site.address}/sparql"), PARKING)
    assert len(graph) == len(site.city.current("parking"))
    assert graph.value(rdflib.URIRef(f"{BASE}parking/11"), PLACES).toPython() == 116


def test_rdflibs_dataset_sees_every_graph(site):
    dataset = rdflib.Dataset(SPARQLStore(f"{site.address}/sparql", method="POST"))
    names = {str(graph).removeprefix(BASE) for graph in dataset.store.contexts()}
    wanted = {f"Servizi/{name}" for name in COUNTS} | {"Links/parking", "Strade", "Metadati"}
    assert names == wanted
    assert len(list(dataset.get_context(PARKING).subjects(PLACES))) == COUNTS["parking"]
    assert [row.n.toPython() for row in dataset.query(COUNT)] == [COUNTS["parking"]]


def test_rdflibs_service_joins_across_datasets(site):
    within = "<http://www.opengis.net/ont/geosparql#sfWithin>"
    pattern = f"?car {within} ?district . ?car <{PLACES}> 116"
    rows = rdflib.Graph().query(f"SELECT * {{ SERVICE <{site.address}/sparql> {{ {pattern} }} }}")
    assert {str(row.car) for row in rows} >= {f"{BASE}parking/11"}
    assert all(row.district.startswith(f"{BASE}districts/") for row in rows)


def test_a_page_of_another_origin_can_query_and_a_records_map_is_drawn(site, portal):
    # This content type makes the browser ask first, by OPTIONS.
    ask = """([address, body]) => fetch(address, {
        method: "POST", body, headers: { "Content-Type": "application/sparql-query" },
    }).then((answer) => answer.json())"""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(portal.publish("/", "<p>Elsewhere", headers={"Content-Type": "text/html"}))
        answer = page.evaluate(ask, [f"{site.address}/sparql", COUNT])
        assert answer["results"]["bindings"][0]["n"]["value"] == str(COUNTS["parking"])
        page.goto(f"{site.address}/resource/parking/11")
        page.wait_for_selector(".map .pin")
        page.click("dt:text-is('within') + dd a")
        page.wait_for_selector(".map path.shape")
