"""Reviews: every decision can be found, undone and applied."""

import pytest

from tests.city import BASE, places, table
from tests.console.visitor import Visitor, words
from tests.stories.links import town

REGISTER = "COD_TOP,EXT_NAME\nC1,VIA GINO CAPPONI\nC2,VIA GIULIO CAPPONI\nC3,VIALE DEI PLATANI\n"


@pytest.fixture
def visitor(city):
    city.write("streets.csv", REGISTER)
    for name in "ab":
        city.define('key = "ID"\nstreets = "streets.csv"', name)
        city.run(table([places(1)[0] | {"INDIRIZZO": "Via G. Capponi 3"}]), name)
    return Visitor(city)


def press(visitor, address, label):
    button = visitor.page(address).xpath(f"//button[contains(., '{label}')]")[0]
    form = next(button.iterancestors("form"))
    own = {button.get("name"): button.get("value")} if button.get("name") else {}
    return visitor.post(form.action, **dict(form.fields) | own)


def test_a_decision_counts_at_once_and_is_applied_to_every_process(city, visitor):
    press(visitor, "/streets", "VIA GINO CAPPONI")
    options = [words(option) for option in visitor.page("/streets").xpath("//option")]
    assert options == ["a (0 records)", "b (0 records)"]
    press(visitor, "/streets", "Apply now")
    visitor.await_runs()
    assert [city.values("sii:isIn", name) for name in "ab"] == [{"A1": f"{BASE}C1"}] * 2
    assert "Apply now" not in visitor.text("/streets")


def test_any_decision_is_listed_and_can_be_undone(visitor):
    press(visitor, "/streets", "None of these")
    assert "is not VIA GIULIO CAPPONI" in visitor.text("/streets/decided")
    for _ in "12":
        press(visitor, "/streets/decided", "Undo")
    assert "Nothing has been decided" in visitor.text("/streets/decided")
    assert "1 doubtful street" in visitor.text("/streets")


def test_a_street_that_is_no_candidate_is_found_in_the_register(city, visitor):
    [link] = visitor.page("/streets").xpath("//a[. = 'Search the register']/@href")
    assert len(visitor.page(f"{link}&q=platani").xpath("//li")) == 1
    press(visitor, f"{link}&q=platani", "It is this one")
    city.run(process="a")
    assert city.values("sii:isIn", "a") == {"A1": f"{BASE}C3"}


def test_a_doubtful_pair_is_shown_on_a_map_decided_applied_and_undone(city):
    shop = town.shops()[0]
    guide = [row | {"ID": str(number)} for number, row in enumerate(town.shops(), 1)]
    guide[0] |= {"NOME": "Forno Aurora Lounge", "lat": "43.7009"}
    town.run(city, "b", guide)
    town.run(city, "a", [shop], 'same_as = ["b"]')
    visitor, same = Visitor(city), "SELECT ?o { ?s owl:sameAs ?o }"
    assert "[43.7009, 11.201]" in visitor.page("/pairs").xpath("//article/@data-spots")[0]
    press(visitor, "/pairs", "The same place")
    press(visitor, "/pairs", "Apply now")
    visitor.await_runs()
    assert city.select(same) == [{"o": f"{BASE}b/1"}]
    assert "From a owl:sameAs Forno Aurora" in visitor.text("/processes/b/record?key=1")
    assert "To b owl:sameAs Forno Aurora" in visitor.text("/processes/a/record?key=S1")
    press(visitor, "/pairs/decided", "Undo")
    city.run(process="a")
    assert not city.select(same)
