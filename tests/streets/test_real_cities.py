"""Cities other than those of the corpus. Most labels are model-labelled."""

import csv
import json
import zlib

import pytest
import shapely

from tests.city import City
from tests.shared_files import CORPUS, needs_shared
from tests.streets.helpers import Record, codes, last_records, link, read_register

pytestmark = needs_shared
ADDRESSES, MILAN = CORPUS.parent / "addresses", CORPUS.parent / "cities/milan"


@pytest.mark.parametrize(
    ("city", "precision"),
    [
        ("ca_barcelona", 0.995),
        ("de_berlin", 0.995),
        ("en_sanfrancisco", 0.995),
        ("es_madrid", 0.985),
        ("fr_paris", 0.995),
    ],
)
def test_precision_and_recall_with_a_tenth_of_the_register_removed(city, precision):
    register = read_register(ADDRESSES / city / "register.csv")
    kept = [row for row in register if zlib.crc32(row.code.encode()) % 10]
    with (ADDRESSES / city / "addresses.csv").open(encoding="utf-8") as file:
        addresses, labels = zip(*list(csv.reader(file))[1:], strict=True)
    found, present = codes(link(kept, addresses)), {row.code for row in kept}
    right = sum(code == label for code, label in zip(found, labels, strict=True))
    assert right / sum(code is not None for code in found) >= precision
    assert right / sum(label in present for label in labels) >= 0.97


@pytest.mark.parametrize("city", ["ca_barcelona", "en_sanfrancisco", "es_madrid"])
def test_register_as_published_has_the_same_names(city):
    [original] = (ADDRESSES / city).glob("original_*")
    names = {row.name for row in read_register(original)}
    prepared = read_register(ADDRESSES / city / "register.csv")
    assert names >= {row.name.replace("CALLE CALLE", "CALLE") for row in prepared}


def test_bus_stops_link_inside_milan():
    districts = (MILAN / "ds964.nil_wm.geojson").read_text(encoding="utf-8")
    areas = shapely.get_parts(shapely.from_geojson(districts))
    stops = [
        Record(stop["properties"]["ubicazione"], None, *stop["geometry"]["coordinates"])
        for stop in json.loads((MILAN / "ds534.tpl_fermate.geojson").read_bytes())["features"]
    ]
    register = read_register(MILAN / "mi_stradario.csv")

    def linked_inside(**options) -> list[bool]:
        found = zip(stops, codes(link(register, stops, **options)), strict=True)
        return [shapely.intersects_xy(areas, *stop[2:]).any() for stop, code in found if code]

    guessed, bounded = linked_inside(), linked_inside(boundary=[area.wkt for area in areas])
    assert len(guessed) >= 1000
    assert sum(guessed) >= 0.99 * len(guessed)
    assert all(bounded)
    assert len(bounded) > len(guessed)


@pytest.mark.parametrize("settings", [{}, {"city": "Milano"}])
def test_no_hospital_outside_milan_links(tmp_path, settings):
    city = City(tmp_path / "city", streets=MILAN / "mi_stradario.csv", **settings)
    city.define(source=MILAN / "Georeferenziazione_strutture_20260215.csv")
    city.run()
    towns = [row["LOCALITA"] for row in last_records(city) if row["cod_toponimo"]]
    assert set(towns) == {"MILANO"}
    assert len(towns) >= 30
