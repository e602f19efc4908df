"""Models in the dialect that Karma's editor exports. All are invented."""

import json
import sqlite3
from contextlib import closing

import pytest

from siipipe.errors import SiipipeError
from siipipe.mapping.model.reader import read_model
from tests.mapping.helpers import (
    BASE,
    EX,
    PREFIXES,
    TYPE,
    XSD,
    in_pipeline,
    mapped,
    mapped_csv,
    objects_of,
    run_map,
)

EXAMPLE = "<http://www.w3.org/2004/02/skos/core#example>"
KM4C = "http://www.disit.org/km4city/schema#"
RACKS = f"""
km-dev:TriplesMap_1 a rr:TriplesMap ; rr:logicalTable _:table1 ; rr:subjectMap _:rack ;
  rr:predicateObjectMap km-dev:Pair_1, km-dev:Pair_2, km-dev:Pair_3 .
_:table1 rr:tableName "SELECT * FROM City.racks" .
_:rack rr:class ex:Rack ; rr:template "{BASE}{{code}}" ; a km-dev:steinerTreeRootNode .
km-dev:Pair_1 rr:predicate ex:lat ; rr:objectMap [ rr:column "lat" ; rr:datatype "{XSD}float" ] .
km-dev:Pair_2 rr:predicate ex:road ; rr:objectMap [ rr:parentTriplesMap km-dev:TriplesMap_2 ] .
km-dev:Pair_3 rr:predicate {EXAMPLE} ;
  rr:objectMap [ rr:column "kind" ; rr:datatype "{XSD}boolean" ] .
km-dev:TriplesMap_2 a rr:TriplesMap ; rr:logicalTable [ rr:tableName "SELECT * FROM City.racks" ] ;
  rr:subjectMap [ rr:class ex:Road ; rr:template "{BASE}{{road}}" ] .
"""
COLUMNS = "code lat road kind"
ROWS = [["A", "43.7731234567", "R1", "Bike_rack"], ["B", " \t", "R1", ""], ["C", None, " ", None]]
SHARED_LINES = [
    *(f"<{BASE}{code}> {TYPE} <{EX}Rack> ." for code in "ABC"),
    *(f"<{BASE}{code}> <{EX}road> <{BASE}R1> ." for code in "AB"),
    f'<{BASE}A> <{EX}lat> "43.7731234567"^^<{XSD}float> .',
    f"<{BASE}R1> {TYPE} <{EX}Road> .",
]
MAPPED = sorted([*SHARED_LINES, f'<{BASE}A> {EXAMPLE} "Bike_rack"^^<{XSD}boolean> .'])


def karma(maps: str, *history: dict, version: str = "1.5", year: int = 2015) -> str:
    return f"""{PREFIXES} @prefix km-dev: <http://isi.edu/integration/karma/dev#> .
    [] a km-dev:R2RMLMapping ; km-dev:sourceName "another" ; km-dev:modelVersion "{version}" ;
      km-dev:modelPublicationTime "{(year - 1970) * 31_557_600_000}"^^xsd:long ;
      km-dev:hasWorksheetHistory {json.dumps(json.dumps(history))} . {maps}"""


def one_map(subject: str, value: str = 'rr:column "id"') -> str:
    return f"""km-dev:TriplesMap_1 rr:logicalTable [ rr:tableName "elsewhere" ] ;
      rr:subjectMap [ {subject} ] ;
      rr:predicateObjectMap [ rr:predicate ex:p ; rr:objectMap [ {value} ] ] ."""


def command(name: str, tag: str = "Transformation", **given: object) -> dict:
    parameters = [{"name": key, "value": value, "type": "other"} for key, value in given.items()]
    return {"commandName": name, "tags": [tag], "inputParameters": parameters}


def test_in_the_pipeline_the_placeholder_becomes_the_class(tmp_path):
    lines, report = in_pipeline(tmp_path, karma(RACKS), COLUMNS, ROWS)
    assert lines == sorted([*SHARED_LINES, f"<{BASE}A> {TYPE} <{KM4C}Bike_rack> ."])
    assert report.warnings == []


