"""`siipipe map` over files and databases."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from siipipe.errors import SiipipeError
from tests.city import CASES
from tests.mapping.helpers import (
    BASE,
    EX,
    PREFIXES,
    XSD,
    lines_of,
    mapped,
    mapped_csv,
    model,
    objects_of,
    run_map,
)

CHARGER = "http://example.org/charger/"
STOPS = f"""{PREFIXES}
ex:Stop rr:logicalTable [ rr:tableName "stops" ] ; rr:subjectMap [ rr:template "stop/{{id}}" ] ;
  rr:predicateObjectMap [ rr:predicate ex:on ; rr:objectMap [ rr:parentTriplesMap ex:Road ;
    rr:joinCondition [ rr:child "road" ; rr:parent "code" ] ] ] .
ex:Road rr:logicalTable [ rr:tableName "roads" ] ; rr:subjectMap [ rr:template "{{name}}" ] .
"""
STOP_ON_ROAD = [f"<{BASE}stop/1> <{EX}on> <{BASE}Pruno> ."]


def case(name: str, *options: str) -> list[str]:
    result = run_map(CASES / f"{name}.ttl", "--table", f"records={CASES / name}.csv", *options)
    return lines_of(result.stdout)


def sqlite(folder: Path, script: str) -> str:
    with closing(sqlite3.connect(folder / "city.db")) as database:
        database.executescript(script)
    return f"sqlite:///{folder}/city.db"


def test_a_null_changes_no_other_value():
    assert case("15-integer-with-null") == [
        f'<{CHARGER}A1> <{EX}note> "nan" .',
        f'<{CHARGER}A1> <{EX}sockets> "2" .',
        f'<{CHARGER}B2> <{EX}note> "NA" .',
    ]


def test_only_iris_are_percent_encoded():
    assert case("16-template-encoding") == [
        f'<{CHARGER}Città%20%282%29> <{EX}address> "Largo \\"Verde\\", 9" .',
        f'<{CHARGER}Q1%2F7%20bis> <{EX}address> "Via Sant\'Ilario, 3/r" .',
    ]


def test_a_relative_iri_needs_a_base():
    lines = case("18-relative-iri", "--base", CHARGER)
    assert lines == [f'<{CHARGER}A1> <{EX}street> "Via del Pruno" .']
    with pytest.raises(SiipipeError, match=r"template `{codice}` gives relative IRIs"):
        case("18-relative-iri")


def test_an_untidy_file_is_read_under_the_models_only_table_name(tmp_path):
    text = model('rr:column "località"', subject='rr:template "{CODICE}"')
    assert mapped(tmp_path, text, "--table", CASES / "10-bom-semicolon.csv") == [
        f'<{BASE}007> <{EX}p0> "Borgo Alto" .',
        f'<{BASE}012> <{EX}p0> "Ponte; lato sud" .',
    ]


def test_an_html_description_is_mapped_as_published(tmp_path):
    page = "<b>TIPO:</b> rapida<br><b>PRESE:</b> 2"
    lines = mapped_csv(tmp_path, model('rr:column "description"'), t=f"id,description\na,{page}\n")
    assert objects_of(lines) == [f'"{page}"']


def test_a_file_with_positions_has_lon_and_lat(tmp_path):
    text = model('rr:template "{lon} {lat}" ; rr:termType rr:Literal', subject='rr:template "a"')
    lines = mapped(tmp_path, text, "--table", CASES / "06-undeclared-prefix.kml")
    assert objects_of(lines) == ['"11.27 43.765"']


def test_files_are_joined(tmp_path):
    tables = {"stops": "id,road\n1,R1\n2,\n3,R9\n", "roads": "code,name\nR1,Pruno\n,Olmo\n"}
    assert mapped_csv(tmp_path, STOPS, **tables) == STOP_ON_ROAD
    no_join = STOPS.replace('rr:joinCondition [ rr:child "road" ; rr:parent "code" ]', "")
    with pytest.raises(SiipipeError, match="`Road`, reads another logical table"):
        mapped_csv(tmp_path, no_join, **tables)
    with pytest.raises(SiipipeError, match=r"no --table `roads`. Did you mean `road`"):
        mapped_csv(tmp_path, STOPS, stops=tables["stops"], road=tables["roads"])


def test_numbers_of_different_types_join_by_value(tmp_path):
    url = sqlite(
        tmp_path,
        "CREATE TABLE stops (id INT, road INT); INSERT INTO stops VALUES (1, 10);"
        "CREATE TABLE roads (code TEXT, name TEXT); INSERT INTO roads VALUES ('010', 'Pruno')",
    )
    assert mapped(tmp_path, STOPS, "--database", url) == STOP_ON_ROAD


def test_sqlites_loose_types(tmp_path):
    url = sqlite(
        tmp_path,
        "CREATE TABLE t (id, a, b TEXT, c REAL, d REAL, e DECIMAL(5, 2));"
        "INSERT INTO t VALUES (1, 5, x'FF00', -9e999, 0.1 + 0.2, 0.00001)",
    )
    text = model(*(f'rr:column "{name}"' for name in "abcde"))
    assert objects_of(mapped(tmp_path, text, "--database", url)) == [
        f'"5"^^<{XSD}integer>',
        '"FF00"',
        f'"-INF"^^<{XSD}double>',
        f'"3.0000000000000004E-1"^^<{XSD}double>',
        f'"0.00001"^^<{XSD}decimal>',
    ]


def test_sql_over_files_gives_natural_types(tmp_path):
    query = (
        "SELECT id, 1.50 AS a, 0.001::DOUBLE AS b, true AS c, 'AB'::BLOB AS d,"
        " TIMESTAMP '2024-01-02 03:04:05' AS e, 43.77::DOUBLE AS f FROM t"
    )
    objects = [f'rr:column "{name}"' for name in "abcde"]
    text = model(
        *objects, 'rr:column "f" ; rr:datatype xsd:decimal', table=f'rr:sqlQuery "{query}"'
    )
    assert objects_of(mapped_csv(tmp_path, text, t="id,n\na,1\n")) == [
        f'"1.5"^^<{XSD}decimal>',
        f'"1.0E-3"^^<{XSD}double>',
        f'"true"^^<{XSD}boolean>',
        f'"4142"^^<{XSD}hexBinary>',
        f'"2024-01-02T03:04:05"^^<{XSD}dateTime>',
        f'"43.77"^^<{XSD}decimal>',
    ]


def test_graphs_are_kept_in_n_quads_and_merged_in_turtle(tmp_path):
    graphs = 'rr:template "one" ; rr:graphMap [ rr:column "graph" ]'
    rows = "graph,n\ng1,1\ng2,2\nhttp://www.w3.org/ns/r2rml#defaultGraph,3\n,4\n"
    start = f'<{BASE}one> <{EX}p0> "x"'
    lines = mapped_csv(tmp_path, model('rr:constant "x"', subject=graphs), t=rows)
    assert lines == [f"{start} .", f"{start} <{BASE}g1> .", f"{start} <{BASE}g2> ."]
    out = tmp_path / "out.ttl"
    result = run_map(
        tmp_path / "model.ttl", "--table", tmp_path / "t.csv", "--base", BASE, "-o", out
    )
    assert out.read_text() == f"{start} .\n"
    assert "graph maps are ignored" in result.stderr


def test_no_blank_node_is_shared_between_graphs(tmp_path):
    subject = 'rr:column "id" ; rr:termType rr:BlankNode ; rr:graph ex:one, ex:two'
    lines = mapped_csv(
        tmp_path, model('rr:column "id"', 'rr:column "n"', subject=subject), t="id,n\na,1\n"
    )
    assert len(lines) == 4
    assert len({line.split()[0] for line in lines}) == 2


def test_values_too_long_for_the_memory_limit_are_still_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("siipipe.operations.map_tables._MEMORY_MB", 2)
    outline = "11.25 43.77 " * 200_000 + "11 43"
    lines = mapped_csv(tmp_path, model('rr:column "outline"'), t=f"id,outline\na,{outline}\n")
    assert objects_of(lines) == [f'"{outline}"']


def test_a_failure_leaves_the_old_output(tmp_path):
    out = tmp_path / "out.nq"
    out.write_text("old")
    (tmp_path / "t.csv").write_text("id,n\na,1\nb,x\nc,y\n")
    text = model('rr:column "n" ; rr:datatype xsd:integer')
    with pytest.raises(SiipipeError, match=r"column `n`, line 3 \(and 1 more\): `x`"):
        mapped(tmp_path, text, "--table", tmp_path / "t.csv", "-o", out)
    assert out.read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to map"),
        (["--table", "absent.csv"], "absent.csv"),
        (["--table", "t.csv", "-o", "out.jsonld"], "not .jsonld"),
        (["--table", "t.csv", "-o", "t.csv/out.nq"], "cannot be written"),
        (["--table", "t.csv", "--table", "T=t.csv"], "two tables are named"),
        (["--table", "t.csv", "--base", "city/"], "not an absolute IRI"),
        (["--database", "sqlite:///absent.db"], "no database file"),
        (["--database", "sqlite:///t.csv"], "not a database"),
        (["--database", "postgresql://u:hunter2@host/db"], "--database takes"),
        (["--database", "mysql://u:hunter2/x@host/db"], "--database takes"),
        (["--database", "mysql://u:${NOT_SET}@host/db"], "NOT_SET is not set"),
    ],
)
def test_wrong_arguments(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("id,n\na,1\n")
    with pytest.raises(SiipipeError, match=message) as raised:
        mapped(tmp_path, model('rr:column "n"'), *arguments)
    assert "hunter2" not in str(raised.value)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.ttl", "t.csv"]


ONE_ROW = "CREATE TABLE t (id INT); INSERT INTO t VALUES (1);"


def test_sqlite_is_not_written(tmp_path):
    url = sqlite(tmp_path, ONE_ROW)
    with pytest.raises(SiipipeError, match="SQLite"):
        mapped(tmp_path, model(table='rr:sqlQuery "DELETE FROM t RETURNING id"'), "--database", url)
    assert len(mapped(tmp_path, model('rr:column "id"'), "--database", url)) == 1


@pytest.mark.services
def test_mariadb_is_not_written(tmp_path, mysql):
    url = mysql(f"{ONE_ROW} CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM t; RETURN 1; END")
    with pytest.raises(SiipipeError, match="READ ONLY"):
        mapped(tmp_path, model(table='rr:sqlQuery "SELECT wipe() AS id"'), "--database", url)
    assert len(mapped(tmp_path, model('rr:column "id"'), "--database", url)) == 1


@pytest.mark.services
def test_mariadbs_own_types(tmp_path, mysql):
    url = mysql(
        "CREATE TABLE t (id INT, a DECIMAL(6, 2), b TEXT COLLATE utf8mb4_bin, c BLOB, d BIT(1),"
        " e TIME(3), f POINT, g ENUM('x'), h JSON, i TINYINT); INSERT INTO t VALUES"
        " (1, 20.50, 'Città 🚲', 'AB', 1, '10:00:00', POINT(11, 43), 'x', '[1]', 5)"
    )
    text = model(*(f'rr:column "{name}"' for name in "abcdefghi"))
    assert objects_of(mapped(tmp_path, text, "--database", url)) == [
        f'"20.5"^^<{XSD}decimal>',
        '"Città 🚲"',
        f'"4142"^^<{XSD}hexBinary>',
        f'"true"^^<{XSD}boolean>',
        f'"10:00:00"^^<{XSD}time>',
        '"POINT(11 43)"',
        '"x"',
        '"[1]"',
        f'"5"^^<{XSD}integer>',
    ]


@pytest.mark.services
def test_the_password_comes_from_the_environment(tmp_path, mysql, monkeypatch):
    url = mysql(ONE_ROW)
    password = urlsplit(url).password
    url = url.replace(f":{password}@", ":${PASSWORD}@")
    monkeypatch.setenv("PASSWORD", unquote(password))
    assert len(mapped(tmp_path, model('rr:column "id"'), "--database", url)) == 1
    monkeypatch.setenv("PASSWORD", "wrong/@#hunter2")
    with pytest.raises(SiipipeError, match="Access denied") as raised:
        mapped(tmp_path, model(), "--database", url)
    assert "hunter2" not in str(raised.value)


def test_coordinates_that_are_not_degrees_are_mapped_as_they_are(tmp_path):
    lines = mapped_csv(tmp_path, model('rr:column "X"'), t="id,X,Y\n1,1681234.5,4849876.5\n")
    assert objects_of(lines) == ['"1681234.5"']
