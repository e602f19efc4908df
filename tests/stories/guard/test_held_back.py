"""A download that is held back: retries, approval, and what `status` and `preview` say of it."""

import pytest

from tests.city import places, table


@pytest.fixture
def held(city):
    """Of 20 records, 10 are left."""
    city.define('key = ["ID"]')
    city.run(table(places(20)))
    city.write("source.csv", table(places(10)))
    city.fails("run", "p")
    return city


def held_version(city) -> str:
    return city.ok("diff", "p", "--held", "--json").json["to"]


def test_a_retry_with_the_same_records_keeps_the_name_that_was_reviewed(held):
    reviewed = held_version(held)
    for rows in (places(10), places(10)[::-1]):
        held.write("source.csv", table(rows))
        held.fails("run", "p")
        assert held_version(held) == reviewed
    held.write("source.csv", table(places(20)[10:]))
    held.fails("run", "p")
    assert "Look at it first" in held.fails("approve", "p", "--version", reviewed)


def test_an_approval_loads_what_was_reviewed_without_the_source(held):
    reviewed = held_version(held)
    held.write("source.csv", table(places(9)))
    for _ in ("click", "double click"):
        held.ok("approve", "p", "--version", reviewed, "--load")
    assert len(held.values("a")) == 10
    assert held.status()["state"] == "fine"


def test_it_is_held_and_not_failed_after_a_broken_file(held):
    held.write("source.csv", "ID,NOME\nA1,Uno\nA1,Due\n")
    held.fails("run", "p")
    assert held.status()["state"] == "failed"
    held.write("source.csv", table(places(10)))
    held.fails("run", "p")
    assert held.status()["state"] == "held"


def test_preview_knows_the_fields_of_the_download_that_is_held_back(city):
    city.define('address = "{INDIRIZZO}"')
    city.run(table(places(5)))
    city.write("source.csv", table(places(5)).replace("INDIRIZZO", "UBICAZIONE"))
    assert 'address = "{UBICAZIONE}"' in city.fails("run", "p")
    city.define('address = "{UBICAZIONE}"')
    assert "Via del Pruno 1" in city.ok("preview", "p").out


def test_settings_that_are_held_back_are_blamed_and_can_be_corrected_offline(city):
    city.define()
    city.run(table(places(5)))
    city.define("where = \"STATO = 'Acceso'\"")
    assert "The download is as before" in city.fails("run", "p")
    city.define()
    city.ok("run", "p", "--offline")
    assert city.status()["state"] == "fine"
