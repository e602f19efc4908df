import random

import pytest

from tests.streets.helpers import Record, link, streets

SPLITS = [
    ("Via Roma 7R", "VIA ROMA", "7R"),
    ("Via Roma, 1/E R", "VIA ROMA", "1/E R"),
    ("via roma n.3/3", "VIA ROMA", "3/3"),
    ("Via  Roma n° 5 bis", "VIA ROMA", "5 BIS"),
    ("Via Roma, s.n.c.", "VIA ROMA", "SNC"),
    ("Via Roma 1 e 3", "VIA ROMA", "1"),
    ("Via Roma 50129 Firenze", "VIA ROMA", None),
    ("Via Roma (pressi civico 4 - sede Q.3)", "VIA ROMA", "4"),
    ("Via Roma,dal 25R al 29R", "VIA ROMA", "25R"),
    ("Via Roma angolo Via Verdi 3", "VIA ROMA", None),
    ("Via Roma all'incrocio con Via Verdi", "VIA ROMA", None),
    ("Via Roma/Via Verdi", "VIA ROMA", None),
    ("Via Roma lato nord", "VIA ROMA", None),
    ("Via Roma km 3", "VIA ROMA", None),
    ("Ospedale, Via Roma 3", "VIA ROMA", "3"),
    ("Via dell'Angolo 2", "VIA DELL'ANGOLO", "2"),
    ("Via Civitali 2", "VIA CIVITALI", "2"),
    ("Via Benedetto Dei 5", "VIA BENEDETTO DEI", "5"),
    ("Via 20 Settembre 5", "VIA 20 SETTEMBRE", "5"),
    ("Via 4 Fontane 5", "VIA 4 FONTANE", "5"),
    ("Via 2 Agosto 1980, 5", "VIA 2 AGOSTO 1980", "5"),
    ("Via Ragazzi del '99 3", "VIA RAGAZZI DEL '99", "3"),
    ("Strada Statale 35, 8", "STRADA STATALE 35", "8"),
    ("5", None, "5"),
]


@pytest.mark.parametrize(("address", "street", "number"), SPLITS)
def test_address_is_split_without_a_register(address, street, number):
    [found] = link(None, [address])
    assert (found.street, found.house_number, found.status) == (street, number, None)


def test_record_without_an_address_has_no_row():
    assert len(link(streets("VIA ROMA"), [Record(None), "Via Roma"])) == 1
    assert link(streets("VIA ROMA"), []) == []


def test_any_text_gets_a_verdict():
    rng = random.Random(0)
    pieces = [*"',.()-/^°\n\"\\ 1éß中", "VIA ", "S.", "DEL ", "ROMA", "X", "ANG", "SNC", "A", "II"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(3000)]
    register = streets("VIA ROMA", "VIA", "-", "PIAZZA S. A. II", *texts[:200])
    links = link(register, [Record(text, "Roma") for text in [*texts, "Via a " * 50_000]], "Roma")
    assert len(links) == 3001
    assert all((each.status == "matched") == (each.code is not None) for each in links)
