"""Search finds what people type, and lists are in the order that they expect."""

from urllib.parse import quote

import pytest

from tests.city import City, places, table
from tests.console.visitor import Visitor, words

STREETS = ["Piazza della Libertà", "Via Benedetto Fortini", "Via G. D'Annunzio", "Via Torta"]


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("search"))
    rows = [
        {
            "ID": f"K{letter}",
            "NOME": "Colonnina",
            "VIA": street,
            "NCIVICO": number,
            "TIPOCIV": colour,
        }
        for letter, street, number, colour in zip(
            "abcd", STREETS, ["3", "0171", "5", "1"], ["Nero", "Nero", "Nero", "Rosso"], strict=True
        )
    ]
    city.write("data/corrections/p.csv", "key,field,published,corrected\nKa,NOME,Colonnina,Arco\n")
    city.define('key = "ID"')
    city.run(table(rows))
    city.define(process="hashed", source="hashed.csv")
    city.run(
        "NOME\n" + "".join(f"Posto {letter}\n" for letter in "abcdefgh"), "hashed", "hashed.csv"
    )
    city.define('key = "ID"', "many", "many.csv")
    city.run(table(places(12)), "many", "many.csv")
    return Visitor(city)


def found(visitor, address):
    return visitor.page(address).xpath("//@data-record-key")


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("Piazza della Liberta", "Ka"),
        ("Via Benedetto Fortini, 171", "Kb"),
        ("D’Annunzio", "Kc"),
        ("Via Torta 1R", "Kd"),
        ("via torta 1/r", "Kd"),
        ("arco", "Ka"),
    ],
)
def test_a_record_is_found_however_it_is_spelt(visitor, typed, key):
    assert found(visitor, f"/processes/p?q={quote(typed)}") == [key]
    on_the_map = visitor.client.get(f"/map/search.json?q={quote(typed)}").json["places"]
    assert [place["key"] for place in on_the_map] == [key]


def test_a_key_that_is_not_shown_is_found_only_whole(visitor):
    key = found(visitor, "/processes/hashed")[0]
    assert not [digit for digit in "0123456789" if found(visitor, f"/processes/hashed?q={digit}")]
    assert found(visitor, f"/processes/hashed?q={key}") == [key]


def test_numbers_sort_by_value_and_the_best_match_is_first(visitor):
    in_order = [f"A{number}" for number in range(1, 13)]
    assert (
        found(visitor, "/processes/many") == found(visitor, "/processes/many/changes") == in_order
    )
    assert found(visitor, "/processes/many?q=pruno+12")[0] == "A12"


def test_rows_with_one_name_are_told_apart_in_their_first_cell(visitor):
    cells = [words(cell) for cell in visitor.page("/processes/p").xpath("//tbody//th")]
    assert len(set(cells)) == 4
