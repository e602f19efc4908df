"""`language`, from the process file to the graph."""

import re
from pathlib import Path

import pytest

from tests.city import BASE, City
from tests.streets.helpers import IS_IN, last_records


@pytest.mark.parametrize(
    ("language", "source", "address"),
    [
        ("", "ID,STREETNAME,HOUSENUM\n1,West 115th Street,203\n", "West 115th Street 203"),
        ('"en"', "ID,STREETNAME,HOUSENUM\n1,West 115th Street,203\n", "203 West 115th Street"),
        ('"en"', "ID,STREET,HOUSENUM\n1,203 Main St,203\n", "203 Main St"),
        ('"fr"', "ID,Nom voie,Num voie,Rep\n1,rue du Rocher,7,bis\n", "7 bis rue du Rocher"),
        ('"de"', "ID,Anschrift,HNR,HNR_Zusatz\n1,Ackerstraße,7,a\n", "Ackerstraße 7a"),
        ('["ca", "es"]', "ID,Domicilio,Num\n1,Calle Mayor,7\n", "Calle Mayor, 7"),
    ],
)
def test_address_is_put_together_in_its_languages_order(tmp_path, language, source, address):
    city = City(tmp_path / "city")
    city.define('key = ["ID"]' + (f"\nlanguage = {language}" if language else ""))
    city.run(source)
    assert last_records(city)[0]["fullAddress"] == address


def test_language_is_added_by_following_the_error_and_the_manual(tmp_path):
    city = City(tmp_path / "city", streets="straten.csv", language="nl")
    city.write("straten.csv", "code,name\nK,Kerkstraat\nH,Herengracht\n")
    city.define('key = ["ID"]')
    city.write("source.csv", "ID,Adres,Huisnummer\n1,Kerkstr.,5\n2,Herengr.,6\n")
    assert "languages/nl.toml" in city.fails("run", "p")

    manual = (Path(__file__).parents[2] / "docs/streets.md").read_text(encoding="utf-8")
    dutch = re.search(r"# languages/nl.toml[^`]*", manual)[0]
    city.write("languages/nl.toml", dutch)
    city.run()
    assert city.values(IS_IN) == {"1": f"{BASE}K"}
    city.write("languages/nl.toml", dutch.replace('STR GRACHT"', 'STR GRACHT GR"'))
    city.run()
    assert city.values(IS_IN) == {"1": f"{BASE}K", "2": f"{BASE}H"}
    city.ok("verify", "p")


@pytest.mark.parametrize("key", ["town", "name_end"])
def test_wrong_pattern_is_explained(city, key):
    city.write("languages/xx.toml", f'[streets.patterns]\n{key} = ["(x"]')
    city.write("vie.csv", "name\nVia Po\n")
    city.write("a.csv", "address\nVia Po 1 - piano terra\n")
    assert "wrong pattern" in city.fails("streets", "match", "vie.csv", "a.csv", "--language", "xx")
