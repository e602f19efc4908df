"""Registers and boundaries from files, web addresses and processes. All are invented."""

import json

import pytest
import shapely

from tests.city import BASE, City
from tests.streets.helpers import IS_IN

REGISTER = "code,name\nG,VIA GINO CAPPONI\nP,VIA PO\nR,VIA ROMA\n"
PLACES = "ID,INDIRIZZO,lon,lat\n1,Via Roma 1,11.21,43.71\n2,Via Verdi 2,11.22,43.71\n"
SQUARE = shapely.box(11.2, 43.7, 11.215, 43.72)


def geojson(*features: tuple[dict, shapely.Geometry]) -> str:
    listed = [
        {"type": "Feature", "properties": fields, "geometry": shapely.geometry.mapping(shape)}
        for fields, shape in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": listed})


def new_city(tmp_path, **settings) -> City:
    city = City(tmp_path / "city", **settings)
    city.define('key = ["ID"]')
    city.write("source.csv", PLACES)
    return city


def links(city: City) -> dict[str, str]:
    return {key: iri.removeprefix(BASE) for key, iri in city.values(IS_IN).items()}


def test_street_has_a_class_a_label_a_town_and_its_stretches(tmp_path):
    city = new_city(tmp_path, streets="vie.geojson", city="Firenze")
    query = f"""SELECT * {{ GRAPH <{BASE}Strade> {{ ?street a km4c:Road ; rdfs:label ?name ;
        schema:addressLocality ?town ; gis:hasGeometry/gis:asWKT ?wkt }} }}"""
    for end in (11.22, 11.23):
        lines = [[(11.2, 43.71), (11.21, 43.71)], [(11.21, 43.71), (end, 43.71)]]
        stretches = (({"nome": "Via Roma"}, shapely.LineString(line)) for line in lines)
        city.write("vie.geojson", geojson(*stretches))
        city.run()
        [street] = city.select(query)
        assert shapely.from_wkt(street.pop("wkt")).equals(shapely.MultiLineString(lines))
        assert street == {"street": f"{BASE}street-via-roma", "name": "Via Roma", "town": "Firenze"}
    city.ok("verify")


def test_register_at_a_web_address_stays_fresh_and_guarded(tmp_path, portal):
    city = new_city(tmp_path, streets=portal.publish("/vie", REGISTER.encode()) + "?token=s3cret")
    city.run()
    assert links(city) == {"1": "R"}
    portal.publish("/vie", f"{REGISTER}V,VIA VERDI\n".encode())
    city.run()
    assert links(city) == {"1": "R", "2": "V"}

    portal.publish("/vie", b"<html><body>Back soon</body></html>")
    assert "s3cret" not in city.fails("run", "p")
    portal.publish("/vie", b"code,name\nV,VIA VERDI\n")
    message = city.fails("run", "p")
    assert "has 1 streets, and the last had 4" in message
    city.ok("run", "p", "--offline")
    assert links(city) == {"1": "R", "2": "V"}

    [copy] = city.root.glob("data/state/streets/*/vie-*")
    assert str(copy) in message
    copy.unlink()
    city.run()
    assert links(city) == {"2": "V"}


def test_register_may_be_a_process(tmp_path):
    city = new_city(tmp_path, streets="vie")
    city.define('key = ["code"]', "vie", "vie.csv")
    city.write("vie.csv", REGISTER + "".join(f"{n},VICOLO {n}\n" for n in range(9)))
    assert "siipipe run vie" in city.fails("run", "p")
    city.ok("run", "--all")
    assert links(city) == {"1": "R"}

    city.write(
        "data/corrections/vie.csv", "key,field,published,corrected\nP,name,VIA PO,VIA VERDI\n"
    )
    city.ok("run", "--all")
    assert links(city) == {"1": "R", "2": "P"}

    city.write("vie.csv", "code,name\nG,VIA GINO CAPPONI\n")
    city.fails("run", "--all")
    assert (links(city), len(city.versions())) == ({"1": "R", "2": "P"}, 2)
    city.ok("streets", "review", "Via Roma", "--refuse", "R")
    city.run()
    assert links(city) == {"2": "P"}


@pytest.mark.parametrize("boundary", ["zone.geojson", "zone"])
def test_nothing_outside_the_boundary_links(tmp_path, boundary):
    city = new_city(tmp_path, streets="vie.csv", boundary=boundary)
    city.write("vie.csv", f"{REGISTER}V,VIA VERDI\n")
    city.write("zone.geojson", geojson(({"nome": "Centro"}, SQUARE)))
    city.define("", "zone", "zone.geojson")
    city.ok("run", "--all")
    assert links(city) == {"1": "R"}


def test_boundary_without_areas_is_refused(tmp_path):
    city = new_city(tmp_path, streets="vie.csv", boundary="source.csv")
    city.write("vie.csv", REGISTER)
    assert "has no areas" in city.fails("run", "p")


def test_versions_with_the_same_streets_share_one_file(tmp_path):
    city = new_city(tmp_path, streets="vie.csv")
    city.write("vie.csv", REGISTER)
    renumbered = PLACES.replace("Roma 1", "Roma 3")
    for text in (PLACES, renumbered, renumbered.replace("Via Verdi", "Via Po")):
        city.run(text)
    first, second, third = (folder / "streets.nt" for folder in city.graph_folders())
    assert first.samefile(second)
    assert ("VIA PO" in second.read_text(), "VIA PO" in third.read_text()) == (False, True)
    city.ok("verify")


def test_load_all_runs_the_register_first(tmp_path):
    city = new_city(tmp_path, streets="vie")
    for name in ("a", "z"):
        city.define('key = ["ID"]', name)
    city.define('key = ["code"]', "vie", "vie.csv")
    city.write("vie.csv", REGISTER)
    assert city.luigi("LoadAll").code == 0
    assert links(city) == {"1": "R"}


def test_register_on_hold_stays_as_it_is_live(tmp_path):
    city = new_city(tmp_path, streets="vie")
    city.define('key = ["code"]', "vie", "vie.csv")
    city.write("vie.csv", REGISTER)
    city.ok("run", "--all")
    city.ok("hold", "vie")
    city.write("vie.csv", f"{REGISTER}V,VIA VERDI\n")
    city.ok("run", "--all")
    assert links(city) == {"1": "R"}
    city.ok("release", "vie")
    city.run()
    assert links(city) == {"1": "R", "2": "V"}


def test_record_outside_the_town_is_not_said_to_be_in_it(tmp_path):
    city = City(
        tmp_path / "city", streets="vie.csv", boundary="zone.geojson", city="Firenze", province="FI"
    )
    city.write("vie.csv", REGISTER)
    city.write("zone.geojson", geojson(({"nome": "Centro"}, SQUARE)))
    city.define('key = ["ID"]\nmodel = "km4cityX.ttl"')
    city.run(
        "ID,INDIRIZZO,lon,lat\ninside,Via Roma 1,11.21,43.71\nno_address,,11.21,43.71\n"
        "no_position,Via Po 1,,\noutside,Via Roma 2,11.22,43.71\noutside_too,,11.22,43.71\n"
        'says_so,"Via Roma 3, 50018 Scandicci",,\n'
    )
    towns = city.values("km4c:inMunicipalityOf/foaf:name")
    assert towns == dict.fromkeys(["inside", "no_address", "no_position"], "FIRENZE")
    assert city.values("schema:addressRegion") == dict.fromkeys(towns, "FI")


def test_decisions_stay_with_their_register_when_addresses_end_alike(tmp_path, portal):
    first = portal.publish("/firenze/query", REGISTER.encode())
    second = portal.publish("/prato/query", REGISTER.encode())
    city = new_city(tmp_path, streets=first)
    city.run()
    city.ok("streets", "review", "Via Verdi", "--accept", "P")
    city.run()
    assert links(city) == {"1": "R", "2": "P"}
    city.configure(streets=second)
    city.run()
    assert links(city) == {"1": "R"}
