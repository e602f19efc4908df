import json

import pytest
import shapely

from tests.city import BASE, City, places, table
from tests.console.visitor import Visitor

ITEMS = "/ogc/collections/p/items"
SHAPES = {
    "triangle": "POLYGON((11 43, 11 44, 12 43, 11 43))",  # clockwise
    "a/b": "POINT(11.9 43.9)",
    "fiji": "POINT(179.5 -17)",
    "nowhere": "",
}
PUBLISH = """key = "ID"
notes = []
[publish]
POSTI = "integer"
APERTO = "boolean"
DAL = { type = "date", format = "%d/%m/%Y" }
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("ogc"))
    city.define(PUBLISH)
    rows = [
        {"ID": key, "NOME": f'Bar "{key}" \\ è', "WKT": wkt, "MEMO": "hidden", "POSTI": number}
        | {"APERTO": "sì" if number else "no", "DAL": "31/01/2020", "TELEFONO": "055 123456"}
        for number, (key, wkt) in enumerate(SHAPES.items())
    ]
    city.run(table(rows))
    return Visitor(city, public=True).client


def ids(client, query):
    return [feature["id"] for feature in client.get(f"{ITEMS}?{query}").json["features"]]


def test_a_feature_has_typed_fields_and_what_the_graph_shows(client):
    feature = client.get(f"{ITEMS}/a%2Fb").json
    assert feature["geometry"] == {"type": "Point", "coordinates": [11.9, 43.9]}
    wanted = {"POSTI": 1, "APERTO": True, "DAL": "2020-01-31", "name": 'Bar "a/b" \\ è'}
    wanted |= {"telephone": "055 123456", "iri": f"{BASE}p/a%2Fb"}
    assert wanted.items() <= feature["properties"].items()
    assert "hidden" not in client.get(ITEMS).text


def test_an_outer_ring_runs_anticlockwise(client):
    assert shapely.from_geojson(client.get(f"{ITEMS}/triangle").text).exterior.is_ccw


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("bbox=11.8,43.8,12,44", ["a/b", "nowhere"]),  # inside the triangle's bounds only
        ("bbox=11.1,43.1,0,11.2,43.2,9", ["nowhere", "triangle"]),
        ("bbox=11.1,43.1,11.1,43.1", ["nowhere", "triangle"]),
        ("bbox=179,-20,-179,0", ["fiji", "nowhere"]),
        ("POSTI=02", ["fiji"]),
        ("APERTO=true&bbox=11,43,12,44&DAL=2020-01-31", ["a/b", "nowhere"]),
        ("name=nobody", []),
        ("offset=1&limit=2&datetime=2020-01-01T00:00:00Z/..", ["fiji", "nowhere"]),
        ("offset=99999999999999999999&limit=99999999", []),
    ],
)
def test_filters(client, query, wanted):
    assert ids(client, query) == wanted


@pytest.mark.parametrize(
    "query",
    [
        "MEMO=hidden",
        "POSTI=x",
        "limit=0",
        "offset=-1",
        "bbox=1,2,3",
        "bbox=0,nan,1,1",
        "datetime=x",
    ],
)
def test_a_wrong_parameter_is_refused_by_name(client, query):
    answer = client.get(f"{ITEMS}?{query}")
    assert answer.status_code == 400 and query.partition("=")[0] in answer.json["description"]


def test_a_version_between_two_pages_makes_no_record_go_missing(city):
    city.define('key = "ID"')
    city.run(table(places(9)))
    client = Visitor(city, public=True).client
    [following] = [
        one for one in client.get(f"{ITEMS}?limit=5").json["links"] if one["rel"] == "next"
    ]
    city.run(table(places(9)[1:]))
    page = client.get(following["href"]).json
    assert [one["id"] for one in page["features"]] == ["A6", "A7", "A8", "A9"]
    assert (page["numberMatched"], len(page["links"])) == (8, 1)


def test_what_a_model_leaves_out_is_left_out(city):
    model = """@prefix rr: <http://www.w3.org/ns/r2rml#> .
        [] rr:logicalTable [ rr:tableName "X" ] ; rr:subjectMap [ rr:template "X/{FinalKey}" ] ;
        rr:predicateObjectMap [ rr:predicate <urn:x:/state> ; rr:objectMap [ rr:column "STATO" ] ] .
    """
    city.write("models/p.ttl", model)
    city.define('key = "ID"')
    city.run(table(places(1)))
    client = Visitor(city, public=True).client
    [feature] = json.loads(client.get(ITEMS).data)["features"]
    assert (feature["geometry"], feature["properties"]) == (
        None,
        {"state": "On", "iri": f"{BASE}p/A1"},
    )
    assert "extent" not in client.get("/ogc/collections/p").json


def test_a_key_that_the_graph_does_not_show_is_no_id(city):
    city.define('key = "ID"\niri = "place_{NOME}"\nnotes = []')
    city.run(table(places(1)))
    client = Visitor(city, public=True).client
    assert ids(client, "") == ["place_Posto%201"] and "A1" not in client.get(ITEMS).text
    assert client.get(f"{ITEMS}/place_Posto%25201").status_code == 200