def test_the_pipeline_still_refuses_ill_typed_values(tmp_path):
    with pytest.raises(SiipipeError, match="record A: `43,7` is not a valid xsd:float"):
        in_pipeline(tmp_path, karma(RACKS), COLUMNS, [["A", "43,7", None, None]])


def test_map_pastes_values_unchecked_and_says_so(tmp_path):
    rows = [COLUMNS.split(), *([value or "" for value in row] for row in ROWS)]
    text = "".join(",".join(row) + "\n" for row in rows)
    assert mapped_csv(tmp_path, karma(RACKS), any_name=text) == MAPPED
    result = run_map(tmp_path / "model.ttl", "--table", f"other={tmp_path}/any_name.csv")
    assert "line 2: `Bike_rack` is not a valid xsd:boolean" in result.stderr


def test_the_table_comes_from_the_command_line_and_is_read_as_text(tmp_path):
    url = f"sqlite:///{tmp_path}/city.db"
    with closing(sqlite3.connect(tmp_path / "city.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE stands (code TEXT, lat REAL, road TEXT, kind TEXT, id INT)")
        database.executemany("INSERT INTO stands VALUES (?, ?, ?, ?, 7)", ROWS)
        assert mapped(tmp_path, karma(RACKS), "--database", url) == MAPPED
        database.execute("CREATE TABLE another (id)")
    assert mapped(tmp_path, karma(RACKS), "--database", url, "--table", "stands") == MAPPED
    text, query = karma(one_map('rr:template "ex:{code}"')), "SELECT * FROM stands LIMIT 1"
    assert mapped(tmp_path, text, "--database", url, "--table", query) == [f'<{EX}A> <{EX}p> "7" .']


@pytest.mark.services
def test_on_mariadb_the_table_name_may_be_a_query(tmp_path, mysql):
    url = mysql(
        "CREATE TABLE other (n INT); CREATE TABLE elsewhere (code CHAR(5), id DOUBLE);"
        " INSERT INTO elsewhere VALUES ('A', 43.5)"
    )
    text = karma(one_map('rr:template "ex:{code}"'))
    for model in (text, text.replace('"elsewhere"', '"SELECT * FROM elsewhere"')):
        assert mapped(tmp_path, model, "--database", url) == [f'<{EX}A> <{EX}p> "43.5" .']


@pytest.mark.parametrize(
    ("template", "value", "iri"),
    [
        (BASE + "{id}", "2015-01-01T10:00:00+01:00", BASE + "2015-01-01T10:00:00+01:00"),
        (BASE + "{id}", "Città 12/r", BASE + "Città12/r"),
        (BASE + "{id}", "Sant'Ilario, 3`a", BASE + "SantIlario_3_a"),
        (BASE + "{id}", "Via Sant'Ilario, 3", BASE + "ViaSant_Ilario_3"),
        (BASE + "a,b/{id}", "c,d", BASE + "ab/c_d"),
        ("{id}", "http://example.org/terms#Bus", "http://example.org/terms#Bus"),
        ("{id}", "<http://example.org/a b>", "http://example.org/ab"),
        ("{id}", "ex:Bus", EX + "Bus"),
        ("ex:{id}", "a b", EX + "ab"),
        ("unknown:{id}", "Bus", "unknown:Bus"),
        ("{id}", "A1", BASE + "A1"),
    ],
)
def test_iris_as_the_karma_of_2014_makes_them(tmp_path, template, value, iri):
    lines, _ = in_pipeline(tmp_path, karma(one_map(f'rr:template "{template}"')), "id", [[value]])
    assert lines == [f'<{iri}> <{EX}p> "{value}" .']


@pytest.mark.parametrize(
    ("version", "year", "local"),
    [("1.4", 2019, "a_b/è"), ("1.7", 2016, "a_b/è"), ("1.7", 2019, "a%20%2Cb/è")],
)
def test_a_later_karma_percent_encodes(tmp_path, version, year, local):
    text = karma(one_map(f'rr:template "{BASE}{{id}}"'), version=version, year=year)
    assert in_pipeline(tmp_path, text, "id", [["a ,b/è"]])[0][0].startswith(f"<{BASE}{local}> ")


def test_keys_that_karma_makes_equal_give_one_triple(tmp_path):
    text = karma(one_map(f'rr:template "{BASE}{{id}}"', 'rr:column "kind"'))
    assert len(mapped_csv(tmp_path, text, t="id,kind\na b,x\nab,x\n")) == 1


def test_a_prefixed_datatype_is_not_expanded(tmp_path):
    text = karma(one_map('rr:template "{id}"', 'rr:column "id" ; rr:datatype "ex:wkt"'))
    lines, report = in_pipeline(tmp_path, text, "id", [["a"]])
    assert objects_of(lines) == ['"a"^^<ex:wkt>']
    assert f"<{EX}wkt> is meant" in report.warnings[0]


def test_an_unknown_prefix_is_reported(tmp_path):
    _, report = in_pipeline(tmp_path, karma(one_map('rr:template "km4:{id}"')), "id", [["a"]])
    assert "the prefix `km4` is not declared" in report.warnings[0]


@pytest.mark.parametrize(
    ("subject", "nodes"), [("rr:termType rr:BlankNode", 2), ('rr:template "_:{id}"', 1)]
)
def test_blank_nodes_are_one_per_row_or_per_label(tmp_path, subject, nodes):
    text = karma(one_map(subject))
    lines = mapped_csv(tmp_path, text, t="id,n\na,1\na,2\n")
    assert objects_of(lines) == ['"a"'] * nodes
    assert all(line.startswith("_:") for line in lines)


def test_added_and_renamed_columns_are_replayed(tmp_path):
    text = karma(
        one_map('rr:template "{key}"', 'rr:column "town"'),
        command("SetSemanticTypeCommand", "Modeling"),
        command("AddColumnCommand", newColumnName="town", defaultValue="FIRENZE"),
        command("RenameColumnCommand", newColumnName="key", hNodeId=[{"columnName": "id"}]),
    )
    assert in_pipeline(tmp_path, text, "id", [["a"]])[0] == [f'<{BASE}a> <{EX}p> "FIRENZE" .']


@pytest.mark.parametrize("label", ["town", "TOWN"])
def test_a_tables_own_column_comes_before_an_added_one(tmp_path, label):
    added = command("AddColumnCommand", newColumnName="town", defaultValue="")
    text = karma(one_map('rr:template "{id}"', 'rr:column "town"'), added)
    with closing(sqlite3.connect(tmp_path / "city.db", isolation_level=None)) as database:
        database.execute(f"CREATE TABLE t AS SELECT 'a' AS id, 'Prato' AS {label}")
    lines = [f'<{BASE}a> <{EX}p> "Prato" .']
    assert mapped(tmp_path, text, "--database", f"sqlite:///{tmp_path}/city.db") == lines
    assert mapped_csv(tmp_path, text, t=f"id,{label}\na,Prato\n") == lines


def test_among_several_tables_a_select_star_names_its_own(tmp_path):
    text = karma(one_map('rr:template "{id}"')).replace("elsewhere", "SELECT * FROM City.Stops")
    with closing(sqlite3.connect(tmp_path / "city.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE routes AS SELECT 'r' AS id")
        database.execute("CREATE TABLE stops AS SELECT 's' AS id")
    lines = [f'<{BASE}s> <{EX}p> "s" .']
    assert mapped(tmp_path, text, "--database", f"sqlite:///{tmp_path}/city.db") == lines
    assert mapped_csv(tmp_path, text, routes="id\nr\n", stops="id\ns\n") == lines


def test_an_error_gives_the_maps_class_and_all_its_missing_columns(tmp_path):
    with pytest.raises(SiipipeError) as caught:
        mapped_csv(tmp_path, karma(RACKS), t="code,late\nA,1\n")
    assert str(caught.value).endswith(
        "triples map `TriplesMap_1` (Rack): there is no column `lat`. Did you mean `late`?"
        " Also missing: `road`, `kind`."
    )


@pytest.mark.parametrize("name", ["SubmitPythonTransformationCommand", "SplitByCommaCommand"])
def test_other_transformations_are_refused_by_name(name):
    text = karma(RACKS, command(name, newColumnName="type", transformationCode="return 1"))
    with pytest.raises(SiipipeError, match=f"{name} for the column `type`"):
        read_model(text, "m")
