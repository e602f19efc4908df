"""Records of a source with no key keep their IRIs."""

import pytest

from tests.city import City, places, table


def keyless(count=10, without=("ID",)):
    return [{k: v for k, v in row.items() if k not in without} for row in places(count)]


@pytest.mark.parametrize(
    ("without", "edit"),
    [
        (["ID"], {"INDIRIZZO": "Altrove", "STATO": "Off", "lon": "11.205"}),
        (["ID", "NOME"], {"INDIRIZZO": "Altrove", "STATO": "Off"}),
        (["ID", "NOME"], {"lon": "11.206"}),
        (["ID", "NOME"], {"STATO": "Off", "lon": "11.2012"}),
        (["ID", "NOME", "lon", "lat"], {"STATO": "Off"}),
        (["NOME", "lon", "lat"], {"INDIRIZZO": "Altrove"}),
    ],
    ids=["same name", "same spot", "same fields", "edited and nudged", "no position", "unsaid id"],
)
def test_an_edited_record_keeps_its_key(city, without, edit):
    rows = keyless(without=without)
    city.define()
    city.run(table(rows))
    city.run(table([*rows[1:], rows[0] | edit]))
    assert list(city.changes()) == ["modified"]


def test_a_new_record_does_not_take_a_removed_ones_key(city):
    rows = keyless(11)
    city.define()
    city.run(table(rows[:10]))
    city.run(table(rows[1:]))
    assert list(city.changes()) == ["added", "removed"]


def test_a_returning_record_gets_its_key_back_even_if_edited(city):
    rows = keyless()
    city.define()
    city.run(table(rows))
    city.run(table(rows[1:]))
    removed = city.changes()["removed"]
    city.run(table([rows[0] | {"STATO": "Off"}, *rows[1:]]))
    assert city.changes() == {"added": removed}


def test_twins_stay_two_records(city):
    rows = keyless(3)
    city.define()
    city.run(table([*rows, rows[0]]))
    both = city.graph()
    assert len(city.values("a")) == 4
    city.run(table(rows))
    assert len(city.changes()["removed"]) == 1
    city.run(table([rows[0], *rows]))
    assert city.graph() == both


def test_records_on_one_spot_keep_their_own_keys(city):
    rows = [{"SEZIONE": str(n), "ELETTORI": str(900 + n), "lon": 11, "lat": 46} for n in range(100)]
    city.define('name = "Seggio"\nnotes = ["SEZIONE"]')
    city.run(table(rows))
    before = city.values("skos:note")
    city.run(table([row | {"ELETTORI": str(2000 + n)} for n, row in enumerate(rows)]))
    assert city.values("skos:note") == before


def test_zero_zero_is_no_position_to_share(city):
    rows = [{"NOME": name, "lon": "0", "lat": "0"} for name in ("Alfa", "Beta")]
    city.define()
    city.run(table([*keyless(3), rows[0]]))
    city.run(table([*keyless(3), rows[1]]))
    assert list(city.changes()) == ["added", "removed"]


def test_two_installations_agree_on_first_keys(city, tmp_path):
    other = City(tmp_path / "other")
    for workspace, rows in ((city, keyless()), (other, keyless()[::-1])):
        workspace.define()
        workspace.run(table(rows))
    assert city.graph() == other.graph()


def test_a_composite_key_keeps_its_parts_apart(city):
    city.define('key = ["a", "b"]')
    city.run("a,b\nx_y,z\nx,y_z\n")
    assert len(city.values("a")) == 2


def test_exact_duplicates_and_missing_keys_are_reported_not_lost(city):
    rows = places(3)
    city.define('key = ["ID"]')
    city.run(table([*rows, rows[0], rows[1] | {"ID": ""}]))
    assert len(city.values("a")) == 4
    problems = {problem["what"]: problem["examples"] for problem in city.status()["problems"]}
    assert problems == {"records with no key": ["line 6"], "exact duplicates": ["line 5"]}


def test_a_returning_record_does_not_take_its_neighbours_key(city):
    bar, pharmacy = ({"NOME": name, "lon": "11.5", "lat": "43.5"} for name in ("Bar", "Farmacia"))
    city.define()
    city.run(table([*keyless(), bar, pharmacy]))
    city.run(table([*keyless(), pharmacy]))
    removed = city.changes()["removed"]
    city.run(table([*keyless(), bar | {"STATO": "Off"}]))
    assert city.changes()["added"] == removed


def test_common_values_do_not_make_two_records_one(city):
    rows = [row | {"TIPO": "A"} for row in keyless(11, without=("ID", "NOME", "lon", "lat"))]
    city.define()
    city.run(table(rows[:10]))
    city.run(table(rows[1:]))
    assert list(city.changes()) == ["added", "removed"]
