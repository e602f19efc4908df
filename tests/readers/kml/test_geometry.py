import pytest
import shapely

from siipipe.readers.kml.geometry import locate
from tests.readers.kml.helpers import document, read_text


def shape(kind, coordinates):
    return f"<{kind}><coordinates>{coordinates}</coordinates></{kind}>"


def polygon(outer, *holes):
    inner = (f"<innerBoundaryIs>{shape('LinearRing', hole)}</innerBoundaryIs>" for hole in holes)
    outside = f"<outerBoundaryIs>{shape('LinearRing', outer)}</outerBoundaryIs>"
    return f"<Polygon>{''.join(inner)}{outside}</Polygon>"


def multi(*parts):
    return f"<MultiGeometry>{''.join(parts)}</MultiGeometry>"


def record_of(folder, geometry, **options):
    return read_text(folder, document(f"<Placemark>{geometry}</Placemark>"), **options)[1][0]


@pytest.mark.parametrize(
    ("coordinates", "lon", "lat"),
    [
        ("11.2500,43.10,0", "11.25", "43.1"),
        ("11.0,-43", "11", "-43"),
        ("-1.5E-5, +0.5", "-0.000015", "0.5"),
        ("180,-0.0", "180", "0"),
    ],
)
def test_points_are_plain_decimals(tmp_path, coordinates, lon, lat):
    assert record_of(tmp_path, multi(shape("Point", coordinates))) == {"lon": lon, "lat": lat}


@pytest.mark.parametrize("kind", ["Point", "LineString"])
@pytest.mark.parametrize(
    "coordinates",
    [
        "",
        "0,0",
        "0.0,0.0",
        "7,4077315",
        "11.5,90.5",
        "11,25,43,77,0",
        "nan,1",
        "1",
        "1e9,1",
        "1.2.3,4",
    ],
)
def test_a_bad_position_is_a_problem_of_its_record(tmp_path, kind, coordinates):
    assert list(record_of(tmp_path, shape(kind, f"{coordinates} {coordinates}"))) == ["problem"]


LINE = shape("LineString", "1,2 3,4")


@pytest.mark.parametrize(
    ("geometry", "wkt"),
    [
        (multi(shape("Point", "9,9"), LINE), "LINESTRING (1 2, 3 4)"),
        (shape("LineString", "1,0,0 3,0,0"), "LINESTRING (1 0, 3 0)"),
        (shape("LineString", "1,2,7 3,4"), "LINESTRING (1 2, 3 4)"),
        (shape("LineString", "1.5,2,0, 3,4,0"), "LINESTRING (1.5 2, 3 4)"),
        (shape("LineString", "1,2, 3,4, 5,6,"), "LINESTRING (1 2, 3 4, 5 6)"),
        (multi(shape("Point", "1,2"), shape("Point", "3,4")), "MULTIPOINT ((1 2), (3 4))"),
        (multi(LINE, multi(LINE)), "MULTILINESTRING ((1 2, 3 4), (1 2, 3 4))"),
        (
            polygon("1,1 9,1 9,9 1,9", "2,2 8,2 8,8 2,8 2,2"),
            "POLYGON ((1 1, 9 1, 9 9, 1 9, 1 1), (2 2, 8 2, 8 8, 2 8, 2 2))",
        ),
        (
            multi(LINE, polygon("1,1 2,1 2,2")),
            "GEOMETRYCOLLECTION (LINESTRING (1 2, 3 4), POLYGON ((1 1, 2 1, 2 2, 1 1)))",
        ),
    ],
    ids=range(9),
)
def test_shapes_and_a_point_on_them(tmp_path, geometry, wkt):
    record = record_of(tmp_path, geometry)
    assert record["wkt"] == wkt
    assert shapely.from_wkt(wkt).intersects(shapely.Point(record["lon"], record["lat"]))


def test_projected_coordinates_are_read_with_crs(tmp_path):
    for geometry in (
        shape("Point", "1681600,4849200"),
        polygon("1681600,4849200 1681610,4849200 1681610,4849210"),
    ):
        assert "`crs`" in record_of(tmp_path, geometry)["problem"]
        record = record_of(tmp_path, geometry, crs="EPSG:3003")
        assert (float(record["lon"]), float(record["lat"])) == pytest.approx(
            (11.256, 43.773), abs=2e-3
        )


def test_a_position_from_fields(tmp_path):
    fields = "<description>X: 11,5\nY: 43,5</description>"
    record = record_of(tmp_path, fields, lon="x", lat="y")
    assert (record["lon"], record["lat"]) == ("11.5", "43.5")


def test_a_fourth_number_is_a_measure():
    assert locate([("POINT", 1)], ["-122.08,37.42,0,20"]) == ("-122.08", "37.42", None, None)
    for text in ("11,25,43,77", "11.25,43.77,11.26,43.78"):
        assert "not longitude,latitude pairs" in locate([("POINT", 1)], [text])[3]


def test_an_area_across_the_antimeridian_has_its_point_there():
    lon, _, wkt, _ = locate([("POLYGON", 1)], ["179,-17 -179,-17 -179,-16 179,-16"])
    assert abs(float(lon)) > 179
    assert wkt.startswith("MULTIPOLYGON")
