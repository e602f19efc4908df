import pytest

from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import town_label
from tests.streets.helpers import PLACES, Record, codes, link, streets

NAMES = [f"VIA {place}" for place in sorted(PLACES)]
HOME, UNKNOWN = NAMES[:60], NAMES[60:]


@pytest.mark.parametrize(
    "town", ["FIRENZE", "Firenze (FI)", "Comune di Firenze", "50100 Firenze FI"]
)
def test_only_the_stated_town_links(town):
    records = [Record("Via Roma 1", town), Record("Via Roma 1", "Prato")]
    home, other = link(streets("VIA ROMA"), records, "Firenze")
    assert (home.code, other.code, other.reason) == ("VIA ROMA", None, "in another town")


def test_town_written_in_the_address_counts():
    records = ["Via Roma 1, 50018 Scandicci", "Via Roma 1 - Signa (FI)", "Via Roma, 50129 Firenze"]
    assert codes(link(streets("VIA ROMA"), records, "Firenze")) == [None, None, "VIA ROMA"]


def test_register_file_may_name_its_town():
    records = [Record("Via Roma", "Reggio nell'Emilia"), Record("Via Roma", "Parma")]
    links = link(streets("VIA ROMA"), records, register_name="vie_reggio_emilia_2024")
    assert codes(links) == ["VIA ROMA", None]


def test_one_shared_name_does_not_show_the_town():
    [found] = link(streets(*HOME), [Record(HOME[0], "Bomba")])
    assert found.code is None
    assert "city" in found.reason


@pytest.mark.parametrize("register_town", [None, "D612"])
def test_unnamed_register_goes_to_the_town_that_knows_its_streets(register_town):
    records = [Record(name, "Firenze") for name in HOME[:20]] + [Record(HOME[0], "Prato")]
    links = link(streets(*HOME, town=register_town), records)
    assert [each.name for each in links] == [*HOME[:20], None]


def test_registers_own_town_outranks_the_default_city():
    records = [Record("Via Roma", "Firenze"), Record("Via Roma", "Pisa"), "Via Roma"]
    links = link(streets("VIA ROMA", town="Pisa"), records, "Firenze")
    assert codes(links) == [None, "Pisa VIA ROMA", "Pisa VIA ROMA"]


def test_register_of_several_towns():
    register = streets("VIA ROMA", town="Pisa") + streets("VIA ROMA", "VIA PO", town="Lucca")
    records = [Record("Via Roma", "Pisa"), Record("Via Po", "Pisa"), "Via Roma", "Via Po"]
    assert codes(link(register, records)) == ["Pisa VIA ROMA", None, None, "Lucca VIA PO"]
    assert codes(link(register, ["Via Roma"], "Lucca")) == ["Lucca VIA ROMA"]


def test_town_codes_are_told_apart_by_their_streets():
    register = streets(*HOME, town="D612") + streets(HOME[0], *UNKNOWN, town="G999")
    links = link(register, HOME[:20], "Firenze")
    assert codes(links) == [f"D612 {name}" for name in HOME[:20]]


def test_file_from_elsewhere_links_nothing_even_by_decision():
    decisions = Decisions(accepted={"VIA IGNOTA": [HOME[1]]})
    links = link(streets(*HOME), [*HOME[:5], *UNKNOWN, "Via Ignota"], "Firenze", decisions)
    assert {(each.code, each.reason) for each in links} == {(None, "evidently in another town")}


def test_small_register_is_not_taken_for_another_town():
    assert codes(link(streets(*HOME[:3]), NAMES))[:3] == HOME[:3]


def test_record_far_from_the_rest_is_elsewhere():
    records = [Record(name, None, 11.25 + n / 1000, 43.77) for n, name in enumerate(HOME)]
    links = link(streets(*HOME), [*records, Record(HOME[0], None, 11.10, 43.88)])
    assert codes(links) == [*HOME, None]


def test_blank_town_in_a_file_about_other_towns_is_not_home():
    records = [*(Record(name, "Prato") for name in HOME), HOME[0]]
    assert set(codes(link(streets(*HOME), records, "Firenze"))) == {None}


def test_last_words_are_towns_where_most_are_the_registers():
    towns = ["Via Roma 1 - Firenze", "Via Roma 2, Firenze", "Via Roma 3 - Bagno a Ripoli"]
    assert codes(link(streets("VIA ROMA"), towns, "Firenze")) == ["VIA ROMA", "VIA ROMA", None]
    assert codes(link(streets("VIA ROMA"), ["Via Roma 1 - piano terra"], "Firenze")) == ["VIA ROMA"]


def test_a_places_name_is_not_its_town():
    assert town_label(["DENOMINAZI", "VIA"]) is None
    assert town_label(["DENOMINAZI", "Città"]) == "Città"


def test_a_bare_name_after_the_number_may_be_another_town():
    records = ["Via Roma 1, Scandicci", "Via Roma 2 (Impruneta)", "Via Roma 3 - Campi Bisenzio"]
    records += ["Via Roma 4", "Via Roma 5, Firenze", "Via Roma 6 (piano terra)"]
    assert codes(link(streets("VIA ROMA"), records, "Firenze")) == [None] * 3 + ["VIA ROMA"] * 3
