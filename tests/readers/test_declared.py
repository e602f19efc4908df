"""The types that sources declare."""

import json
from datetime import date, datetime

import numpy as np
import pyogrio
import shapely

from tests.readers.tables.test_spreadsheet import workbook
from tests.readers.tabular_support import read, read_content


def test_json_declares_its_numbers_and_booleans(tmp_path):
    text = """[{"n": 1, "x": 1, "open": true, "code": "7", "mixed": 1},
        {"n": null, "x": 1e-5, "open": false, "code": "8", "mixed": "a", "late": 2.50}]"""
    result = read_content(tmp_path, text)
    types = {"n": "integer", "x": "decimal", "open": "boolean", "late": "decimal"}
    assert result.reading.declared_types == types
    assert (result.fields[1]["x"], result.fields[1]["late"]) == ("0.00001", "2.50")


def test_arcgis_declares_its_fields(tmp_path):
    kinds = {"a": "String", "b": "Double", "c": "Date", "d": "Integer"}
    fields = [{"name": name, "type": f"esriFieldType{kind}"} for name, kind in kinds.items()]
    features = [{"attributes": {"a": "7", "b": 4, "c": 0, "d": 4}}]
    result = read_content(tmp_path, json.dumps({"fields": fields, "features": features}))
    types = {"a": "text", "b": "decimal", "c": "dateTime", "d": "integer"}
    assert result.reading.declared_types == types


def test_a_geopackage_declares_its_fields(tmp_path):
    columns = {
        "text": np.array(["007"], object),
        "integer": np.array([4]),
        "decimal": np.array([1e-7]),
        "boolean": np.array([True]),
        "date": np.array(["2026-02-01"], "datetime64[D]"),
        "dateTime": np.array(["2026-02-01T06:30"], "datetime64[s]"),
    }
    path, shapes = tmp_path / "a.gpkg", np.array([shapely.Point(11, 43).wkb], object)
    pyogrio.raw.write(
        path, shapes, list(columns.values()), list(columns), geometry_type="Point", crs="EPSG:4326"
    )
    result = read(path)
    assert result.reading.declared_types == {kind: kind for kind in columns}
    values = ["007", "4", "0.0000001", "true", "2026-02-01", "2026-02-01T06:30:00"]
    assert list(result.fields[0].values()) == values


def test_a_sheet_declares_by_its_records_alone(tmp_path):
    rows = [
        ["nome", "posti", "quota", "dal", "alle", "civico"],
        ["A", 4, 1, date(2026, 2, 1), datetime(2026, 2, 1, 6), 3],
        ["B", 5, 1.5, None, date(2026, 2, 2), "3/A"],
        [None, "Totale", 2.5],
    ]
    assert read(workbook(tmp_path, Dati=rows)).reading.declared_types == {
        "nome": "text",
        "posti": "integer",
        "quota": "decimal",
        "dal": "date",
        "alle": "dateTime",
    }


def test_a_csv_file_declares_nothing(tmp_path):
    assert read_content(tmp_path, "a,b\n1,2\n").reading.declared_types == {}
