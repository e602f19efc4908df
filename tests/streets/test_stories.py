"""Streets from the file to the graph, through the commands."""

import csv
import io

import pytest

from tests.city import BASE, City
from tests.shared_files import CORPUS, needs_shared
from tests.streets.helpers import IS_IN

REGISTER = "code,name\nG,VIA GINO CAPPONI\nP,VIA PIER CAPPONI\nR,VIA ROMA\n"
PLACES = "ID,INDIRIZZO\n1,Via Capponi 3\n2,Via Roma 1\n3,Via Verdi 2\n"


@pytest.fixture
def city(tmp_path):
    city = City(tmp_path / "city", streets="vie.csv")
    city.write("vie.csv", REGISTER)
    city.define('key = ["ID"]')
    city.run(PLACES)
    return city


def links(city: City, process: str = "p") -> dict[str, str]:
    return {key: iri.removeprefix(BASE) for key, iri in city.values(IS_IN, process).items()}


def test_decision_reaches_every_process_and_survives_a_new_download(city):
    city.define('key = ["ID"]', "q", "other.csv")
    city.run('ID,INDIRIZZO\n9,"via capponi, 8"\n', "q", "other.csv")
    assert (links(city), links(city, "q")) == ({"2": "R"}, {})
    doubts = city.ok("streets", "review", "--json").json
    assert [(d["process"], d["street"], d["addresses"]) for d in doubts] == [
        ("p", "VIA CAPPONI", ["Via Capponi 3"]),
        ("q", "VIA CAPPONI", ["via capponi, 8"]),
    ]
    assert "  P  VIA PIER CAPPONI  (score 90)" in city.ok("streets", "review").out

    city.ok("streets", "review", "Via Capponi 3", "--accept", "G")
    city.ok("streets", "review", "via capponi", "--accept", "P")
    assert city.ok("streets", "review", "--json").json == []
    city.ok("run", "--all")
    assert (links(city), links(city, "q")) == ({"1": "P", "2": "R"}, {"9": "P"})

    city.run(PLACES + "4,Via Capponi 70\n")
    assert links(city) == {"1": "P", "2": "R", "4": "P"}


def test_refusal_removes_a_link_until_it_is_forgotten(city):
    city.ok("streets", "review", "Via Roma", "--refuse", "R")
    city.run()
    assert links(city) == {}
    city.ok("streets", "review", "Via Roma", "--forget", "R")
    city.run()
    assert links(city) == {"2": "R"}


def test_new_register_reaches_the_graph_with_each_name_once(city):
    city.write("vie.csv", "code,name\nG,VIA GINO CAPPONI\nV,VIA GIUSEPPE VERDI\n")
    city.run()
    assert links(city) == {"1": "G", "3": "V"}
    names = city.select("SELECT DISTINCT ?g ?s { GRAPH ?g { ?s ?p 'VIA GIUSEPPE VERDI' } }")
    assert names == [{"g": f"{BASE}Strade", "s": f"{BASE}V"}]


def test_mistaken_decision_is_explained_and_not_saved(city):
    assert "`X`" in city.fails("streets", "review", "Via Capponi", "--accept", "X")
    assert "VIA CAPPONI" in city.fails("streets", "review", "Via Caponi", "--accept", "G")
    assert "--accept" in city.fails("streets", "review", "Via Capponi")
    assert not list(city.root.glob("data/corrections/streets/*"))


def test_decision_needs_a_process_when_registers_differ(city):
    city.write("altre.csv", REGISTER)
    city.define('key = ["ID"]\nstreets = "altre.csv"', "q")
    city.run(process="q")
    assert "--process" in city.fails("streets", "review", "Via Capponi", "--accept", "G")
    city.ok("streets", "review", "Via Capponi", "--accept", "G", "--process", "q")
    assert [doubt["process"] for doubt in city.ok("streets", "review", "--json").json] == ["p"]


def test_match_keeps_every_row_and_column(city):
    city.write("a.csv", "address,Status\nVia Roma 7R,=1+1\n,open\n")
    rows = csv.DictReader(io.StringIO(city.ok("streets", "match", "vie.csv", "a.csv").out))
    assert [
        (r["source_Status"], r["street_code"], r["house_number"], r["status"]) for r in rows
    ] == [
        ("'=1+1", "R", "7R", "matched"),
        ("open", "", "", "no_match"),
    ]


@needs_shared
@pytest.mark.parametrize(
    ("source", "at_least", "towns"),
    [
        ("streets/bologna_scuole_2012.csv", 0, set()),
        ("tabular/mibact_luoghi_cultura_2014.csv", 85, {"Firenze"}),
        ("florence/colonninericarica_2012.kml", 95, {""}),
    ],
)
def test_only_florence_links_when_no_city_is_set(tmp_path, source, at_least, towns):
    city = City(tmp_path / "city", streets="vie.csv")
    city.write("vie.csv", (CORPUS / "streets/firenze_register.csv").read_bytes())
    city.define(source=CORPUS / source)
    city.run()
    with (city.versions()[-1] / "p.csv").open(encoding="utf-8") as file:
        linked = [row for row in csv.DictReader(file) if row["cod_toponimo"]]
    assert {row["city"] for row in linked} == towns
    assert len(links(city)) == len(linked) >= at_least
