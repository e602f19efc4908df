"""The graph of a process: lines that can be compared as a set and pasted into SPARQL."""

import re

import pytest
from pyoxigraph import RdfFormat, Store, parse

from siipipe.errors import SiipipeError
from siipipe.mapping.model.reader import read_model
from tests.mapping.helpers import BASE, EX, XSD, in_pipeline, model, objects_of


def typed(datatype: str) -> str:
    return model(f'rr:column "value" ; rr:datatype xsd:{datatype}', subject='rr:template "one"')


def test_columns_match_in_any_case_and_iris_go_under_the_base(tmp_path):
    text = model('rr:column "NAME"', subject='rr:template "chargers/{finalkey}"')
    lines, report = in_pipeline(tmp_path, text, "FinalKey name", [["A 1", "Nord"], ["B", None]])
    assert lines == [f'<{BASE}chargers/A%201> <{EX}p0> "Nord" .']
    assert report.warnings == []
    assert read_model(text, "m").columns == {"finalkey", "NAME"}


@pytest.mark.parametrize(
    ("datatype", "spellings", "canonical"),
    [
        ("integer", ["7", "007", "+7"], "7"),
        ("integer", ["0", "-0", "+000"], "0"),
        ("integer", ["-100", "-0100"], "-100"),
        ("int", ["10", "+010"], "10"),
        ("decimal", ["1.5", "1.50", "+01.5"], "1.5"),
        ("decimal", ["100", "100.", "100.00"], "100"),
        ("decimal", ["-0.05", "-.050"], "-0.05"),
        ("decimal", ["0", "-0.0", ".0"], "0"),
        ("double", ["1500", "1.5E3", "15e+2", "1500.0"], "1500"),
        ("double", ["INF", "+INF"], "INF"),
        ("float", ["43.7731234567", "43.77312345670"], "43.7731234567"),
        ("float", ["43.7731234567", "43.7731234568"], "43.7731234567"),
        ("boolean", ["true", "1"], "true"),
        ("dateTime", ["2024-02-29T10:00:00Z", "2024-02-29T10:00:00.000+00:00"], None),
        ("time", ["10:20:30.5", "10:20:30.500"], None),
    ],
)
def test_one_value_gives_one_line(tmp_path, datatype, spellings, canonical):
    lines, _ = in_pipeline(tmp_path, typed(datatype), "id value", list(enumerate(spellings)))
    assert objects_of(lines) == [f'"{canonical or spellings[0]}"^^<{XSD}{datatype}>']


def test_strings_are_plain_and_languages_lower_case(tmp_path):
    text = model(
        'rr:column "id" ; rr:datatype xsd:string',
        'rr:column "id" ; rr:language "it-IT"',
        "rr:constant 1.50",
    )
    lines, _ = in_pipeline(tmp_path, text, "id", [["a"]])
    assert objects_of(lines) == ['"a"', '"a"@it-it', f'"1.5"^^<{XSD}decimal>']


def test_lines_mean_the_same_in_sparql(tmp_path):
    values = [
        '"',
        "\\",
        "C:\\users\\Ugo",
        "\\u0041",
        "\\\\u0022",
        "\\\x01",
        "a\r\nb\t\0",
        "é🚲",
        "..",
    ]
    text = model('rr:column "id"', subject='rr:template "{id}/x"')
    lines, _ = in_pipeline(tmp_path, text, "id", [[value] for value in values])
    pasted = "\n".join(lines)
    assert "/../" not in pasted
    # SPARQL 1.1, section 19.2, lets a parser expand these before it reads anything else.
    expanded = re.sub(
        r"\\u([0-9a-fA-F]{4})|\\U([0-9A-F]{8})", lambda m: chr(int(m[1] or m[2], 16)), pasted
    )
    for update in (pasted, expanded):
        store = Store()
        store.update(f"INSERT DATA {{ {update} }}")
        assert set(store) == set(parse(pasted, RdfFormat.N_TRIPLES))
        assert {quad.object.value for quad in store} == set(values)


