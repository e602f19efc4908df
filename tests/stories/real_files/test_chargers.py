"""Florence's real charger file, zipped and served on loopback."""

import csv
import random
import re

import pytest

from tests.city import BASE, kmz, triples
from tests.shared_files import CORPUS, SHARED, needs_shared

pytestmark = needs_shared
PLACEMARK = re.compile(r"<Placemark.*?</Placemark>", re.DOTALL)
PATH = "/kml/ColonnineRicarica.kmz"


@pytest.fixture
def original():
    return (CORPUS / "florence/colonninericarica_2012.kml").read_text("utf-8")


@pytest.fixture
def florence(city, portal, original):
    city.configure(streets=CORPUS / "streets/firenze_register.csv", city="Firenze", province="FI")
    city.ok("add", "p", portal.publish(PATH, kmz(original)))
    return city


def test_the_luigi_command_gives_113_whole_services(florence):
    result = florence.luigi("LoadTriples", "--process", "p")
    assert result.code == 0
    assert len(result.err.splitlines()) == 2
    assert list(florence.values("v:organization-name").values()) == ["Colonnina di ricarica"] * 113
    for name in ("geo:lat", "geo:long", "v:street-address", "skos:note", "sii:serviceCategory"):
        assert len(florence.values(name)) == 113
    assert set(florence.values("sii:atecoCode").values()) == {"35.1"}
    assert florence.current() == florence.graph()
    kept = {path.name for path in florence.versions()[0].iterdir()}
    assert {"p.kmz", "doc.kml", "p.csv"} <= kept


def test_streets_are_linked_and_none_wrongly(florence):
    florence.run()
    with (CORPUS / "streets/firenze_addresses.csv").open(encoding="utf-8") as file:
        right = {
            " ".join(row["address"].split()): row["expected_code"] for row in csv.DictReader(file)
        }
    addresses, links = florence.values("v:street-address"), florence.values("sii:isIn")
    labelled = [key for key in links if " ".join(addresses[key].split()) in right]
    assert len(labelled) >= 95
    for key in labelled:
        assert links[key] == BASE + right[" ".join(addresses[key].split())]
    names = florence.select("SELECT ?street { ?street km4c:extendName ?name }")
    assert sorted(row["street"] for row in names) == sorted(set(links.values()))


def test_the_same_content_makes_no_folder(florence, portal, original):
    florence.run()
    placemarks = PLACEMARK.findall(original)
    random.Random(1).shuffle(placemarks)
    reordered = PLACEMARK.sub(lambda _: placemarks.pop(), original)
    renumbered = re.sub(r"ricarica\.(\d+)", r"ricarica.fid--3164a58f_135e_\1", original)
    for text in (original, reordered, renumbered):
        portal.publish(PATH, kmz(text, year=2021))
        assert florence.run().out == "p: 113 records: unchanged; graph: up to date\n"
    assert len(florence.versions()) == len(florence.graph_folders()) == 1


def test_edits_and_removals_reach_the_graph_and_can_be_undone(florence, portal, original):
    florence.run()
    first, addresses = florence.graph(), florence.values("v:street-address")
    edited, removed = (
        next(key for key in addresses if addresses[key].startswith(street))
        for street in ("Via Benedetto Fortini", "Via Tagliamento")
    )
    second = original.replace(PLACEMARK.findall(original)[1], "").replace(
        "Fortini 171", "Fortini 9"
    )
    portal.publish(PATH, kmz(second))
    florence.run()
    assert florence.changes() == {"modified": [edited], "removed": [removed]}
    assert florence.values("v:street-address")[edited] == "Via Benedetto Fortini 9"
    assert not [line for line in florence.graph() if removed in line or "Fortini 171" in line]
    assert florence.current() == florence.graph()
    assert "TAGLIAMENTO" not in "".join(florence.current("Strade"))
    portal.publish(PATH, kmz(original))
    florence.run()
    assert florence.graph() == florence.current() == first


@pytest.mark.parametrize("fault", ["cut zip", "cut kml", "page", "404", "no zip"])
def test_a_bad_download_fails_every_time_and_changes_nothing(florence, portal, original, fault):
    florence.run()
    before = florence.graph()
    body, status = {
        "cut zip": (kmz(original)[:3000], 200),
        "cut kml": (kmz(original[:90_000]), 200),
        "page": (b"<!DOCTYPE html><html><title>Manutenzione</title></html>", 200),
        "404": (b"", 404),
        "no zip": (bytes(range(256)) * 20, 200),
    }[fault]
    portal.publish(PATH, body, status)
    result = florence.luigi("LoadTriples", "--process", "p")
    assert result.code == 1
    assert "Traceback" not in result.err
    florence.fails("run", "p")
    assert [row["phase"] for row in florence.errors()] == ["A", "A"]
    assert florence.status()["error"]
    assert florence.graph() == before
    assert len(florence.versions()) == 1


def test_km4city_model_has_all_that_the_2018_output_gives_a_charger(florence):
    florence.write("models/p.ttl", (florence.root / "models/km4cityX.ttl").read_text())
    florence.run()

    def vocabulary(lines):
        terms = (line.split(" ", 2) for line in lines)
        return {term if verb.endswith("#type>") else verb for _, verb, term in terms}

    theirs = triples((CORPUS / "florence/ev_chargers_km4city_2018.n3").read_text("utf-8"))
    assert vocabulary(theirs) <= vocabulary(florence.graph())
    florence.ok("load", SHARED / "reference/ontology")
    found = florence.select("""SELECT DISTINCT ?s { ?s a ?class; geo:lat ?lat; geo:long ?lon .
        FILTER (?class != km4c:RegularService)
        ?class rdfs:label ?label; rdfs:subClassOf+ km4c:Service }""")
    assert len(found) == 113
