"""Every real file goes through `add` and `run` with no hand-written configuration."""

import csv
import re
import tomllib

import pytest

from tests.shared_files import CORPUS, needs_shared

pytestmark = needs_shared
OPTIONS = {"3003|turno_farmacie": ["--crs", "EPSG:3003"], "undeclared": ["--encoding", "cp1252"]}


def files_with_records():
    if not CORPUS.is_dir():
        return [("", 0)]
    with (CORPUS / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [
        (row["file"], int(row["features"]))
        for row in rows
        if re.match(r"(florence|kml|tabular)/(?!ev_chargers)", row["file"]) and int(row["features"])
    ]


def load(city, name):
    options = [word for pattern in OPTIONS if re.search(pattern, name) for word in OPTIONS[pattern]]
    city.ok("add", "p", CORPUS / name, *options)
    city.run()


@pytest.mark.parametrize(("name", "count"), files_with_records())
def test_each_record_gets_the_class_that_add_proposes(city, name, count):
    load(city, name)
    settings = tomllib.loads((city.root / "data/processes/p.toml").read_text())
    assert len(city.values(f"a {settings['class']}; a")) == count
    assert len(city.values("a sii:Service; a")) == (0 if "model" in settings else count)


def test_a_red_house_number_is_kept_and_linked(city):
    city.configure(streets=CORPUS / "streets/firenze_register.csv")
    load(city, "florence/farmaciePoint_2018_epsg3003.geojson")
    assert city.values("v:street-address")["111"] == "Via Vincenzo Gioberti 117R"
    assert city.values("sii:isIn")["111"].endswith("/X0982")
    assert float(city.values("geo:lat")["111"]) == pytest.approx(43.7704, abs=1e-4)


def test_no_telephone_is_zero(city):
    load(city, "florence/assist_anziani_non_autoPoint_2018_epsg3003.geojson")
    numbers = city.values("v:hasTelephone/v:hasValue")
    assert numbers["1"] == "055 30061"
    assert all(re.fullmatch(r"0\d+ [1-9]\d+|[1-9]\d+", number) for number in numbers.values())


def test_fountains_are_not_named_after_districts_or_placeholders(city):
    load(city, "florence/fontanelli_2012.kml")
    names = city.values("v:organization-name").values()
    assert "Fontanella Via del Paradiso" in names
    assert all(name.startswith("Fontanella") for name in names)
    assert "VERIFICARE" not in "".join(city.graph())


@pytest.mark.parametrize(("name", "count"), [("fontanelli", 241), ("percorsi_ciclabili", 258)])
def test_source_alone_is_enough(city, name, count):
    city.define(source=CORPUS / f"florence/{name}_2012.kml")
    city.run()
    assert len(city.values("geo:lat")) == len(city.values("sii:serviceCategory")) == count


def test_projected_coordinates_are_never_taken_for_degrees(city):
    message = city.fails("add", "p", CORPUS / "florence/cimiteriPoint_2018_epsg3003.geojson")
    assert "crs" in message
    assert "EPSG:3003" in message


def test_address_and_telephone_are_split_as_the_docs_show(city, doc_example):
    source = CORPUS / "tabular/bologna_biblioteche_cp1252.csv"
    city.define(doc_example("regexp_extract(indirizzo"), source=source)
    city.run()
    assert "piazza Galvani, 1" in city.values("v:street-address").values()
    assert "051/276811" in city.values("v:hasTelephone/v:hasValue").values()
    assert not [text for text in city.values("v:street-address").values() if "tel" in text.split()]


def test_one_town_is_kept_as_the_docs_show(city, doc_example):
    source = CORPUS / "tabular/mibact_luoghi_cultura_2014.csv"
    city.define(doc_example("lower(comune)"), source=source)
    city.run()
    with source.open(encoding="utf-8") as file:
        in_florence = sum(row["comune"] == "Firenze" for row in csv.DictReader(file))
    assert city.status()["records"] == in_florence
    assert city.status()["problems"][0]["count"] == 6105 - in_florence