@pytest.mark.parametrize(
    ("datatype", "good", "bad"),
    [
        ("integer", "12", "12 posti"),
        ("integer", "-3", "1.0"),
        ("decimal", "7.4", "7,4"),
        ("decimal", ".5", "1e3"),
        ("float", "NaN", "nan"),
        ("boolean", "0", "SI"),
        ("date", "2000-02-29", "1900-02-29"),
        ("date", "2024-12-31", "2024-04-31"),
        ("dateTime", "2024-01-01T10:00:00+01:00", "2024-01-01 10:00:00"),
        ("dateTimeStamp", "2024-01-01T10:00:00Z", "2024-01-01T10:00:00"),
        ("positiveInteger", "9" * 50, "0"),
        ("byte", "-128", "128"),
        ("long", "5", "-" + "9" * 50),
        ("duration", "P1DT2.5S", "P1DT"),
    ],
)
def test_an_ill_typed_value_names_its_record(tmp_path, datatype, good, bad):
    with pytest.raises(SiipipeError) as raised:
        in_pipeline(tmp_path, typed(datatype), "id value", [["A1", good], ["B2", bad]])
    assert str(raised.value).startswith(
        f"model.ttl: triples map `Map`: column `value`, record B2: `{bad}` is not a valid xsd:"
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("bad", ["http://a b", "http://x/%zz", "http://x:port/", "a>b", "x#a#b"])
def test_an_invalid_iri_names_its_record(tmp_path, bad):
    text = model('rr:column "url" ; rr:termType rr:IRI')
    with pytest.raises(
        SiipipeError, match=r"column `url`, record B2: .* does not make a valid IRI"
    ):
        in_pipeline(tmp_path, text, "id url", [["A1", "mailto:a@example.org"], ["B2", bad]])


def test_an_unknown_column_names_the_nearest(tmp_path):
    with pytest.raises(SiipipeError, match=r"`Map`: there is no column `nme`. Did you mean `name`"):
        in_pipeline(tmp_path, model('rr:column "nme"'), "id name", [])


def test_blank_nodes_become_iris_of_the_process(tmp_path):
    text = model('rr:column "id"', subject='rr:column "id" ; rr:termType rr:BlankNode')
    first, _ = in_pipeline(tmp_path, text, "id", [["a"]])
    later, _ = in_pipeline(tmp_path, text, "id", [["b"], ["a"]])
    other, _ = in_pipeline(tmp_path, text, "id", [["a"]], process="racks")
    assert first[0].startswith(f"<{BASE}.well-known/genid/")
    assert first[0] in later
    assert first != other


def test_graph_maps_are_ignored_with_a_warning(tmp_path):
    text = model('rr:column "id"', subject='rr:template "{id}" ; rr:graph ex:one, ex:two')
    lines, report = in_pipeline(tmp_path, text, "id", [["a"]])
    assert lines == [f'<{BASE}a> <{EX}p0> "a" .']
    assert "graph maps are ignored" in report.warnings[0]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, count(*) AS n FROM Chargers GROUP BY id;",
        "WITH secrets AS (FROM staging) SELECT id, 1 AS n FROM secrets -- a comment",
        "SELECT a.id, 1 AS n FROM t AS a JOIN chargers USING (id)",
    ],
)
def test_sql_reads_the_table_under_any_alias(tmp_path, query):
    text = model('rr:column "n"', table=f'rr:sqlQuery """{query}"""')
    lines, _ = in_pipeline(tmp_path, text, "id", [["a"]])
    assert lines == [f'<{BASE}a> <{EX}p0> "1"^^<{XSD}integer> .']


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM secrets",
        "SELECT (SELECT id FROM main.secrets) AS id FROM t",
        "SELECT * FROM query_table('secrets')",
        "SELECT * FROM '{folder}/private.csv'",
        "SELECT content AS id FROM read_text('{folder}/private.csv')",
        "SELECT table_name AS id FROM information_schema.tables",
        "SELECT * FROM (WITH secrets AS (FROM t) FROM secrets) UNION ALL FROM secrets",
        "WITH secrets AS (FROM secrets) FROM secrets",
        "SELECT * FROM t; DROP TABLE secrets",
        "COPY t TO '{folder}/copy.csv'",
        "DELETE FROM staging RETURNING id",
    ],
)
def test_sql_reads_and_writes_nothing_else(tmp_path, query):
    (tmp_path / "private.csv").write_text("id\nhidden\n")
    text = model('rr:column "id"', table=f'rr:sqlQuery """{query.format(folder=tmp_path)}"""')
    with pytest.raises(SiipipeError, match=r"only its own table|a single SELECT"):
        in_pipeline(tmp_path, text, "id", [["a"]])
    assert [path.name for path in tmp_path.iterdir()] == ["private.csv"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT id::INTEGER AS id FROM t", "the SQL failed: Conversion Error"),
        ("SELECT nope FROM t", "the SQL failed: .*nope"),
        ("SELECT id, 1 AS ID FROM t", "two columns named `id`"),
    ],
)
def test_faulty_sql_is_reported(tmp_path, query, message):
    with pytest.raises(SiipipeError, match=f"triples map `Map`: .*{message}"):
        in_pipeline(tmp_path, model(table=f'rr:sqlQuery "{query}"'), "id", [["a"]])


def test_no_rows_give_an_empty_file(tmp_path):
    assert in_pipeline(tmp_path, model('rr:column "id"'), "id", [])[0] == []
