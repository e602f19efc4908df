import json

import pytest
import shapely

from siipipe.fetch.contract import Limits
from siipipe.fetch.download import fetch
from tests.loopback import Answer
from tests.readers.tabular_support import read, read_content

LAYER = "/rest/services/Rete/FeatureServer/0"


def square(x, y, side, is_hole=False):
    ring = [[x, y], [x, y + side], [x + side, y + side], [x + side, y], [x, y]]
    return ring[::-1] if is_hole else ring


def shape_of(tmp_path, *rings):
    layer = {"features": [{"attributes": {"n": 1}, "geometry": {"rings": rings}}]}
    return shapely.from_wkt(read_content(tmp_path, json.dumps(layer)).shapes[0])


def test_a_hole_goes_to_the_ring_that_contains_it(tmp_path):
    land, other, island = square(10, 10, 9), square(30, 10, 2), square(13, 13, 3)
    lake, pond = square(11, 11, 7, is_hole=True), square(14, 14, 1, is_hole=True)
    shape = shape_of(tmp_path, pond, land, island, other, lake)
    assert shape.is_valid
    assert sorted(part.area for part in shape.geoms) == [4, 9 - 1, 81 - 49]


def test_a_ring_in_no_other_is_an_area_whichever_way_it_turns(tmp_path):
    shape = shape_of(tmp_path, square(10, 10, 2), square(30, 10, 1, is_hole=True))
    assert [part.area for part in shape.geoms] == [4, 1]


def coded(**names):
    values = [{"name": name, "code": code} for name, code in names.items()]
    return {"type": "codedValue", "name": "Domain", "codedValues": values}


@pytest.mark.parametrize("kind", ["json", "geojson"])
def test_dates_and_codes_are_spelt_out(portal, tmp_path, kind):
    layer = {
        "fields": [
            {"name": "DAL", "type": "esriFieldTypeDate", "domain": None},
            {"name": "TIPO", "type": "esriFieldTypeInteger"},
            {"name": "MAT", "type": "esriFieldTypeString", "domain": coded(Copper="CU")},
            {"name": "DN", "type": "esriFieldTypeDouble", "domain": coded(Small=1.0)},
            {"name": "LEN", "domain": {"type": "range", "range": [1, 9]}},
        ],
        "typeIdField": "tipo",
        "types": [
            {"id": 1, "name": "Main", "domains": {"MAT": {"type": "inherited"}}},
            {"id": 2, "name": "Branch", "domains": {"MAT": coded(Brass="CU")}},
        ],
    }
    rows = [
        {"DAL": 1700000000000, "TIPO": 1, "MAT": "CU", "DN": 1, "LEN": 1},
        {"DAL": None, "TIPO": 2, "MAT": "CU", "DN": 1.0},
        {"TIPO": 3, "MAT": "XX"},
    ]
    holder = "attributes" if kind == "json" else "properties"
    reply = {"features": [{holder: row} for row in rows]}
    portal.publish(LAYER, json.dumps(layer))
    source = portal.route(f"{LAYER}/query", lambda _: Answer(json.dumps(reply))) + f"?f={kind}"
    assert read(fetch(source, tmp_path, "p", base=tmp_path, limits=Limits()).path).fields == [
        {"DAL": "2023-11-14T22:13:20Z", "TIPO": "Main", "MAT": "Copper", "DN": "Small", "LEN": "1"},
        {"TIPO": "Branch", "MAT": "Brass", "DN": "Small"},
        {"TIPO": "3", "MAT": "XX"},
    ]
