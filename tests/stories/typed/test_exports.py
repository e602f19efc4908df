"""Exports keep the types of [publish]. Each is read back by another program's reader."""

import json
from datetime import date, datetime, time

import duckdb
import pyogrio.raw
import pytest
import rdflib
import shapely
from rdflib.compare import isomorphic

from siipipe import Workspace
from tests.city import BASE, City

SOURCE = """ID;nome;posti;tariffa;aperto;dal;visto;ore;cap;key;sito;lon;lat
A;Nord;1.200;1,50;Sì;31/01/2020;2020-01-31T10:00:00+01:00;08:30;00100;k;www.example.org;11.25;43.77
B;Sud;molti;;No;;;;50100;k;;;
"""
SETTINGS = """key = "ID"
language = "it"
[publish]
posti = "integer"
tariffa = "decimal"
aperto = "boolean"
dal = { type = "date", format = "%d/%m/%Y" }
visto = "dateTime"
ore = "time"
cap = "text"
sito = "url"
"""
TYPED = "posti, tariffa, aperto, dal, visto, ore, cap"
FIRST = (1200, 1.5, True, date(2020, 1, 31), datetime(2020, 1, 31, 9), time(8, 30), "00100")
SECOND = (None, None, False, None, None, None, "50100")


@pytest.fixture(scope="module")
def parking(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("typed"))
    city.define(SETTINGS)
    city.run(SOURCE)
    return city


def test_the_librarys_records_are_typed(parking):
    records = Workspace(parking.root).records("p")
    assert records.select(TYPED).fetchall() == [FIRST, SECOND]
    assert records.select("key, source_key, lon").fetchall() == [
        ("A", "k", 11.25),
        ("B", "k", None),
    ]


def test_parquet_is_typed_and_says_where_its_geometry_is(parking):
    parking.ok("export", "p", "-o", "p.parquet")
    path = str(parking.root / "p.parquet")
    with duckdb.connect() as con:
        assert con.read_parquet(path).select(TYPED).fetchall() == [FIRST, SECOND]
        shapes = con.read_parquet(path).select("st_astext(geometry)").fetchall()
        [(geo,)] = con.execute("SELECT value FROM parquet_kv_metadata(?)", [path]).fetchall()
    assert shapes == [("POINT (11.25 43.77)",), (None,)]
    assert json.loads(geo)["primary_column"] == "geometry"


def test_gdal_reads_the_geopackages_types(parking):
    parking.ok("export", "p", "-o", "p.gpkg")
    meta, _, shapes, columns = pyogrio.raw.read(parking.root / "p.gpkg")
    types = dict(zip(meta["fields"], meta["ogr_types"], strict=True))
    assert [types[name].removeprefix("OFT") for name in TYPED.split(", ")] == (
        ["Integer64", "Real", "Integer", "Date", "DateTime", "String", "String"]
    )
    values = dict(zip(meta["fields"], columns, strict=True))
    assert [str(values[name][0]) for name in ("tariffa", "dal", "cap")] == [
        "1.5",
        "2020-01-31",
        "00100",
    ]
    assert [str(value) for value in values["posti"]] == ["1200.0", "nan"]
    assert (meta["crs"], meta["geometry_type"]) == ("EPSG:4326", "Point")
    assert shapely.from_wkb(shapes).tolist() == [shapely.Point(11.25, 43.77), None]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_json_ld_is_the_same_graph_and_reads_as_plain_json(parking):
    text = parking.ok("export", "p", "--format", "jsonld").out
    assert isomorphic(
        rdflib.Graph().parse(data=text, format="json-ld"), Workspace(parking.root).graph("p")
    )
    [node] = [one for one in json.loads(text)["@graph"] if one["@id"] == f"{BASE}p/A"]
    assert (node["posti"], node["aperto"], node["dal"]) == (1200, True, "2020-01-31")
    assert node["sito"] == "https://www.example.org"
