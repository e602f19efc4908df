import json

import pyogrio.raw
import pytest
import shapely
from owslib.ogcapi.features import Features

from tests.city import City, table
from tests.clients.published import COUNTS, MILAN
from tests.console.visitor import serving
from tests.shared_files import needs_shared

pytestmark = [pytest.mark.clients, needs_shared]
BOXES = {
    "chargers": (11.24, 43.76, 11.27, 43.78),
    "parking": (9.17, 45.45, 9.21, 45.48),
    "districts": (9.17, 45.45, 9.21, 45.48),
}


def records(city, name) -> dict:
    """Each key's geometry, by `siipipe export`."""
    features = city.ok("export", name, "--format", "geojson").json["features"]
    return {one["id"]: shapely.geometry.shape(one["geometry"]) for one in features}


def in_box(shapes: dict, name: str) -> list[str]:
    keys = sorted(key for key in shapes if shapes[key].intersects(shapely.box(*BOXES[name])))
    assert 0 < len(keys) < len(shapes) == COUNTS[name]
    return keys


def by_gdal(address, name, **options):
    about, _, shapes, columns = pyogrio.raw.read(
        f"OAPIF:{address}/ogc", layer=name, PAGE_SIZE="40", **options
    )
    fields = dict(zip(about["fields"], columns, strict=True))
    keys = [iri.rpartition("/")[2] for iri in fields["iri"]]
    return dict(zip(keys, shapely.from_wkb(shapes), strict=True)), fields


@pytest.mark.parametrize("name", BOXES)
def test_gdal_reads_every_record_and_a_box(site, name):
    wanted, found = records(site.city, name), by_gdal(site.address, name)[0]
    assert found.keys() == wanted.keys()
    assert all(found[key].equals_exact(wanted[key], 1e-9) for key in wanted)
    assert sorted(by_gdal(site.address, name, bbox=BOXES[name])[0]) == in_box(wanted, name)


def test_gdal_gets_typed_values_and_filters_by_them(site):
    source = json.loads((MILAN / "ds342.parking_pub.geojson").read_bytes())["features"]
    places = sorted(one["properties"]["n_posti"] for one in source)
    found = by_gdal(site.address, "parking")[1]["n_posti"]
    assert found.dtype.kind == "i" and sorted(found) == places
    assert len(by_gdal(site.address, "parking", where="n_posti = 116")[0]) == places.count(116) > 0


def test_gdal_need_not_guess_types_from_the_first_features(city):
    rows = [{"ID": f"{number:02}", "LATE": "", "BIG": "1"} for number in range(30)]
    rows[-1] |= {"LATE": "7", "BIG": "12345678901"}
    city.define('key = "ID"\n[publish]\nLATE = "integer"\nBIG = "integer"')
    city.run(table(rows))
    with serving(city, "--public") as address:
        fields = by_gdal(address, "p")[1]
    assert (fields["LATE"][-1], fields["BIG"][-1]) == (7, 12345678901)


@pytest.mark.parametrize("name", BOXES)
def test_owslib_reads_every_record_and_a_box(site, name):
    service, wanted = Features(f"{site.address}/ogc"), records(site.city, name)
    assert service.feature_collections() == sorted(COUNTS)
    assert service.api()["openapi"] and service.conformance()["conformsTo"]
    pages = [service.collection_items(name, limit=50, offset=start) for start in (0, 50, 100)]
    assert [one["id"] for page in pages for one in page["features"]] == sorted(wanted)
    boxed = service.collection_items(name, bbox=list(BOXES[name]), limit=1000)
    assert [one["id"] for one in boxed["features"]] == in_box(wanted, name)
    assert service.collection_item(name, min(wanted))["id"] == min(wanted)


def test_a_second_workspace_reads_every_page(site, tmp_path):
    second = City(tmp_path)
    second.ok("add", "p", f"{site.address}/ogc/collections/districts/items?limit=30")
    second.run()
    copied, wanted = records(second, "p").values(), records(site.city, "districts").values()
    assert sorted(round(one.area, 9) for one in copied) == sorted(round(o.area, 9) for o in wanted)
