import pytest

from siipipe.errors import SiipipeError
from siipipe.streets.decisions import Decisions, read_decisions, record_decision
from tests.streets.helpers import Record, codes, link, streets

GINO, PIER = "VIA GINO CAPPONI", "VIA PIER CAPPONI"
REGISTER = streets(GINO, PIER)


def test_missing_file_has_no_decisions(tmp_path):
    assert read_decisions(tmp_path / "none.toml") == Decisions()


def test_recording_replaces_one_street_and_keeps_comments(tmp_path):
    path = tmp_path / "streets.toml"
    path.write_text('# asked the office\n[accepted]\n"via capponi" = 7\n"Via Città" = "9"\n')
    record_decision(path, "VIA CAPPONI", ["8"], ["7"])
    assert read_decisions(path) == Decisions(
        {"VIA CAPPONI": ["8"], "VIA CITTA": ["9"]}, {"VIA CAPPONI": ["7"]}
    )
    assert "# asked the office" in path.read_text()


@pytest.mark.parametrize("text", ["[acepted]", "[accepted]\nVIA = true", "VIA ROMA = 1", "\xe0"])
def test_bad_file_is_named(tmp_path, text):
    path = tmp_path / "streets.toml"
    path.write_text(text, encoding="latin-1")
    with pytest.raises(SiipipeError, match=r"streets\.toml"):
        read_decisions(path)


def test_accepted_street_links_in_its_own_town_only():
    records = ["Via Capponi 1", "via capponi, 2", Record("Via Capponi", "Prato")]
    decisions = Decisions(accepted={"VIA CAPPONI": [PIER]})
    assert codes(link(REGISTER, records, "Firenze", decisions)) == [PIER, PIER, None]


def test_refusing_one_candidate_does_not_accept_the_other():
    [found] = link(REGISTER, ["Via Capponi"], decisions=Decisions(refused={"VIA CAPPONI": [GINO]}))
    assert (found.status, [each["code"] for each in found.candidates]) == ("review", [PIER])


def test_refusal_undoes_a_sure_match():
    [found] = link(streets(GINO), [GINO], decisions=Decisions(refused={GINO: [GINO]}))
    assert (found.status, found.code) == ("no_match", None)


def test_accepted_street_that_left_the_register_returns_to_review():
    decisions = Decisions(accepted={"VIA CAPPONI": [PIER]})
    assert link(streets(GINO), ["Via Capponi"], decisions=decisions)[0].status == "review"
