from urllib.parse import quote

import pytest
import rdflib

from tests.city import BASE, REPOSITORY, City, places, table
from tests.console.visitor import Visitor, words

ODD_KEYS = ["Città 1", "a/b", "50%", "x#y?z", "a%2Fb", "a+b&c", "..", "日本"]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("loaded"), streets=REPOSITORY / "data/sample/streets.csv")
    street = (REPOSITORY / "data/sample/streets.csv").read_text("utf-8").splitlines()[1]
    rows = places(120 + len(ODD_KEYS))
    for row, key in zip(rows[120:], ODD_KEYS, strict=True):
        row["ID"] = key
    for row in rows:
        row["INDIRIZZO"] = f"{street.split(',')[1]} 1"
    rows[0]["NOME"] = "Bar <script>1</script> & Co"
    city.define('key = "ID"\n[publish]\nSTATO = "text"')
    city.run(table(rows))
    return city


@pytest.fixture(scope="module")
def visitor(loaded):
    return Visitor(loaded, public=True)


def rdf(visitor, address, media_type="text/turtle", status=200):
    answer = visitor.client.get(address, headers={"Accept": media_type})
    assert (answer.status_code, answer.mimetype) == (status, media_type)
    assert "Accept" in answer.vary
    return rdflib.Graph().parse(data=answer.data, format=media_type)


@pytest.mark.parametrize("media_type", ["text/turtle", "application/ld+json"])
def test_a_program_gets_the_records_triples(loaded, visitor, media_type):
    whole = rdflib.Graph().parse(loaded.root / "data/Triple/current/p.ttl")
    wanted = whole.triples((rdflib.URIRef(f"{BASE}p/A2"), None, None))
    found = rdf(visitor, "/resource/p/A2", media_type)
    assert {(s, p, o.toPython()) for s, p, o in found} == {
        (s, p, o.toPython()) for s, p, o in wanted
    }


def test_a_person_gets_labels_a_map_and_links_both_ways(visitor):
    page = visitor.page("/resource/p/A2")
    assert "name Posto 2" in words(page) and page.xpath("//*[@data-markers]")
    [street] = page.xpath("//dt[.='street']/following-sibling::dd[1]//a/@href")
    first = visitor.page(street)
    second = visitor.page(street + first.xpath("//a[@rel='next']/@href")[0])
    back = [link for one in (first, second) for link in one.xpath("//dd//a/@href")]
    assert len({link for link in back if "p/" in link or "p%2F" in link}) == 128
    assert all(visitor.client.get(link).status_code == 200 for link in back if BASE[:4] != link[:4])


@pytest.mark.parametrize("key", [key for key in ODD_KEYS if key != ".."])
def test_any_key_resolves(visitor, key):
    [subject] = set(rdf(visitor, f"/resource/p/{quote(key, safe='')}").subjects())
    assert quote(subject.removeprefix(f"{BASE}p/"), safe="%") == quote(key, safe="")


def test_a_sources_text_stays_text(visitor):
    assert not visitor.page("/resource/p/A1").xpath("//script[not(@src)]")


def test_a_property_resolves_with_or_without_its_fragment(visitor):
    label = (rdflib.URIRef(f"{BASE}p#stato"), rdflib.RDFS.label, rdflib.Literal("STATO"))
    assert label in rdf(visitor, "/resource/p")
    assert visitor.page("/resource/p").get_element_by_id("stato") is not None
    [address] = visitor.page("/resource/p/A2").xpath("//dt/a[.='STATO']/@href")
    assert "Posto 2 On" in visitor.text(address) + visitor.text(f"{address}?page=2")


@pytest.mark.parametrize("name", ["Servizi/p", "Strade", "Metadati"])
def test_graphs_resolve(visitor, name):
    assert "In this graph" in visitor.text(f"/resource/{name}")


@pytest.mark.parametrize("name", ["p/A999", "p/%3E%20%7D", "p/%ff", "q/1", "?iri=%3C"])
def test_an_unknown_name_is_not_found(visitor, name):
    visitor.page(f"/resource/{name}", 404)


def test_a_removed_record_is_gone_until_it_returns(city):
    city.define('key = "ID"')
    city.run(table(places(10)))
    visitor = Visitor(city, public=True)
    rdf(visitor, "/resource/p/A10")
    city.ok("hold", "p")
    city.run(table(places(9)))
    rdf(visitor, "/resource/p/A10")
    city.ok("release", "p")
    [went] = rdf(visitor, "/resource/p/A10", status=410).objects()
    assert f"{went.toPython():%Y-%m-%dT%H%M%S}" == city.versions()[-1].name[:17]
    assert f"{went.toPython():%Y-%m-%d %H:%M}" in visitor.text("/resource/p/A10", 410)
    city.run(table(places(10)))
    rdf(visitor, "/resource/p/A10")
    assert len(rdf(visitor, f"/resource/Servizi/p/{city.versions()[0].name}")) == 3
    city.ok("remove", "p")
    rdf(visitor, "/resource/p/A1", status=410)
    assert len(list(city.root.glob("data/stores/serving-*"))) == 1


def test_iris_resolve_at_their_own_path(city):
    city.configure(base_iri="https://dati.example.org/id/")
    city.define('key = "ID"')
    city.run(table(places(3)))
    visitor = Visitor(city, public=True)
    assert set(rdf(visitor, "/id/p/A1")) == set(rdf(visitor, "/resource/p/A1")) != set()
