import pytest

from siipipe.records.identity.texts import is_respelt, plain


@pytest.mark.parametrize(
    ("one", "other"),
    [("020", "20"), ("62.0", "62"), ("3,50", "3.5"), ("CITTÀ,", "citta"), ("S.Anna", "S. Anna")],
)
def test_two_spellings_of_a_value_are_one(one, other):
    assert plain(one) == plain(other)


@pytest.mark.parametrize(
    ("one", "other"), [("1/2", "12"), ("-5", "5"), ("1.05", "1.5"), ("+", "-")]
)
def test_two_values_stay_two(one, other):
    assert plain(one) != plain(other)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Museo Navale", "Museo Navale Civico", True),
        ("Museo Navale", "Museo Navvale", True),
        ("Museo Navale", "Museo Nvaale", True),
        ("Ponte Vecchio", "Pontevecchio", True),
        ("Museo Navale", "Museo Navale 2027", True),
        ("Approach 1", "Approach 2", False),
        ("Scuola A", "Scuola B", False),
        ("Farmacia Comunale Rossi", "Farmacia Comunale Verdi", False),
    ],
)
def test_a_respelling_is_told_from_another_name(one, other, expected):
    assert is_respelt(plain(one), plain(other)) == expected
