"""Positions that need the process's help, and text as a page showed it. The data is invented."""

import re

import pytest

MILLIONTHS = "ID,NOME,LONG,LAT\nA,Feira Norte,-46550164,-23558733\nB,Feira Sul,-46574716,\n"
REGISTER = "code,name,lon,lat\n1,VIA DEL GELSO,11.25,43.77\n2,VIA DEL FARO,11.26,43.78\n"
SWAPPED = "ID,NOME,X,Y\nA,Uno,43.7712,11.2512\nB,Due,43.7812,11.2612\n"


def test_the_advice_for_millionths_of_a_degree_works(city):
    city.define('key = ["ID"]')
    city.write("source.csv", MILLIONTHS)
    settings = "\n".join(re.findall(r"`(\w+ = [^`]+)`", city.fails("run", "p"))[:3])
    city.define(f'key = ["ID"]\n{settings}')
    city.run()
    assert city.values("geo:long") == {"A": "-46.550164"}
    assert city.values("geo:lat") == {"A": "-23.558733"}


def test_a_computed_position_may_replace_its_field_and_be_in_metres(city):
    fields = "[fields]\nE = 'E::DOUBLE / 100'\nN = 'N::DOUBLE / 100'"
    city.define(
        f'key = ["ID"]\ncrs = "EPSG:32632"\nlon = "e"\nlat = "n"\nwhere = "lat > 44"\n{fields}'
    )
    city.run("ID,NOME,E,N\nA,Uno,50000000,498295040\nB,Due,50000000,480000000\n")
    assert {key: float(lat) for key, lat in city.values("geo:lat").items()} == {
        "A": pytest.approx(45)
    }


def test_a_process_may_do_without_positions(city):
    source = city.write("source.csv", MILLIONTHS)
    assert '--lon ""' in city.fails("add", "p", source)
    city.ok("add", "p", source, "--lon", "", "--key", "ID")
    assert "2 records: 2 added" in city.run().out
    assert not [triple for triple in city.graph() if "wgs84_pos#" in triple or "POINT" in triple]


def test_the_registers_town_mends_swapped_axes(city):
    city.write("register.csv", REGISTER)
    city.define('key = ["ID"]\nstreets = "register.csv"')
    city.run(SWAPPED)
    assert "swapped" in city.status()["warnings"][0]
    assert city.values("geo:lat") == {"A": "43.7712", "B": "43.7812"}


def test_html_entities_are_decoded_in_the_graph_and_kept_in_the_history(city):
    city.define('key = ["ID"]\nname = "{NOME}"')
    city.run("ID,NOME\nA,Caff&egrave; dell&#39;Orto\nB,B&B; R&D &copy=2\n")
    names = {"A": "Caffè dell'Orto", "B": "B&B; R&D &copy=2"}
    assert city.values("vcard:organization-name") == names
    assert "Caff&egrave;" in city.ok("history", "p", "A").out
