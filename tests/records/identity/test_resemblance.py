"""The rules that say which old record a changed one is. All data is invented."""

import json
import random

import pytest

from siipipe import sql
from siipipe.records.identity.resemblance import compare_records
from siipipe.records.identity.roles import roles_of
from siipipe.records.rules import Rules
from siipipe.table import new_view, table_of_rows

COLUMNS = {"id": "VARCHAR", "is_removed": "BOOLEAN"} | dict.fromkeys(
    ("fields", "source_lon", "source_lat", "wkt"), "VARCHAR"
)


def matches(old: list[dict], new: list[dict]) -> dict[int, int]:
    """From the place of each new row to that of the old one."""

    def stored(rows):
        for number, row in enumerate(rows):
            fields = {label: text for label, text in row.items() if label not in ("lon", "lat")}
            yield number, False, json.dumps(fields), row.get("lon"), row.get("lat")

    with sql.connect() as con:
        before, after = (table_of_rows(con, COLUMNS, stored(rows)) for rows in (old, new))
        roles = roles_of(list(new[0]), Rules(), ())
        found = compare_records(after, before, new_view(con, f"FROM {after} LIMIT 0"), roles)
    return {int(one.id): int(other.id) for one, other in found.matches.items()}


def shops(count: int = 12) -> list[dict]:
    return [
        {
            "NOME": f"Bottega {number}",
            "INDIRIZZO": f"Via del Pruno {number}",
            "COMUNE": "Aosta",
            "TIPO": f"tipo {number % 3}",
            "TELEFONO": f"0165 7000{number}",
            "lon": 7.3123456 + number / 250,
            "lat": 45.7345678,
        }
        for number in range(count)
    ]


def only(rows: list[dict], labels: str) -> list[dict]:
    return [{label: row[label] for label in labels.split()} for row in rows]


SIRACUSA = {"INDIRIZZO": "Corso Gelone 9", "COMUNE": "Siracusa", "lon": 15.28, "lat": 37.07}
BANK = {"NOME": "Banca Etrusca", "TIPO": "banca", "TELEFONO": "0165 1"}


@pytest.mark.parametrize(
    ("labels", "edit"),
    [
        ("NOME INDIRIZZO COMUNE TIPO lon lat", SIRACUSA),
        ("NOME lon lat", SIRACUSA),
        ("NOME COMUNE", SIRACUSA),
        ("NOME INDIRIZZO COMUNE", {"COMUNE": "Siracusa"}),
        ("NOME TIPO lon lat", BANK),
        ("NOME INDIRIZZO COMUNE lon lat", BANK),
        ("NOME INDIRIZZO COMUNE TIPO TELEFONO", BANK),
        ("NOME INDIRIZZO TIPO TELEFONO lon lat", BANK | {"NOME": "Bottega Nuova"}),
        ("TIPO lon lat", {"lat": 45.7352}),
    ],
)
def test_another_thing_does_not_inherit(labels, edit):
    old = shops()
    assert 0 not in matches(only(old, labels), only([old[0] | edit, *old[1:]], labels))


@pytest.mark.parametrize(
    ("labels", "edit"),
    [
        ("NOME INDIRIZZO TELEFONO lon lat", {"NOME": "Da Mario"}),
        ("NOME lon lat", {"NOME": "Bottega 0 Nord"}),
        ("NOME TIPO", {"NOME": "Botega 0"}),
        ("NOME INDIRIZZO TIPO TELEFONO lon lat", {"TIPO": "banca", "TELEFONO": "0165 1"}),
        ("NOME INDIRIZZO lon lat", {"lon": 45.73, "lat": 7.31}),
        ("NOME INDIRIZZO COMUNE TELEFONO lon lat", SIRACUSA),
        ("NOME INDIRIZZO COMUNE lon lat", {"COMUNE": "Gran Paradiso"}),
        ("TIPO lon lat", {"lat": 45.7346}),
    ],
)
def test_an_edited_thing_is_still_itself(labels, edit):
    old = shops()
    assert matches(only(old, labels), only([old[0] | edit, *old[1:]], labels))[0] == 0


def renamed(row: dict, _: int) -> dict:
    return {label if label in ("lon", "lat") else f"{label}_2": text for label, text in row.items()}


@pytest.mark.parametrize("labels", ["NOME TIPO", "INDIRIZZO TIPO", "TIPO lon lat"])
@pytest.mark.parametrize(
    "reshape",
    [
        lambda row, _: row | {"ANNO": "2027", "FONTE": "Comune"},
        lambda row, _: {k: v for k, v in row.items() if k != "TIPO"},
        lambda row, _: {
            k: round(v, 3) if k in ("lon", "lat") else v.upper() for k, v in row.items()
        },
        lambda row, number: row | {"N": str(number + 2)},
        renamed,
    ],
    ids=["added", "dropped", "rounded and respelt", "renumbered", "renamed"],
)
def test_a_change_to_the_whole_file_changes_no_identity(labels, reshape):
    old = [row | {"N": str(number + 1)} for number, row in enumerate(only(shops(40), labels))]
    new = [reshape(row, number) for number, row in enumerate(old)]
    assert matches(old, new) == {number: number for number in range(40)}


def test_a_namesake_whose_address_ends_in_another_town_does_not_inherit():
    old = [
        row | {"INDIRIZZO": f"{row['INDIRIZZO']}, Aosta"} for row in only(shops(), "NOME INDIRIZZO")
    ]
    for town, expected in (("Aosta", 0), ("Siracusa", None)):
        new = [old[0] | {"INDIRIZZO": f"Corso Gelone 9, {town}"}, *old[1:]]
        assert matches(old, new).get(0) == expected


def test_a_new_socket_at_a_station_is_not_the_removed_one():
    old = [row | {"CODICE": f"FR*{n}"} for n, row in enumerate(only(shops(4) * 3, "TIPO lon lat"))]
    assert 0 not in matches(old, [old[0] | {"CODICE": "FR*99"}, *old[1:]])


def test_a_row_of_statistics_keeps_its_key_when_every_figure_is_revised():
    cells = [{"ZONA": zone, "ANNO": str(year)} for zone in "ABCDEF" for year in range(2020, 2027)]
    old, new = ([row | {"N": f"{n}.{d}"} for n, row in enumerate(cells)] for d in (1, 2))
    assert matches(old, new) == {number: number for number in range(42)}


def test_wide_records_with_no_value_of_their_own_are_found_after_an_edit():
    chance = random.Random(1)
    old = [{f"c{n}": chance.choice("abc") for n in range(200)} for _ in range(60)]
    new = [row | {f"c{number}": "d"} for number, row in enumerate(old)]
    assert matches(old, new) == {number: number for number in range(60)}


def test_a_very_long_name_may_be_edited():
    old = [{"NOME": "ab " * 10_000 + end} for end in ("fine", "altro")]
    assert matches(old, [{"NOME": old[0]["NOME"] + "e"}, old[1]]) == {0: 0, 1: 1}
