from siipipe.streets.decisions import Decisions
from siipipe.streets.register import RegisterRow
from tests.streets.helpers import Record, codes, link

REGISTER = [
    RegisterRow("G", "VIA GINO CAPPONI", None, "1", 11.20, 43.70),
    RegisterRow("G", "VIA GINO CAPPONI", None, "1/R", 11.201, 43.70),
    RegisterRow("G", "VIA GINO CAPPONI", None, "40", 11.202, 43.70),
    RegisterRow("P", "VIA PIER CAPPONI", None, "1", 11.25, 43.70),
    RegisterRow("R", "VIA ROMA", None, None, 11.21, 43.71),
]


def test_position_breaks_a_tie():
    records = [Record("Via Capponi 1", None, lon, 43.70) for lon in (11.20, 11.25, 11.225)]
    assert codes(link(REGISTER, records)) == ["G", "P", None]


def test_house_number_breaks_a_tie():
    links = link(REGISTER, ["Via Capponi 40", "Via Capponi 1", "Via Capponi 7", "Via Capponi"])
    assert codes(links) == ["G", None, None, None]


def test_street_with_no_listed_numbers_is_not_ruled_out():
    register = [*REGISTER, RegisterRow("N", "VIA NERI CAPPONI", None, None, None, None)]
    assert codes(link(register, ["Via Capponi 40"])) == [None]


def test_far_street_is_refused():
    records = [Record("Via Gino Capponi", None, 11.20, lat) for lat in (43.73, 44.5)]
    doubtful, elsewhere = link(REGISTER, records)
    assert (doubtful.status, doubtful.reason) == ("review", "the street is 3.3 km from the record")
    assert (elsewhere.status, elsewhere.code) == ("no_match", None)


def test_decision_settles_a_far_street_but_not_another_town():
    records = [Record("Via Gino Capponi", None, 11.20, lat) for lat in (43.73, 44.5)]
    decisions = Decisions(accepted={"VIA GINO CAPPONI": ["G"]})
    assert codes(link(REGISTER, records, decisions=decisions)) == ["G", None]


def test_record_without_a_position_is_placed():
    addresses = [f"Via G. Capponi {number}" for number in ("1", "1 r", "40/B", "7", "")]
    links = link(REGISTER, [*addresses, "Via Roma 9", Record("Via Roma", None, 11.211, 43.71)])
    assert [each.lon for each in links] == [11.20, 11.201, 11.202, None, None, 11.21, None]
