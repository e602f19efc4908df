import csv
import io
import random
from collections import Counter

import pytest
from typer.testing import CliRunner

from siipipe.cli.streets import app
from tests.shared_files import CORPUS, needs_shared
from tests.streets.helpers import Record, codes, link, read_register

pytestmark = needs_shared
STREETS = CORPUS / "streets"
FLORENCE = STREETS / "firenze_register.csv"
SCHOOLS = STREETS / "bologna_scuole_2012.csv"
MUSEUMS = CORPUS / "tabular" / "mibact_luoghi_cultura_2014.csv"


def match(*arguments) -> list[dict[str, str]]:
    result = CliRunner().invoke(app, ["match", *map(str, arguments)], catch_exceptions=False)
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def register():
    return read_register(FLORENCE)


@pytest.fixture(scope="module")
def labelled():
    with (STREETS / "firenze_addresses.csv").open(encoding="utf-8") as file:
        return [
            (
                Record(row["address"], None, float(row["lon"]), float(row["lat"])),
                row["expected_code"],
            )
            for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize(("share", "seed"), [(1, 0), (0.9, 1), (0.9, 2), (0.9, 3)])
def test_florence_precision_and_recall(register, labelled, share, seed):
    kept = random.Random(seed).sample(register, int(len(register) * share))
    present = {row.code for row in kept}
    found = codes(link(kept, [record for record, _ in labelled]))
    right = sum(code == label for code, (_, label) in zip(found, labelled, strict=True))
    assert right / sum(code is not None for code in found) >= 0.995
    assert right / sum(label in present for _, label in labelled) >= 0.97


def test_order_of_rows_does_not_matter(register, labelled):
    records = [record for record, _ in labelled]
    assert link(register[::-1], records[::-1])[::-1] == link(register, records)


def test_chargers_link_and_none_wrongly(labelled):
    labels = {record.address: label for record, label in labelled}
    rows = match(FLORENCE, CORPUS / "florence" / "colonninericarica_2012.kml")
    linked = [row for row in rows if row["street_code"]]
    assert len(rows) == 113
    assert len(linked) >= 95
    assert [row for row in linked if row["street_code"] != labels[row["INDIRIZZO"]]] == []


def test_bologna_schools_link_in_bologna():
    rows = match(STREETS / "bologna_stradario_2012.csv", SCHOOLS)
    assert Counter(row["status"] for row in rows) == {"matched": 382, "review": 11, "no_match": 5}
    assert {row["Comune"] for row in rows if row["street_code"]} == {"BOLOGNA"}


def test_bologna_house_numbers_settle_ties_and_place_schools():
    rows = match(STREETS / "bologna_civici_2012.shp.zip", SCHOOLS)
    assert sum(bool(row["street_code"]) for row in rows) == 387
    assert sum(11.2 < float(row["derived_lon"] or 0) < 11.45 for row in rows) == 381


def test_bologna_schools_do_not_link_in_florence(register):
    rows = match(FLORENCE, SCHOOLS)
    assert {row["street_code"] for row in rows} == {""}
    assert set(codes(link(register, [row["Indirizzo"] for row in rows], "Firenze"))) == {None}


def test_museums_link_only_in_florence(register):
    rows = match(FLORENCE, MUSEUMS)
    unnamed = codes(link(register, [Record(row["indirizzo"], row["comune"]) for row in rows]))
    assert unnamed == [row["street_code"] or None for row in rows]
    towns = Counter(row["comune"] for row in rows if row["street_code"])
    assert towns.keys() == {"Firenze"}
    assert towns["Firenze"] >= 85


@pytest.mark.parametrize("name", ["alessandria_viario.csv", "alessandria_numeri_civici.csv.zip"])
def test_alessandria_registers(name):
    register = read_register(STREETS / name, "EPSG:3003")
    assert codes(link(register, ["C.so Roma 10", "via Gramsci 5"])) == ["25401", "14603"]
