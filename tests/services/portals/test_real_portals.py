"""Real MapServer and pygeoapi are read whole, and every place lands where it is."""

from itertools import product
from pathlib import Path
from tempfile import mkdtemp

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.fetch.download import fetch
from siipipe.readers.archive import unpack
from tests.readers.tabular_support import read
from tests.services.fixtures import running
from tests.services.portals.recipes import COUNT, LAYERS, TOWNS, positions

pytestmark = pytest.mark.services
VERSIONS = ["1.0.0", "1.1.0", "2.0.0"]


def wfs(cap, version, layer, more=""):
    query = f"service=WFS&request=GetFeature&version={version}&typeName={layer}{more}"
    return f"{running('mapserver').url}/{cap}?{query}"


def download(source, folder, **options):
    path = fetch(source, folder, "p", base=folder, limits=Limits()).path
    return read(*unpack(path, Path(mkdtemp(dir=folder)), Limits()), **options)


def check(source, town, folder, **options):
    found = download(source, folder, **options)
    assert [(one["code"], one["name"]) for one in found.fields] == [
        (code, f"Caffè {code}") for code in positions(town)
    ]
    for number, expected in enumerate(positions(town).values()):
        assert found.degrees(number) == pytest.approx(expected, abs=1e-5)
    assert not found.reading.warnings  # such as a guess that the axes are swapped


@pytest.mark.parametrize(
    ("version", "kind", "layer"), list(product(VERSIONS, ["", "geojson", "csv"], LAYERS))
)
def test_each_wfs_version_and_format(tmp_path, version, kind, layer):
    town, system = LAYERS[layer]
    # CSV has no place for a coordinate system, so metres need the process's `crs`.
    options = {"crs": f"EPSG:{system}"} if kind == "csv" and system in (3035, 32737) else {}
    for cap in (50, 100):
        source = wfs(cap, version, layer, kind and f"&outputFormat={kind}")
        check(source, town, tmp_path, **options)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("cap", "more"),
    [
        (37, ""),
        (65, "&outputFormat=csv"),
        (COUNT, ""),
        (500, "&maxFeatures=5&startIndex=7"),
        (50, "&outputFormat=gml2"),
        (50, "&outputFormat=gml3"),
        (50, "&srsName=EPSG:3857&outputFormat=geojson"),
        (500, "&outputFormat=shapezip"),
    ],
)
def test_other_caps_and_requests(tmp_path, version, cap, more):
    check(wfs(cap, version, "paris", more), "paris", tmp_path)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_capped_shapefile_is_refused_with_advice_that_works(tmp_path, version):
    with pytest.raises(SiipipeError, match="Take `outputFormat` out"):
        check(wfs(50, version, "paris", "&outputFormat=shapezip"), "paris", tmp_path)
    check(wfs(50, version, "paris"), "paris", tmp_path)


def test_metres_in_csv_are_not_taken_for_degrees(tmp_path):
    with pytest.raises(SiipipeError, match="`crs`"):
        check(wfs(50, "2.0.0", "florence_laea", "&outputFormat=csv"), "florence", tmp_path)


@pytest.mark.parametrize("town", TOWNS)
@pytest.mark.parametrize(
    "ending",
    [
        "",
        "/items",
        "/items?f=csv",
        "/items?f=html&limit=3&offset=20",
        "/items?f=json&crs=http://www.opengis.net/def/crs/EPSG/0/4326",
        "/items?f=csv&crs=http://www.opengis.net/def/crs/EPSG/0/3035",
    ],
)
def test_pygeoapi(tmp_path, town, ending):
    check(f"{running('pygeoapi').url}/collections/{town}{ending}", town, tmp_path)


def test_a_filter_is_kept(tmp_path):
    source = f"{running('pygeoapi').url}/collections/paris/items?f=csv&code=A7"
    assert [one["code"] for one in download(source, tmp_path).fields] == ["A7"]


def test_the_catalogue_of_pygeoapi_is_added_and_run(city):
    site = running("pygeoapi").url
    listed = city.ok("catalog", site, "cafes", "--json").json
    assert [one["title"] for one in listed] == [f"Cafés of {town.title()}" for town in TOWNS]
    assert listed[0]["about"]["licence"] == "https://creativecommons.org/licenses/by/4.0/"
    city.ok("catalog", site, "--add")
    city.ok("run", "--all")
    assert {
        one["process"]: one["records"] for one in city.ok("status", "--json").json
    } == dict.fromkeys(TOWNS, COUNT)
