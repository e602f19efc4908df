"""Two processes may not give one IRI to two things."""

import re

import pytest

from tests.city import BASE
from tests.mapping.test_karma import karma
from tests.mapping.test_km4city import service

PHARMACY = "ID,NOME,lon,lat\nA15,Farmacia Centrale,11.25,43.77\n"
SCHOOL = "ID,NOME,lon,lat\nA15,Scuola Verdi,11.28,43.79\nA16,Scuola Rossi,11.29,43.78\n"


def define(city, process: str, rows: str, settings: str = "", column: str = "FinalKey") -> None:
    city.write(f"models/{process}.ttl", karma(service("schema:name name", key=column)))
    city.write(f"{process}.csv", rows)
    city.define(f'key = ["ID"]\n{settings}', process, f"{process}.csv")


def names(city) -> set[str]:
    return {row["n"] for row in city.select(f"SELECT ?n {{ <{BASE}A15> schema:name ?n }}")}


@pytest.mark.parametrize("column", ["FinalKey", "codice"])
def test_the_second_process_is_refused_until_it_has_iris_of_its_own(city, column):
    define(city, "p", PHARMACY, column=column)
    define(city, "q", SCHOOL, column=column)
    city.ok("run", "p")
    message = city.fails("run", "q")
    assert f'{BASE}A15 is "Farmacia Centrale" there' in message
    assert names(city) == {"Farmacia Centrale"}
    define(city, "q", SCHOOL, re.search(r'iri = "[^"]+"', message)[0], column)
    city.ok("run", "--all")
    assert names(city) == {"Farmacia Centrale"}
    assert city.values("schema:name", "q")[f"{BASE}q_A15"] == "Scuola Verdi"


def test_a_model_that_names_by_a_field_is_to_be_edited(city):
    define(city, "p", PHARMACY, column="ID")
    define(city, "q", SCHOOL, column="ID")
    city.ok("run", "p")
    assert "put q/ before that field" in city.fails("run", "q")
    city.write("models/q.ttl", (city.root / "models/q.ttl").read_text().replace("{ID}", "q/{ID}"))
    city.ok("run", "q")


def test_of_two_workers_only_one_gives_the_iri(city):
    define(city, "p", PHARMACY)
    define(city, "q", SCHOOL)
    assert city.spawn("siipipe", "run", "--all", "--workers", "2").code == 1
    assert len(names(city)) == 1


def test_the_first_process_may_not_take_an_iri_of_the_second_later(city):
    define(city, "p", PHARMACY.replace("A15", "B1"))
    define(city, "q", SCHOOL)
    city.ok("run", "--all")
    define(city, "p", PHARMACY.replace("A15", "B1") + "A15,Farmacia Nuova,11.2,43.7\n")
    assert "The process q gives 1 IRI" in city.fails("run", "p")


def test_an_iri_setting_may_not_reach_into_another_process(city):
    city.define('key = ["ID"]')
    city.run(PHARMACY)
    city.write("q.csv", SCHOOL)
    city.define('iri = "p/{ID}"', "q", "q.csv")
    assert "The process p gives 1 IRI" in city.fails("run", "q")


def test_two_processes_may_describe_one_thing(city):
    define(city, "p", PHARMACY)
    define(city, "q", "ID,NOME,TURNO\nA15,FARMACIA CENTRALE,notte\n")
    city.ok("run", "--all")
    assert len(names(city)) == 2


def test_a_removed_process_gives_up_its_iris(city):
    define(city, "p", PHARMACY)
    define(city, "q", SCHOOL)
    city.ok("run", "p")
    city.ok("remove", "p")
    city.ok("run", "q")
    assert names(city) == {"Scuola Verdi"}
