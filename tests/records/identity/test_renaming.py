"""A download, or a setting, that would change what an IRI names waits for `approve`."""

import csv
import io
import random

import pytest

from tests.city import places, table
from tests.shared_files import SHARED, needs_shared

KEY = 'key = ["ID"]'
NAME = "v:organization-name"


def without(rows: list[dict], *labels: str) -> list[dict]:
    return [{label: text for label, text in row.items() if label not in labels} for row in rows]


def with_ids(rows: list[dict], ids) -> list[dict]:
    return [row | {"ID": str(id)} for row, id in zip(rows, ids, strict=False)]


def held_back(city, rows: list[dict] | None = None) -> str:
    graph = city.graph()
    if rows:
        city.write("source.csv", table(rows))
    message = city.fails("run", "p")
    assert "siipipe approve p" in message
    assert city.graph() == graph
    return message


@pytest.mark.parametrize("lacking", [(), ("lon", "lat"), ("NOME",), ("NOME", "INDIRIZZO")])
def test_two_records_that_trade_keys_are_held_back(city, lacking):
    rows = without(places(50), *lacking)
    city.define(KEY)
    city.run(table(rows))
    message = held_back(city, [*with_ids(rows, ["A2", "A1"]), *rows[2:]])
    assert "2 records would trade IRIs" in message


def test_a_renumbering_is_held_back_among_live_figures(city):
    def published(rows, seed):
        chance = random.Random(seed)
        rows = [row | {f"N{n}": str(chance.randrange(30)) for n in range(4)} for row in rows]
        return with_ids(rows, range(1, 99))

    rows = without(places(50), "NOME", "lon", "lat")
    city.define(KEY)
    city.run(table(published(rows, 1)))
    city.run(table(published(rows, 2)))
    assert "2 records would trade" in held_back(city, published([*rows[:47], *rows[48:]], 3))


def test_renumbered_statistics_are_held_back(city):
    rows = [{"SESSO": sex, "ANNO": str(year)} for year in range(2010, 2027) for sex in "MF"]
    city.define(KEY)
    city.run(table(with_ids(rows, range(1, 99))))
    assert "33 records would trade" in held_back(city, with_ids(rows[1:], range(1, 99)))


def test_sockets_of_one_station_may_trade_their_statuses(city):
    stations = without(places(10), "ID", "STATO")
    rows = with_ids([row for row in stations for _ in "ab"], [f"S{n}" for n in range(20)])
    city.define(KEY)
    for states in (["On", "Off"], ["Off", "On"]):
        city.run(table([row | {"STATO": on} for row, on in zip(rows, states * 10, strict=True)]))
    assert len(city.changes()["modified"]) == 20


@pytest.mark.parametrize("after_a_pause", [False, True])
def test_a_key_that_is_given_to_another_thing_is_held_back(city, after_a_pause):
    rows = places(10)
    city.define(KEY)
    city.run(table(rows))
    if after_a_pause:
        city.run(table(rows[1:]))
    bank = {"NOME": "Banca Etrusca", "INDIRIZZO": "Corso Gelone 9", "lon": "15.28", "lat": "37.07"}
    message = held_back(city, [rows[0] | bank, *rows[1:]])
    assert "1 IRI would pass to another thing, such as A1" in message


def test_a_respelt_key_waits_for_approve(city):
    rows = with_ids(places(60), [f"{number:03}" for number in range(92, 999)])
    city.define(KEY)
    city.run(table(rows))
    message = held_back(city, with_ids(rows, range(92, 999)))
    assert "8 records would get a new IRI: what was 092 would be 92" in message
    city.ok("approve", "p")
    city.run()
    assert city.values(NAME)["92"] == "Posto 1"
    assert "8 records would get a new IRI: what was 92 would be 092" in held_back(city, rows)


def test_a_new_key_waits_for_approve_again_after_a_rollback(city):
    city.define(KEY)
    city.run(table(places(6)))
    city.define('key = ["NOME"]')
    held_back(city)
    city.ok("approve", "p")
    city.ok("rollback", "p", "1")
    assert "6 records would get a new IRI" in held_back(city)


def test_a_record_that_gets_another_code_waits_for_approve(city):
    rows = places(20)
    city.define(KEY)
    city.run(table(rows))
    assert "1 record would get a new IRI" in held_back(city, [rows[0] | {"ID": "Z"}, *rows[1:]])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (KEY, 'key = ["ID", "NOME"]'),
        ("", KEY),
        (KEY, f'{KEY}\niri = "posto_{{ID}}"'),
        ('iri = "posto_{ID}"', 'iri = "luogo_{ID}"'),
        (KEY, f'{KEY}\nmodel = "mine.ttl"'),
        (KEY, f"{KEY}\n[fields]\nID = \"lower(ID) || '-1'\""),
    ],
)
def test_a_setting_that_renames_says_how_many_and_waits_for_approve(city, before, after):
    model = (city.root / "models/serviceX.ttl").read_text("utf-8")
    city.write("mine.ttl", model.replace("X/{FinalKey}", "places/{FinalKey}"))
    city.define(before)
    city.run(table(places(30)))
    city.define(after)
    assert "30 records would get a new IRI" in held_back(city)
    city.ok("approve", "p")
    city.run()
    assert len(city.values(NAME)) == 30
    assert "unchanged" in city.run().out


def test_a_new_base_iri_waits_for_approve(city):
    city.define()
    city.run(table(places(3)))
    city.configure(base_iri="https://example.org/")
    assert "3 records would get a new IRI" in city.fails("run", "p")


def test_settings_that_rename_nothing_are_not_held_back(city):
    city.define(KEY)
    city.run(table(places(5)))
    keys = city.values(NAME)
    for settings in (f'{KEY}\niri = "p/{{ID}}"', f'{KEY}\nwhere = "true"', ""):
        city.define(settings)
        city.run()
        assert city.values(NAME) == keys


def test_an_edit_to_the_field_of_an_iri_is_held_back(city):
    rows = places(10)
    city.define('iri = "posto_{ID}"')
    city.run(table(rows))
    assert "2 records would" in held_back(city, [*with_ids(rows, ["A2", "A1"]), *rows[2:]])


@needs_shared
@pytest.mark.parametrize("key", ["", "declared"])
@pytest.mark.parametrize(
    ("first", "second", "label"),
    [
        ("velib-disponibilite-en-temps-reel", "velib-later-edition", "Identifiant station"),
        (
            "belib-points-de-recharge-pour-vehicules-electriques-donnees-statiques",
            "belib-statiques-other-edition",
            "ID PDC local",
        ),
    ],
)
def test_real_versions_from_paris_are_not_held_back_over_iris(city, first, second, label, key):
    def ids_by_key():
        rows = csv.DictReader(io.StringIO(city.ok("export", "p", "--format", "csv").out))
        return {row["key"]: row[label] for row in rows}

    city.define(key and f'key = ["{label}"]')
    city.run((SHARED / f"cities/paris/{first}.csv").read_bytes())
    before = ids_by_key()
    city.run((SHARED / f"cities/paris/{second}.csv").read_bytes())
    after = ids_by_key()
    survivors = set(before.values()) & set(after.values())
    kept = [id for key, id in after.items() if before.get(key) == id]
    assert len(kept) >= 0.999 * len(survivors) > 1000
