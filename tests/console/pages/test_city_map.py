"""/map: every live dataset, and what is near a spot or inside an area."""

import json

import pytest

from siipipe import Workspace
from siipipe.console.app import create_app
from siipipe.operations.browsing import city_map
from tests.city import City, places, table
from tests.console.visitor import Visitor, words

BOX = "box=11,43,12,44&zoom=12"


def shapes(**geometries):
    features = [
        {"type": "Feature", "properties": {"ID": name, "NOME": name}, "geometry": geometry}
        for name, geometry in geometries.items()
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def square(west, south, east, north):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}


def town(root):
    city = City(root)
    city.define('key = "ID"')
    city.run(table(places(10)))
    city.define('key = "ID"', "districts", "d.geojson")
    districts = shapes(
        Centro=square(11.2, 43.7, 11.2035, 43.7035), Colli=square(11.3, 43.7, 11.4, 43.8)
    )
    city.run(districts, "districts", "d.geojson")
    return city


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    return Visitor(town(tmp_path_factory.mktemp("map")))


def keys(answer, part="places"):
    return [place["key"] for place in answer.json[part]]


def test_each_dataset_is_a_layer_that_can_be_hidden(visitor):
    assert [words(label) for label in visitor.page("/map").xpath("//label")] == [
        "districts 2",
        "p 10",
    ]
    assert len(keys(visitor.client.get(f"/map/view.json?{BOX}"), "markers")) == 12
    assert len(keys(visitor.client.get(f"/map/view.json?{BOX}&hidden=p"), "markers")) == 2


def test_a_crowded_layer_is_counted_while_a_small_one_is_drawn(visitor, monkeypatch):
    monkeypatch.setattr(city_map, "MAX_DRAWN", 5)
    view = visitor.client.get(f"/map/view.json?{BOX}")
    assert sorted(keys(view, "markers")) == ["Centro", "Colli"]
    assert sum(count for *_, count in view.json["cells"]) == 10


def test_a_district_lists_what_is_in_it(visitor):
    inside = visitor.client.get("/map/inside.json?process=districts&key=Centro")
    assert (inside.json["title"], keys(inside)) == ("3 records in Centro", ["A1", "A2", "A3"])
    assert "Posto 1" in visitor.text(inside.json["places"][0]["href"])
    assert visitor.client.get("/map/inside.json?process=p&key=A1").status_code == 422


def test_what_is_near_comes_nearest_first(visitor):
    near = visitor.client.get("/map/near.json?lon=11.2101&lat=43.7101")
    assert keys(near) == ["A10", "A9", "A8"]
    assert round(near.json["places"][0]["metres"]) == 14
    assert visitor.client.get("/map/near.json?lon=nan&lat=1").status_code == 400


@pytest.mark.parametrize("address", ["/map/view.json", "/processes/districts/map.json"])
def test_a_shape_stays_in_view_when_its_dot_is_not(visitor, address):
    corner = visitor.client.get(f"{address}?box=11.39,43.79,11.41,43.81&zoom=15")
    assert keys(corner, "markers") == ["Colli"]


def test_the_map_shows_only_what_is_live(tmp_path):
    visitor = Visitor(city := town(tmp_path))

    def count():
        return visitor.client.get(f"/map/view.json?{BOX}").json["count"]

    city.ok("hold", "p")
    city.run(table(places(11)))
    assert count() == 12
    city.ok("release", "p")
    assert count() == 13
    city.ok("remove", "p")
    assert count() == 2


def test_in_public_the_map_has_only_what_the_graph_has(city):
    model = (city.root / "models/serviceX.ttl").read_text()
    city.write("models/p.ttl", model.replace('rr:column "fullAddress"', 'rr:constant "withheld"'))
    city.define('key = "ID"')
    city.run(table(places(2)))
    get = create_app(Workspace(city.root), public=True).test_client().get
    assert not keys(get("/map/search.json?q=pruno"))
    [place] = get("/map/search.json?q=posto+2").json["places"]
    assert (place["address"], place["at"]) == (None, [43.702, 11.202])
    assert "Posto 2" in get(place["href"]).text


def test_in_public_a_key_that_no_iri_shows_stays_private(city):
    city.define('key = "TAX_CODE"\niri = "place_{ID}"')
    city.run(table([row | {"TAX_CODE": f"PRIVATE{row['ID']}"} for row in places(2)]))
    get = create_app(Workspace(city.root), public=True).test_client().get
    found = get("/map/search.json?q=posto").text
    assert "place_A1" in found and "PRIVATE" not in found
