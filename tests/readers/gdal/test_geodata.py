import struct

import numpy as np
import pyogrio
import pytest
import shapely

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read, read_content

POINTS = [shapely.Point(500000, 4982950.4).wkb, None]
RECORDS = [
    {"nome": "Caffè", "n": "9007199254740993", "quota": "4"},
    {"nome": "007", "quota": "0.5"},
]
GML = """<?xml version="1.0"?>
<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs/2.0" xmlns:c="urn:city"
    xmlns:gml="http://www.opengis.net/gml/3.2" xmlns:xlink="http://www.w3.org/1999/xlink">
{}</wfs:FeatureCollection>"""
MEMBER = """<wfs:member><c:bar gml:id="bar.1"><c:codice>007</c:codice><c:prezzo>1.10</c:prezzo>
<c:geom><gml:Point srsName="urn:ogc:def:crs:EPSG::4326"><gml:pos>43.77 11.25</gml:pos></gml:Point>
</c:geom></c:bar></wfs:member>"""


def write(path, shapes=POINTS, geometry_type="Point", **options):
    columns = [np.array([" Caffè ", "007"], object), np.array([2**53 + 1, 0]), np.array([4, 0.5])]
    pyogrio.raw.write(
        path,
        np.array(shapes, object),
        columns,
        ["nome", "n", "quota"],
        field_mask=[None, np.array([False, True]), None],
        geometry_type=geometry_type,
        crs="EPSG:32632",
        **options,
    )
    return sorted(path.parent.iterdir())


@pytest.mark.parametrize("name", ["bar.shp", "bar.gpkg"])
def test_values_and_positions(tmp_path, name):
    members = write(tmp_path / name)
    result = read(*members)
    assert result.fields == RECORDS
    assert result.degrees() == pytest.approx((9, 45))
    assert result.problems == [None, "it has no position"]
    assert sorted(tmp_path.iterdir()) == members


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_shapefile_with_odd_names_and_no_code_page(tmp_path, encoding):
    parts = [part for part in write(tmp_path / "a.shp", encoding=encoding) if part.suffix != ".cpg"]
    members = [part.rename(part.with_suffix(part.suffix.title())) for part in parts]
    assert read(*members).fields == RECORDS


@pytest.mark.parametrize("name", ["a.shp", "a.shx", "a.dbf", "a.gpkg"])
def test_a_cut_file_is_refused(tmp_path, name):
    members = write(tmp_path / ("a.gpkg" if name == "a.gpkg" else "a.shp"))
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 19 // 20])
    with pytest.raises(SiipipeError, match="cut short"):
        read(*members)


@pytest.mark.parametrize("page", ["UTF-8", "ANSI 1252", "ISO-8859-1", "88591", "System", ""])
def test_a_code_page_file_may_be_wrong_or_oddly_spelt(tmp_path, page):
    members = write(tmp_path / "a.shp", encoding="cp1252")
    (tmp_path / "a.cpg").write_text(page)
    assert read(*members).fields == RECORDS


def test_a_letter_cut_in_half_spoils_only_itself(tmp_path):
    members = write(tmp_path / "a.shp")
    table = tmp_path / "a.dbf"
    table.write_bytes(table.read_bytes().replace(b"007", b"00\xc3"))
    first, second = (fields["nome"] for fields in read(*members).fields)
    assert (first, second[:2]) == ("Caffè", "00")


def test_gml_that_gdal_gives_up_on_is_refused(tmp_path):
    broken = MEMBER.replace("43.77 11.25", "43.77")
    with pytest.raises(SiipipeError, match="feature 2 of 3"):
        read_content(tmp_path, GML.format(MEMBER + broken + MEMBER))


def test_a_shapefile_needs_its_parts(tmp_path):
    write(tmp_path / "a.shp")
    with pytest.raises(SiipipeError, match=r"without its \.dbf"):
        read(tmp_path / "a.shp")


def test_rival_layers_need_the_layer_setting(tmp_path):
    write(tmp_path / "a.gpkg", layer="bar")
    write(tmp_path / "a.gpkg", layer="scuole")
    with pytest.raises(SiipipeError, match=r"`bar`, `scuole`.*`layer`"):
        read(tmp_path / "a.gpkg")
    assert read(tmp_path / "a.gpkg", layer="scuole").reading.title == "scuole"


def test_arcs_become_lines(tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, 5e5, 49e5, 500010, 4900010, 500020, 49e5)
    result = read(*write(tmp_path / "a.gpkg", [arc, POINTS[0]], "Unknown"))
    assert result.shapes[0].startswith("LINESTRING (9 ")
    assert result.degrees(1) == pytest.approx((9, 45))


def test_gml_keeps_its_text_and_its_axis_order(tmp_path):
    result = read_content(tmp_path, GML.format(MEMBER))
    assert result.fields == [{"gml_id": "bar.1", "codice": "007", "prezzo": "1.10"}]
    assert result.points == [("11.25", "43.77")]
    assert [path.name for path in tmp_path.iterdir()] == ["download"]


def test_gml_with_its_axes_the_wrong_way_round(tmp_path):
    line = MEMBER.replace("Point", "LineString").replace("pos>", "posList>")
    line = line.replace("43.77 11.25", "11.25 43.77 11.26 43.78")
    result = read_content(tmp_path, GML.format(line), town=lambda: (11.2, 43.8))
    assert result.shapes == ["LINESTRING (11.25 43.77, 11.26 43.78)"]
    assert "swapped" in result.reading.warnings[0]


@pytest.mark.parametrize(
    "members",
    [
        f"<wfs:member><wfs:FeatureCollection>{MEMBER * 2}</wfs:FeatureCollection></wfs:member>",
        f"<gml:featureMembers>{MEMBER[12:-13] * 2}</gml:featureMembers>",
    ],
    ids=["nested", "plural"],
)
def test_other_ways_to_hold_gml_features(tmp_path, members):
    assert read_content(tmp_path, GML.format(members)).points == [("11.25", "43.77")] * 2


def test_gml_may_be_empty(tmp_path):
    assert read_content(tmp_path, GML.format("")).fields == []


@pytest.mark.parametrize("count", [1, 300])
@pytest.mark.parametrize("lost", [24, 60, 200])
def test_cut_gml_is_refused(tmp_path, count, lost):
    with pytest.raises(SiipipeError, match="cut short"):
        read_content(tmp_path, GML.format(MEMBER * count)[:-lost])


def test_a_file_cannot_make_gdal_read_another(tmp_path):
    write(tmp_path / "private.gpkg")
    virtual = f"""<OGRVRTDataSource xmlns:gml="http://www.opengis.net/gml">
        <OGRVRTLayer name="private"><SrcDataSource>{tmp_path}/private.gpkg</SrcDataSource>
        </OGRVRTLayer></OGRVRTDataSource>"""
    drivers = pyogrio.list_drivers()
    with pytest.raises(SiipipeError):
        read_content(tmp_path, virtual)
    assert pyogrio.list_drivers() == drivers
