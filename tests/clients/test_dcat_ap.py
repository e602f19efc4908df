import pyshacl
import pytest
import rdflib
import requests
from rdflib import DCAT, DCTERMS, FOAF, RDF, RDFS, SH, Literal, URIRef

from tests.clients.published import BASE, COUNTS, LICENCE
from tests.shared_files import SHARED, needs_shared

pytestmark = [pytest.mark.clients, needs_shared]


@pytest.fixture(scope="module")
def violations():
    shapes = rdflib.Graph()
    for name in ("shapes", "range"):
        shapes.parse(SHARED / f"reference/dcat-ap/{name}.ttl")
    # The published files name some property shapes that they do not define.
    for shape, part in list(shapes.subject_objects(SH.property)):
        if (part, SH.path, None) not in shapes:
            shapes.remove((shape, SH.property, part))

    def find(graph):
        report = pyshacl.validate(graph, shacl_graph=shapes)[1]
        return [str(message) for message in report.objects(None, SH.resultMessage)]

    return find


@pytest.fixture(scope="module")
def catalog(site):
    return rdflib.Graph().parse(f"{site.address}/catalog")


@pytest.mark.parametrize("form", ["text/turtle", "application/ld+json", "application/rdf+xml"])
def test_the_catalogue_has_no_violation(site, violations, form):
    answer = requests.get(f"{site.address}/catalog", headers={"Accept": form}, timeout=30)
    graph = rdflib.Graph().parse(data=answer.content, format=form)
    assert len(set(graph.objects(None, DCAT.dataset))) == len(COUNTS)
    assert violations(graph) == []


def test_nor_has_the_metadata_graph_though_a_damaged_one_has(site, violations):
    graph = rdflib.Graph().parse(site.city.root / "data/Triple/metadata.ttl")
    assert violations(graph) == []
    assert len(violations(graph.remove((None, DCTERMS.description, None)))) == len(COUNTS)


def test_a_portals_dataset_has_the_portals_facts(site, catalog):
    dataset = catalog.resource(f"{BASE}Servizi/chargers")
    assert dataset.value(DCTERMS.title) == Literal("Colonnine di ricarica")
    assert dataset.value(DCTERMS.publisher / FOAF.name) == Literal("Comune di Firenze")
    assert str(dataset.value(DCAT.landingPage).identifier) == f"{site.portal}/dataset/colonnine"
    distributions = list(dataset.objects(DCAT.distribution))
    assert {one.value(DCTERMS.license).identifier for one in distributions} == {URIRef(LICENCE)}
    assert {
        str(one.identifier) for one in dataset.objects(DCAT.distribution / DCAT.downloadURL)
    } == {
        f"{site.portal}/colonnine.kmz",
        f"{site.address}/feed/chargers.ttl",
    }


def test_no_licence_is_invented(catalog):
    licences = set(catalog.subjects(RDF.type, DCTERMS.LicenseDocument))
    named = URIRef(f"{BASE}Servizi/parking/licence")
    assert licences == {URIRef(LICENCE), named}
    assert catalog.value(named, RDFS.label) == Literal("CC BY")
    assert not catalog.value(URIRef(f"{BASE}Servizi/districts"), DCTERMS.license)
