import pytest
import shapely

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read_content

HERE = ("11.255", "43.7725")
GAUSS_BOAGA = "x;y\n1680054,07;4846549,86\n"
GAUSS_BOAGA_IN_DEGREES = pytest.approx((11.23602, 43.74998), abs=2e-5)


@pytest.mark.parametrize(
    "labels",
    [
        "lon;lat",
        "LONGITUDINE;LATITUDINE",
        "Longitudine E;Latitudine N",
        "LONG_WGS84;LAT_WGS84",
        "lng;lat",
        "X;Y",
        "COORDX;COORDY",
        "coordinata x;coordinata y",
        "POINT_X;POINT_Y",
        "Est;Nord",
        "経度;緯度",
        "Долгота;Широта",
    ],
)
def test_coordinate_labels(tmp_path, labels):
    result = read_content(tmp_path, f"colonna;relatore;{labels}\n1;2;11.255;43.7725\n")
    assert result.points == [HERE]
    assert result.reading.positional == labels.split(";")


@pytest.mark.parametrize(
    "values",
    [
        "11,2550;43,772500",
        "11°15'18\";43°46'21\"",
        "11° 15' 18,0'' E;43° 46' 21,0'' N",
        "E 11°15.3';N 43°46.35'",
        "11.255°;43.7725 N",
        "11 15 18;43 46 21",
    ],
)
def test_coordinate_spellings(tmp_path, values):
    assert read_content(tmp_path, f"lon;lat\n{values}\n").points == [HERE]


@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("Coordinate", "43.7725, 11.255"),
        ("Coordinate", "11.255,43.7725,0"),
        ("dove", "43,7725 11,255"),
        ("lon_lat", "11.255 43.7725"),
        ("Location", "Via Po 3 (43.7725, 11.255)"),
        ("gps", "43°46'21\"N 11°15'18\"E"),
        ("the_geom", "POINT Z (11.255 43.7725 50)"),
        ("gps", "11°15'18\"E 43°46'21\"N"),
        ("gps", "11.255 E, 43.7725 N"),
        ("gps", "N43.7725 E11.255"),
        ("latlon", "[43.7725,11.255]"),
        ("link", "geo:43.7725,11.255,50"),
        ("punto", '{"lon": 11.255, "lat": 43.7725}'),
        ("punto", "Lat: 43,7725 Long: 11,255"),
        ("WKT", "MULTIPOINT ((11.255 43.7725))"),
        ("geo", '{"type": "Point", "coordinates": [11.255, 43.7725]}'),
        ("geom", shapely.to_wkb(shapely.Point(11.255, 43.7725), hex=True)),
    ],
)
def test_a_position_in_one_field(tmp_path, label, value):
    result = read_content(tmp_path, f"id;{label}\n1;{value}\n")
    assert (result.points, result.shapes) == ([HERE], [None])
    assert result.reading.positional == [label]
    assert result.fields[0][label] == value


def test_degrees_are_plain_decimals(tmp_path):
    result = read_content(tmp_path, "lon,lat\n-0.00002,51.0\n0,51.50\n0°7'30\"W,51.5\n")
    assert result.points == [("-0.00002", "51"), ("0", "51.5"), ("-0.125", "51.5")]


def test_bad_positions_are_problems_of_their_records(tmp_path):
    bad = [";", "0;0", "n.d.;n.d.", "nan;inf", "11.2;0", "11.2;437.7", "43.7;11.2"]
    rows = [f"{n};{values}" for n, values in enumerate(["11.2;43.7"] * 8 + bad)]
    result = read_content(tmp_path, "\n".join(["id;lon;lat", *rows]))
    assert result.points == [("11.2", "43.7")] * 8 + [(None, None)] * 7
    assert [bool(problem) for problem in result.problems] == [False] * 8 + [True] * 7
    assert "n.d." in result.problems[10]


@pytest.mark.parametrize("text", ["loculo,x,y\na,3,4\n", "id,importi\n1,1.500 2.300\n"])
def test_other_numbers_are_no_position(tmp_path, text):
    result = read_content(tmp_path, text)
    assert (result.points[0], result.reading.positional) == ((None, None), [])


def florence():
    return 11.25, 43.77


def test_swapped_axes_are_put_right_by_the_town_unless_stated(tmp_path):
    text = "X,Y\n43.7725,11.255\n"
    result = read_content(tmp_path, text, town=florence)
    assert result.points == [HERE]
    assert "swapped" in result.reading.warnings[0]
    assert read_content(tmp_path, text, lon="x", lat="y", town=florence).points == [HERE[::-1]]


@pytest.mark.parametrize("town", [None, florence])
def test_a_hospital_in_addis_ababa_stays_there(tmp_path, town):
    result = read_content(tmp_path, "name,latitude,longitude\nA,9.02,38.75\n", town=town)
    assert (result.points, result.reading.warnings) == ([("38.75", "9.02")], [])


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("lat;lon\n139.57;35.63\n", ("139.57", "35.63")),
        ("X;Y;dove\n43.7725;11.255;(43.7725, 11.255)\n", HERE),
        ("X;Y;dove\n11.255;43.7725;11.255, 43.7725\n", HERE),
        ("WKT_LAT_LNG;WKT\nPOINT(43.7725 11.255);POINT(11.255 43.7725)\n", HERE),
    ],
)
def test_the_data_itself_can_settle_the_axes(tmp_path, text, point):
    assert read_content(tmp_path, text).points == [point]


