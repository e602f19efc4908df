"""Real files with no key keep their IRIs when the whole file changes around the records."""

import csv
import io
import re

from tests.city import table
from tests.shared_files import CORPUS, needs_shared

pytestmark = needs_shared


def test_two_constant_columns_give_no_new_iri(city):
    text = (CORPUS / "tabular/mibact_luoghi_cultura_2014.csv").read_text("utf-8-sig")
    rows = list(
        csv.DictReader(
            io.StringIO(text, newline=""), delimiter=csv.Sniffer().sniff(text[:200]).delimiter
        )
    )
    city.define()
    city.run(table(rows))
    before = city.current()
    assert (
        f"{len(rows)} modified"
        in city.run(table([row | {"anno": "2014", "fonte": "MiBACT"} for row in rows])).out
    )
    assert city.current() == before


def test_rounded_coordinates_give_no_new_iri(city):
    text = (CORPUS / "florence/colonninericarica_2012.kml").read_text("utf-8")
    city.define(source="source.kml")
    city.run(text, source="source.kml")
    before = city.values("v:street-address")
    rounded = re.sub(r"\b(11|43)\.\d{5,}", lambda number: f"{float(number[0]):.4f}", text)
    assert "113 modified" in city.run(rounded, source="source.kml").out
    assert city.values("v:street-address") == before
