"""After `add` alone, SPARQL answers what the real files answer, on every triple store."""

import csv
import json
from collections import Counter

import pytest

from tests.city import City, table
from tests.services.fixtures import emptied_triple_store, on_servers
from tests.shared_files import SHARED, needs_shared

STORES = ["embedded", *on_servers("fuseki", "rdf4j", "virtuoso")]
FILES = {
    "chargers": "milan/ricarica_colonnine.geojson",
    "parking": "milan/ds342.parking_pub.geojson",
    "green": "milan/ds522.AreeVerdi.json",
    "toilets": "paris/sanisettesparis.csv",
    "events": "madrid/206974-0-agenda-eventos-culturales-100.csv",
}
PATHS = {name: SHARED / "cities" / file for name, file in FILES.items()}


@pytest.fixture(params=STORES)
def town(request, tmp_path):
    is_server = request.param != "embedded"
    return City(tmp_path, **({"triples": emptied_triple_store(request.param)} if is_server else {}))


def rows(name, encoding="utf-8-sig") -> list[dict]:
    """Read without siipipe."""
    text = PATHS[name].read_text(encoding)
    if PATHS[name].suffix == ".csv":
        return list(csv.DictReader(text.splitlines(keepends=True), delimiter=";"))
    data = json.loads(text)
    return [one["properties"] for one in data["features"]] if "features" in data else data


@needs_shared
def test_the_graph_answers_what_the_files_answer(town):
    for name, path in PATHS.items():
        town.ok("add", name, path)
    town.ok("run", "--all")

    def count(pattern):
        return int(town.select(f"SELECT (COUNT(?s) AS ?n) {{ {pattern} }}")[0]["n"])

    many_sockets = sum(int(one["numero_pdr"]) > 2 for one in rows("chargers"))
    assert count("?s chargers:numero_pdr ?sockets FILTER(?sockets > 2)") == many_sockets > 0

    [found] = town.select(
        "SELECT (SUM(?n) AS ?all) { ?s a schema:ParkingFacility; parking:n_posti ?n }"
    )
    assert int(found["all"]) == sum(one["n_posti"] for one in rows("parking"))

    closed = sum(one["STATUT"] == "Fermé" for one in rows("toilets"))
    assert count('?s a schema:PublicToilet; toilets:statut "Fermé"') == closed == 298

    in_week = sum("2022-12-12" <= one["FECHA"] < "2022-12-19" for one in rows("events", "latin-1"))
    week = '?d >= "2022-12-12T00:00:00"^^xsd:dateTime && ?d < "2022-12-19T00:00:00"^^xsd:dateTime'
    assert count(f"?s a schema:Event; schema:startDate ?d FILTER({week})") == in_week > 0

    areas = Counter()
    for one in rows("green"):
        areas[str(one["Anno"])] += int(one["Totale verde urbano"])
    by_year = town.select(
        "SELECT ?year (SUM(?n) AS ?area) { ?s a schema:Observation; green:anno ?year;"
        " green:totale_verde_urbano ?n } GROUP BY ?year"
    )
    assert {one["year"][:4]: int(one["area"]) for one in by_year} == areas
    town.ok("verify")


# Each type, with values that some store spells in its own way.
RESPELT = {
    "integer": ["0", "-7", "12345678901234567890"],
    "decimal": ["2,0", "0,1234567890123456789", "8723.3687140597158", "-0,5"],
    "boolean": ["sì", "no"],
    "date": ["05/02/2020", "01/03/1421"],
    "dateTime": [
        "2020-11-23T01:00:00+00:00",
        "2021-11-10T11:13:56+01:00",
        "2022-12-17 23:59:00.0",
        "2022-12-17T00:00:00.123456-05:30",
        "2022-12-17T10:00:00.5",
    ],
    "time": ["7:00", "24:00", "10:00:00.25"],
    "year": ["2016", "1421"],
    "url": ["www.a.it/città", "http://a.it/b/../c d.pdf"],
    "email": ["a@b.it"],
}


def test_a_refresh_removes_values_that_the_store_has_respelt(town):
    fields = "".join(f'{type} = "{type}"\n' for type in RESPELT)
    town.define(f'key = ["ID"]\nlanguage = "it"\nmax_removed = 1\n[publish]\n{fields}')
    values = [(type, text) for type, texts in RESPELT.items() for text in texts]
    records = [{"ID": f"A{number}", type: text} for number, (type, text) in enumerate(values)]
    kept = {"ID": "B"} | {type: texts[0] for type, texts in RESPELT.items()}
    asked = "SELECT ?s ?value { ?s ?p ?value . ?p rdfs:label ?label }"
    town.run(table([*records, kept]))
    assert len(town.select(asked)) == len(records) + len(RESPELT)
    town.ok("verify")
    town.run(table([kept]))
    assert [one["s"][-2:] for one in town.select(asked)] == ["/B"] * len(RESPELT)
    town.ok("verify")