def test_two_clear_positions_that_disagree_stop_the_reading(tmp_path):
    text = "wkt;lon;lat\nPOINT (43.7725 11.255);11.255;43.7725\n"
    with pytest.raises(SiipipeError, match="both orders of the axes fit"):
        read_content(tmp_path, text)
    assert read_content(tmp_path, text, lon="lon", lat="lat").points == [HERE]
    assert read_content(tmp_path, text, lon="wkt", lat="wkt").points == [HERE[::-1]]
    assert read_content(tmp_path, text, town=florence).points == [HERE]


def test_a_system_whose_x_points_north_needs_the_town_or_the_fields(tmp_path):
    text, warsaw = "X;Y\n486786.39;637231.09\n", pytest.approx((21.01, 52.23), abs=0.001)
    with pytest.raises(SiipipeError, match=r'both orders.*52\.2300.*lon = "X" and lat = "Y"'):
        read_content(tmp_path, text, crs="EPSG:2180")
    assert read_content(tmp_path, text, crs="EPSG:2180", lon="Y", lat="X").degrees() == warsaw
    assert (
        read_content(tmp_path, text, crs="EPSG:2180", town=lambda: (21, 52.2)).degrees() == warsaw
    )


def test_a_stray_record_is_judged_by_the_others_in_any_country(tmp_path):
    rows = ["2.35;48.85"] * 8 + ["48.85;2.35", "2.35;0", "48.85;48.85", "-61.53;16.24"]
    points = read_content(tmp_path, "\n".join(["lon;lat", *rows])).points
    assert points[8:] == [(None, None)] * 3 + [("-61.53", "16.24")]


def test_a_process_may_do_without_positions(tmp_path):
    result = read_content(tmp_path, GAUSS_BOAGA, lon="")
    assert (result.points, result.problems) == ([(None, None)], [None])


@pytest.mark.parametrize(
    ("wkt", "size"),
    [
        ("POLYGON ((179 -17, -179 -17, -179 -16, 179 -16, 179 -17))", 2),
        ("LINESTRING (179 -17, -179 -17)", 2),
    ],
)
def test_a_shape_across_the_antimeridian_is_cut_there(tmp_path, wkt, size):
    result = read_content(tmp_path, f"id;wkt\n1;{wkt}\n")
    shape = shapely.from_wkt(result.shapes[0])
    assert (len(shape.geoms), shape.area or shape.length) == (2, size)
    assert abs(result.degrees()[0]) >= 179


def test_a_shape_from_edge_to_edge_of_the_map_is_not_cut(tmp_path):
    wkt = "POLYGON ((-180 -90, 180 -90, 180 -60, -180 -60, -180 -90))"
    assert read_content(tmp_path, f"id;wkt\n1;{wkt}\n").shapes == [wkt]


@pytest.mark.parametrize(
    ("options", "message"), [({"lon": "lng", "lat": "b"}, "`long`"), ({"lon": "long"}, "`lat` too")]
)
def test_wrong_lon_and_lat_settings(tmp_path, options, message):
    with pytest.raises(SiipipeError, match=message):
        read_content(tmp_path, "long,b\n1,2\n", **options)


def test_metres_with_no_system_are_refused_with_candidates(tmp_path):
    with pytest.raises(SiipipeError, match=r"(?s)`crs`.*EPSG:3003 .* 43\.7500 N, 11\.2360 E"):
        read_content(tmp_path, GAUSS_BOAGA)


@pytest.mark.parametrize(
    "text",
    [GAUSS_BOAGA, "est;nord\n1.680.054,07;4.846.549,86\n", "x;y\n4846549.86;1680054.07\n"],
)
def test_metres_are_reprojected_and_rounded(tmp_path, text):
    result = read_content(tmp_path, text, crs="3003")
    assert result.degrees() == GAUSS_BOAGA_IN_DEGREES
    assert all(len(number.split(".")[1]) <= 7 for number in result.points[0])


@pytest.mark.parametrize(
    ("text", "crs", "message"),
    [
        (GAUSS_BOAGA, "EPSG:32632", "(?s)do not fit.*EPSG:3003"),
        (GAUSS_BOAGA, "EPSG:4326", "not degrees"),
        (GAUSS_BOAGA, "Gauss", "not a known coordinate system"),
        ("lon,lat\n11.2,43.7\n", "EPSG:3857", "look like degrees"),
    ],
)
def test_a_wrong_system_is_refused(tmp_path, text, crs, message):
    with pytest.raises(SiipipeError, match=message):
        read_content(tmp_path, text, crs=crs)


def test_degrees_are_preferred_to_metres_with_no_system(tmp_path):
    text = "wkt;lon;lat\nPOINT (1680054 4846549);11.255;43.7725\n"
    assert read_content(tmp_path, text).points == [HERE]


def test_a_shape_is_reprojected_and_has_a_point_on_it(tmp_path):
    ring = "1680000 4846000, 1680900 4846000, 1680010 4846010, 1680000 4846900, 1680000 4846000"
    text = f"id|wkt\n1|SRID=3003;POLYGON (({ring}))\n2|POLYGON ((1 2\n3|POLYGON EMPTY\n"
    result = read_content(tmp_path, text)
    assert shapely.from_wkt(result.shapes[0]).contains(shapely.Point(result.degrees()))
    assert result.degrees() == pytest.approx((11.24, 43.75), abs=0.01)
    assert [bool(problem) for problem in result.problems] == [False, True, True]


def test_a_pair_in_square_brackets_is_longitude_first(tmp_path):
    read = read_content(tmp_path, 'name,coordinates\nA,"[-0.1276, 51.5072]"\n')
    assert read.points == [("-0.1276", "51.5072")]
