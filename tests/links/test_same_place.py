import random

import pytest

from siipipe.links.same_place.match import match_places
from tests.links.tables import place, places, rows


def match(con, left, right):
    found = rows(match_places(places(con, *left), places(con, *right)))
    return {(key, target): (status, reason) for key, target, status, reason in found}


def sure(con, left, right):
    return {pair for pair, (status, _) in match(con, left, right).items() if status == "matched"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Caffè dell'Università", "CAFFE DELL’UNIVERSITA"),
        ("The Bowler's Rest", "Bowlers Rest"),
        ("Farmacia Garibaldi S.r.l.", "Farmacia Garibaldi"),
        ("Pizza Express", "PizzaExpress"),
        ("Apotheke Müllerstraße", "Apotheke Mullerstrasse"),
        ("金沢市立図書館", "金沢市立図書館"),
    ],
)
def test_one_place_spelt_in_two_ways(con, one, other):
    assert sure(con, [place("a", one)], [place("b", other, 20)]) == {("a", "b")}


@pytest.mark.parametrize(
    ("one", "other", "metres"),
    [
        ("Ace Hotel", "Rossi Bakery", 3),
        ("Terminal Gate 2", "Terminal Gate 3", 10),
        ("Starbucks", "Starbucks", 900),
        ("Rossi Bakery", None, 15),
    ],
)
def test_two_places(con, one, other, metres):
    assert not sure(con, [place("a", one)], [place("b", other, metres)])


@pytest.mark.parametrize("apart", [60, 100, 300])
def test_two_branches_of_a_chain_are_not_one_place(con, apart):
    left = [place("a1", "Starbucks"), place("a2", "Starbucks", apart)]
    right = [place("b1", "Starbucks", 5), place("b2", "Starbucks", apart - 4)]
    assert sure(con, left, right) == {("a1", "b1"), ("a2", "b2")}
    assert sure(con, left, right[:1]) == {("a1", "b1")}


def test_branches_with_other_addresses_are_not_one_place(con):
    left = [place("a", "Subway", address="3 Market Street")]
    assert not sure(con, left, [place("b", "Subway", 50, address="401 Wood St")])


def test_a_doubtful_pair_has_reasons(con):
    left = [place("a", "Ace Hotel", address="Via Roma 1")]
    found = match(con, left, [place("b", "Ace Hotel Gym", 90, address="Via Roma, 9")])
    reason = "one name is part of the other; other house number; 90 m apart"
    assert found == {("a", "b"): ("review", reason)}


def test_places_without_names_match_only_when_alone_in_one_spot(con):
    left = [place("a1"), place("a2", east=500), place("a3", east=508)]
    assert sure(con, left, [place("b1", east=4), place("b2", east=504)]) == {("a1", "b1")}


@pytest.mark.parametrize("count", [5, 40, 200])
def test_one_name_on_every_record_leaves_the_position_to_decide(con, count):
    left = [place(f"a{n}", "Farmacia", 150 * n) for n in range(count)]
    right = [place(f"b{n}", "Farmacia", 150 * n + 6) for n in range(1, count + 1)]
    assert sure(con, left, right) == {(f"a{n}", f"b{n}") for n in range(1, count)}


def test_without_a_position_it_takes_the_name_and_the_address(con):
    left = [place("a1", "Rossi Bakery", None, address="Via Roma 7"), place("a2", "Zanzibar", None)]
    right = [place("b1", "Rossi Bakery", address="7, via Roma"), place("b2", "Zanzibar")]
    statuses = {pair: status for pair, (status, _) in match(con, left, right).items()}
    assert statuses == {("a1", "b1"): "matched", ("a2", "b2"): "review"}


NAMES = [
    "Aurora",
    "Bellini",
    "Castello",
    "Duomo",
    "Europa",
    "Fontana",
    "Giglio",
    "Lanterna",
    "Mercato",
    "Navigli",
]


def test_a_shared_code_links_a_renamed_place_and_parts_two_namesakes(con):
    left = [place(f"a{n}", name, 900 * n, code=f"MI{n}") for n, name in enumerate(NAMES)]
    right = [place(f"b{n}", name, 900 * n, ref=f"MI{n}") for n, name in enumerate(NAMES)]
    right[0], right[1] = place("b0", "Zeta", 70, ref="MI0"), place("b1", NAMES[1], 900, ref="X9")
    found = match(con, left, right)
    assert found["a0", "b0"] == ("matched", "same code; 70 m apart")
    assert found["a1", "b1"] == ("review", "same name; 0 m apart; their codes differ")


@pytest.mark.parametrize("label", ["id", "postcode"])
def test_row_numbers_and_postcodes_are_no_codes(con, label):
    def side(key, names):
        value = {"id": "{}", "postcode": "2010{}"}[label]
        return [
            place(f"{key}{n}", one, 30 * n, **{label: value.format(n)})
            for n, one in enumerate(names)
        ]

    assert not sure(con, side("a", NAMES[:5]), side("b", NAMES[5:]))


def test_a_crowd_in_one_spot_is_not_compared_pair_by_pair(con):
    crowd = [place(str(n), "Platanus") for n in range(3000)]
    assert match(con, crowd, crowd) == {}


def test_an_empty_side(con):
    assert match(con, [], [place("b", "Duomo")]) == {}


def test_neither_memory_nor_the_order_of_the_sides_changes_the_result(con, tmp_path):
    dice = random.Random(1)

    def any_place(key):
        name = " ".join(dice.sample(NAMES, dice.choice([0, 1, 1, 2])))
        east = dice.choice([None, 0, *[dice.uniform(0, 3000)] * 6])
        return place(key, name, east, address=f"Via Roma {dice.randrange(30)}")

    sides = [{str(n): any_place(str(n)) for n in range(170)} for _ in range(2)]
    for turn in range(8):
        for side in sides:
            for key in map(str, dice.sample(range(200), dice.choice([0, 3, 12]))):
                side[key] = any_place(key)
            del side[dice.choice(list(side))]
        if turn == 5:
            next((tmp_path / "memory").iterdir()).write_bytes(b"damaged")
        left, right = (places(con, *side.values()) for side in sides)
        first = rows(match_places(left, right))
        assert len(first) > 20
        assert rows(match_places(left, right, tmp_path / "memory")) == first
    swapped = rows(match_places(right, left))
    assert {row[:3] for row in first} == {(b, a, status) for a, b, status, _ in swapped}
