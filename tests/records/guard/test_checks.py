"""Each rule of the guard, on records alone: what it objects to, and what it lets pass."""

import json

import pytest
from msgspec.structs import replace

from siipipe import sql
from siipipe.records.changes import compare
from siipipe.records.guard.case import Case
from siipipe.records.guard.erosion import next_level
from siipipe.records.guard.outline import Outline, count_traits
from siipipe.records.guard.verdict import objections
from siipipe.records.meaning.defaults import choose_defaults
from siipipe.records.rules import Rules
from siipipe.records.stored import VALUE_COLUMNS
from siipipe.table import table_of_rows

COLUMNS = ("key", *VALUE_COLUMNS)
TREES = [
    *("Acero", "Betulla", "Cedro", "Faggio", "Gelso", "Larice"),
    *("Melo", "Noce", "Olmo", "Pino", "Quercia", "Rovere"),
]
SQUARE = "POLYGON ((11 43, 12 43, 12 44, 11 43))"


@pytest.fixture(scope="module")
def con():
    with sql.connect() as connection:
        yield connection


def shop(number):
    """Capitals are fields, and the rest are the stored columns."""
    tree = TREES[number]
    record = {"key": tree, "name": f"Bar {tree}", "fullAddress": f"Via {tree} 1", "wkt": SQUARE}
    record |= {"source_lon": f"11.{number:02}", "source_lat": "43.7", "lon": "11"}
    return record | {"NOTE": f"caffè {tree}", "FREE": str(number), "STATE": "open"}


def stored(con, records):
    fields = [{k: v for k, v in one.items() if k.isupper() and v} for one in records]
    rows = [one | {"fields": json.dumps(own)} for one, own in zip(records, fields, strict=True)]
    table = table_of_rows(
        con,
        dict.fromkeys(COLUMNS, "VARCHAR"),
        ([row.get(name) for name in COLUMNS] for row in rows),
    )
    filled = {label: sum(label in one for one in fields) for label in ("NOTE", "FREE", "STATE")}
    return table, Outline(len(records), filled, list(filled), traits=count_traits(table))


def verdict(con, edit, count=12, old=lambda _: {}, **options) -> str:
    """`edit` gives new values for each of the first `count` of 12 records."""
    records = [shop(number) | old(shop(number)) for number in range(12)]
    edited = [one | edit(one) for one in records[:count]] + records[count:]
    (before, was), (after, now) = stored(con, records), stored(con, edited)
    changes = compare(before, after)
    case = Case(changes=changes, outcome=changes, before=was, after=now, level=was, max_removed=0.2)
    return "; ".join(objections(replace(case, **options)))


def recoded(read_as):
    return lambda one: {"NOTE": one["NOTE"].encode().decode(read_as, "replace")}


HELD = {
    "names are hashed": (lambda one: {"name": one["name"][::-1]}, 7, "another name"),
    "names are cut": (lambda one: {"name": one["name"][:5]}, 12, "another name"),
    "house numbers go": (lambda one: {"fullAddress": one["fullAddress"][:-2]}, 12, "another addr"),
    "some names go": (lambda _: {"name": None}, 3, "lose their name"),
    "areas become lines": (lambda _: {"wkt": "LINESTRING (1 2, 3 4)"}, 12, "lose their area"),
    "most of a field goes": (lambda _: {"FREE": None}, 7, "lost the field FREE"),
    "a number is NaN": (lambda _: {"FREE": "NaN"}, 7, "FREE would become `NaN`"),
    "a text is one word": (lambda _: {"NOTE": "riservato"}, 12, "would become `riservato`"),
    "read as Latin-1": (recoded("cp1252"), 12, "garbled"),
    "read as Cyrillic": (recoded("cp1251"), 12, "garbled"),
    "read as ASCII": (recoded("ascii"), 12, "garbled"),
    "accents become ?": (lambda one: {"NOTE": one["NOTE"].replace("è", "?")}, 12, "garbled"),
    "accents drop out": (lambda one: {"NOTE": one["NOTE"].replace("è", "")}, 12, "garbled"),
    "another datum": (lambda _: {"source_lat": "43.7009"}, 12, "move over 75 m"),
}
PASSED = {
    "two names go": (lambda _: {"name": None}, 2),
    "half are renamed": (lambda one: {"name": one["name"][::-1]}, 6),
    "capitals": (lambda one: {label: one[label].upper() for label in ("name", "NOTE")}, 12),
    "plain letters": (lambda one: {"NOTE": one["NOTE"].replace("è", "e'")}, 12),
    "addresses gain a town": (lambda one: {"fullAddress": one["fullAddress"] + ", Prato"}, 12),
    "nothing is free": (lambda _: {"FREE": "0"}, 12),
    "all are closed": (lambda _: {"STATE": "closed"}, 12),
    "a figure in the name": (lambda one: {"name": f"{one['name']} ({one['FREE']})"}, 12),
    "positions are rounded": (lambda _: {"source_lat": "43.7004"}, 12),
}


@pytest.mark.parametrize("accident", HELD)
def test_it_objects(con, accident):
    edit, count, objection = HELD[accident]
    assert objection in verdict(con, edit, count)


@pytest.mark.parametrize("news", PASSED)
def test_it_lets_pass(con, news):
    assert verdict(con, *PASSED[news]) == ""


def test_garbled_text_may_be_mended(con):
    assert not verdict(con, lambda one: {"NOTE": f"caffè {one['key']}"}, old=recoded("cp1252"))


def test_max_removed_loosens_every_share(con):
    assert not verdict(con, lambda _: {"name": None, "wkt": None}, max_removed=1)


def test_the_level_keeps_growth_that_lasts_and_not_a_spike():
    def level_after(*counts):
        level, *later = outlines = [Outline(count, {}, []) for count in counts]
        for before, after in zip(outlines, later, strict=False):
            level = next_level(level, before, after)
        return level.records

    assert level_after(100, 90, 85) == 100
    assert level_after(100, 120, 100) == 100
    assert level_after(100, 120, 125, 110) == 120


@pytest.mark.parametrize(
    ("filled", "earlier", "usable"),
    [
        ({"INDIRIZZO": 30, "VIA": 50}, [], ["INDIRIZZO", "VIA"]),
        ({"INDIRIZZO": 50, "VIA": 50}, ["VIA"], ["VIA"]),
        ({"INDIRIZZO": 50, "VIA": 1}, ["VIA"], ["INDIRIZZO", "VIA"]),
        ({"INDIRIZZO": 1, "VIA": 50}, ["INDIRIZZO", "VIA"], ["VIA"]),
        ({"DENOMINAZIONE": 1, "NOME": 50}, [], ["DENOMINAZIONE", "NOME"]),
        ({"DENOMINAZIONE": 50, "NOME": 50}, ["NOME"], ["NOME"]),
    ],
)
def test_which_fields_a_default_may_take(filled, earlier, usable):
    assert choose_defaults(filled, earlier, Rules(), ()).usable == usable
