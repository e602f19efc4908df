import json

import pytest

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read_content

POINT = {"type": "Point", "coordinates": [11.25, 43.77]}


def collection(*properties, geometry=POINT, **members):
    features = [{"type": "Feature", "geometry": geometry, "properties": p} for p in properties]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def test_values_stay_as_published(tmp_path):
    first = {
        "n": 4,
        "code": "007",
        "price": "PRICE",
        "ok": True,
        "tags": ["a", 1.5],
        "t": " a\r\nb",
    }
    text = collection(first, {"n": None, "late": "NaN", "price": float("nan")}, None)
    assert read_content(tmp_path, text.replace('"PRICE"', "1.10")).fields == [
        {"n": "4", "code": "007", "price": "1.10", "ok": "true", "tags": '["a",1.5]', "t": "a\nb"},
        {"late": "NaN"},
        {},
    ]


def test_the_stated_system_is_used(tmp_path):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    text = collection({}, geometry={"type": "Point", "coordinates": [500000, 4982950.4]}, crs=crs)
    assert read_content(tmp_path, text).degrees() == pytest.approx((9, 45))


@pytest.mark.parametrize("geometry", [None, {"type": "Point", "coordinates": []}, {"type": "Blob"}])
def test_a_feature_with_no_usable_geometry_is_kept(tmp_path, geometry):
    result = read_content(tmp_path, collection({"a": 1}, geometry=geometry))
    assert (result.fields, result.points) == ([{"a": "1"}], [(None, None)])
    assert result.problems[0]


def test_coordinates_may_be_in_quotes(tmp_path):
    text = collection({}, geometry={"type": "Point", "coordinates": ["11.25", "43.77"]})
    assert read_content(tmp_path, text).points == [("11.25", "43.77")]


def test_a_collection_may_be_empty(tmp_path):
    assert read_content(tmp_path, collection()).fields == []


@pytest.mark.parametrize(("value", "generated"), [("vie.fid-1a_2b", ["id"]), ("node/42", [])])
def test_an_exporters_feature_id_is_marked(tmp_path, value, generated):
    text = json.dumps({"type": "Feature", "id": value, "geometry": POINT, "properties": {}})
    result = read_content(tmp_path, text)
    assert (result.fields, result.reading.generated) == ([{"id": value}], generated)


def test_converted_kml_comes_out_as_the_kml_would(tmp_path):
    page = "<table><tr><td>VIA</td><td>Via Po</td></tr><tr><td>TEL</td><td>055</td></tr></table>"
    leftovers = {"tessellate": -1, "extrude": 0, "visibility": -1, "begin": None}
    result = read_content(tmp_path, collection({"Name": "A", "description": page} | leftovers))
    assert result.reading.labels == ["name", "VIA", "TEL"]
    assert result.fields == [{"name": "A", "VIA": "Via Po", "TEL": "055"}]


def test_a_description_that_repeats_a_field_adds_only_what_differs(tmp_path):
    page = "<table><tr><td>VIA</td><td>Via Po</td></tr><tr><td>TEL</td><td>055</td></tr></table>"
    text = collection({"VIA": "Via Po", "TEL": "338", "description": page}, {"description": page})
    assert read_content(tmp_path, text).fields == [
        {"VIA": "Via Po", "TEL": "338", "TEL_2": "055"},
        {"VIA": "Via Po", "TEL": "055"},
    ]


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": 1, "at": {"lat": 43.77, "lon": 11.25}}]',
        '{"result": {"fields": [], "records": [{"id": 1, "lat": 43.77, "lon": 11.25}]}}',
        '{"fields": [{"id": "id"}, {"id": "lat"}, {"id": "lon"}], "records": [[1, 43.77, 11.25]]}',
        '{"id": 1, "lat": 43.77, "lon": 11.25}\n{"id": 2}\n',
        json.dumps([{"id": 1, "the_geom": POINT}]),
    ],
)
def test_lists_of_objects(tmp_path, text):
    result = read_content(tmp_path, text)
    assert (result.fields[0]["id"], result.points[0]) == ("1", ("11.25", "43.77"))


def test_arcgis_json(tmp_path):
    outer, hole = [[0, 0], [0, 9], [9, 9], [9, 0], [0, 0]], [[1, 1], [2, 1], [2, 2], [1, 1]]
    layer = {
        "spatialReference": {"wkid": 4326},
        "fields": [{"name": "DAL", "type": "esriFieldTypeDate"}],
        "features": [
            {"attributes": {"DAL": 86400000}, "geometry": {"x": 11.25, "y": 43}},
            {"attributes": {"DAL": None}, "geometry": {"rings": [outer, hole]}},
            {"attributes": {}, "geometry": {"x": "NaN", "y": "NaN"}},
        ],
    }
    result = read_content(tmp_path, json.dumps(layer))
    assert result.fields == [{"DAL": "1970-01-02T00:00:00Z"}, {}, {}]
    assert (result.points[0], result.points[2]) == (("11.25", "43"), (None, None))
    assert result.shapes[1] == "POLYGON ((0 0, 0 9, 9 9, 9 0, 0 0), (1 1, 2 1, 2 2, 1 1))"


def test_every_cut_is_refused(tmp_path):
    text = collection({"a": 1}, {"a": 2})
    for end in range(1, len(text), 11):
        with pytest.raises(SiipipeError, match="cut short"):
            read_content(tmp_path, text[:end])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (collection({}, exceededTransferLimit=True), "only one page"),
        ('[{"a": 1}, 2]', "record 2"),
        ('{"features": [3]}', "wrong form"),
        ('{"status": "ok"}', "no table"),
        ("[" + '{"a":' * 200 + "1" + "}" * 200 + "]", "max_nesting"),
        ("[" + '{"a":' * 9000 + "1" + "}" * 9000 + "]", "max_nesting"),
    ],
    ids=["page", "number", "feature", "status", "deep", "very deep"],
)
def test_json_that_is_not_the_records_is_refused(tmp_path, text, message):
    with pytest.raises(SiipipeError, match=message):
        read_content(tmp_path, text)
