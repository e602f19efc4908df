"""What a process file can do to its data, without a model of its own."""

import pytest

from tests.city import BASE, City, kml, places, table

SII = "http://www.disit.dinfo.unifi.it/SiiMobility#"


def test_the_2014_semantic_model_is_the_default(city):
    row = {
        "Denominazione": "Croazia",
        "via": "Via del Pruno",
        "NCivico": "0012",
        "Telefono": "055 1",
    }
    city.define(source="Consolati.csv")
    city.run(table([row | {"Quartiere": "1", "Tipo": "onorario"}]), source="Consolati.csv")
    expected = {
        "v:organization-name": "Consolato Croazia",
        "v:street-address": "Via del Pruno 12",
        "v:hasTelephone/v:hasValue": "055 1",
        "skos:note": "QUARTIERE: 1; TIPO: onorario",
        "sii:serviceCategory": SII + "consulate",
        "sii:atecoCode": "99.00",
    }
    assert {path: next(iter(city.values(path).values())) for path in expected} == expected


def test_users_can_extend_the_category_table(city):
    with (city.root / "models/categories.toml").open("a") as file:
        file.write('[hive]\nwords = ["arnie"]\nateco = "01.49"\nlabel = "Arnia"\nprefix = true\n')
    city.define('key = ["ID"]', source="arnie_urbane.csv")
    city.run(table(places(1)), source="arnie_urbane.csv")
    assert city.values("v:organization-name") == {"A1": "Arnia Posto 1"}
    assert city.values("sii:atecoCode") == {"A1": "01.49"}


def test_fields_where_missing_categories_and_properties(city):
    city.define("""
        key = ["CODE"]
        where = "STATO <> 'dismesso'"
        missing = { WEB = ["n.d."] }
        category = "{TIPO}"
        [fields]
        CODE = "lower(ID) || '-x'"
        [categories]
        Farm = "pharmacy"
        [properties]
        "schema:url" = "{WEB}"
    """)
    extras = [
        {"TIPO": "FARM", "WEB": "https://example.org"},
        {"TIPO": "Orto urbano", "WEB": "N.D."},
        {"STATO": "dismesso"},
        {"STATO": ""},
    ]
    city.run(table([row | extra for row, extra in zip(places(4), extras, strict=True)]))
    assert city.values("sii:serviceCategory") == {
        "a1-x": SII + "pharmacy",
        "a2-x": SII + "orto_urbano",
    }
    assert city.values("sii:atecoCode") == {"a1-x": "47.73.10"}
    assert city.values("schema:url") == {"a1-x": "https://example.org"}
    assert [problem["examples"] for problem in city.status()["problems"]] == [
        ["line 4"],
        ["line 5"],
    ]
    assert city.ok("history", "p", "a2-x", "--json").json[0]["fields"]["WEB"] == "N.D."


def test_an_ignored_field_makes_no_change_until_it_is_wanted(city):
    city.define('ignore = ["estratto_il"]')
    for day in ("1", "2"):
        city.run(table([row | {"ESTRATTO_IL": day} for row in places(2)]))
    assert len(city.versions()) == 1
    city.define('notes = ["ESTRATTO_IL"]')
    city.ok("run", "p", "--offline")
    assert set(city.values("skos:note").values()) == {"ESTRATTO_IL: 2"}


@pytest.mark.parametrize(
    "expression",
    [
        "(SELECT content FROM read_text('luigi.cfg'))",
        "(SELECT 1 FROM earlier)",
        "1); DROP TABLE x; --",
    ],
)
def test_sql_sees_its_own_table_and_nothing_else(city, expression):
    city.define(f'[fields]\nX = "{expression}"')
    city.write("source.csv", table(places(1)))
    assert "`[fields] X`: the SQL" in city.fails("run", "p")


def test_a_correction_lapses_when_the_publisher_changes_the_value(city):
    city.define('key = ["ID"]')
    lines = ["key;field;published;corrected", "A1;nome;Posto 1;Primo", "A2;lat;43.702;43,8"]
    city.write("data/corrections/p.csv", "\r\n".join(lines))
    rows = places(2)
    city.run(table(rows))
    assert city.values("v:organization-name")["A1"] == "Primo"
    assert city.values("geo:lat")["A2"] == "43.8"
    city.run(table([rows[0] | {"NOME": "Uno"}, rows[1]]))
    assert city.values("v:organization-name")["A1"] == "Uno"
    assert "lapsed corrections: 1 (nome of A1" in city.ok("status").out


def test_a_transform_is_part_of_the_recipe(city):
    city.define('key = ["ID"]\ntransform = "tidy:shout"')
    code = "def shout(r):\n    r['fields']['NOME'] = r['fields']['NOME'].upper()\n    return r{}\n"
    city.write("tidy.py", code.format(""))
    city.run(table(places(2)))
    assert city.values("v:organization-name") == {"A1": "POSTO 1", "A2": "POSTO 2"}
    city.write("tidy.py", code.format(" if r['lon'] < 11.2015 else None"))
    city.run()
    assert city.values("geo:long") == {"A1": "11.201"}
    city.write("tidy.py", code.format("['nope']"))
    assert "failed on line 2 at" in city.fails("run", "p")


def test_what_a_transform_imports_is_part_of_the_recipe(city):
    city.define('key = ["ID"]\ntransform = "tidy:mark"')
    city.write("own/__init__.py", "from .words import WORD")
    city.write(
        "tidy.py", "import own\ndef mark(r):\n    r['fields']['STATO'] = own.WORD\n    return r"
    )
    for word in ("aperto", "chiuso oggi"):
        city.write("own/words.py", f"WORD = {word!r}")
        city.run(table(places(1)))
        assert city.values("skos:note") == {"A1": f"STATO: {word}"}


def test_iri_and_graph_keep_an_existing_stores_names(city):
    city.define('model = "km4cityX.ttl"\niri = "eCharging_{id}"\ngraph = "Ricarica"')
    city.run(table(places(1)))
    found = city.select(f"SELECT * {{ GRAPH <{BASE}Ricarica> {{ ?s dcterms:identifier ?id }} }}")
    assert found == [{"s": f"{BASE}eCharging_A1", "id": "eCharging_A1"}]
    city.write("source.csv", table([row | {"ID": "A1"} for row in places(2)]))
    assert "one name, eCharging_A1" in city.fails("run", "p")


def test_a_source_field_that_clashes_is_staged_as_source(city):
    city.define('key = ["ID"]', source="a.kml")
    city.write(
        "models/p.ttl",
        """@prefix rr: <http://www.w3.org/ns/r2rml#> .
        [] rr:logicalTable [ rr:tableName "any" ]; rr:subjectMap [ rr:template "X/{FinalKey}" ];
           rr:predicateObjectMap [ rr:predicate <urn:n>; rr:objectMap [ rr:column "source_NOTE" ] ],
             [ rr:predicate <urn:x>; rr:objectMap [ rr:column "X" ] ] .""",
    )
    city.run(kml([places(1)[0] | {"NOTE": "own", "X": "x"}]), source="a.kml")
    assert (city.values("<urn:n>"), city.values("<urn:x>")) == ({"A1": "own"}, {"A1": "x"})


def test_preview_shows_todays_model_and_writes_nothing(city):
    city.define('key = ["ID"]\nstreets = "streets.csv"')
    city.write("streets.csv", "COD_TOP,EXT_NAME\nS1,VIA DEL PRUNO\n")
    city.write("source.csv", table(places(5)))
    before = set(city.root.rglob("*"))
    shown = city.ok("preview", "p", "-n", "2").out
    assert shown.count("a sii:Service") == shown.count("sii:isIn") == 2
    assert set(city.root.rglob("*")) == before


SAVED_ANOTHER_WAY = {
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "cp1252": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "header case": lambda text: (
        text.split("\r\n", 1)[0].title() + "\n" + text.split("\r\n", 1)[1]
    ).encode(),
    "title and empty rows": lambda text: (
        "Elenco dei posti\n\n" + text.replace("\n", "\n\r\n")
    ).encode(),
}


@pytest.mark.parametrize("way", SAVED_ANOTHER_WAY)
def test_a_table_saved_another_way_gives_the_same_graph(city, tmp_path, way):
    rows = [
        {k: v for k, v in row.items() if k != "ID"} | {"TIPOLOGIA": "Città più verde"}
        for row in places(4)
    ]
    other = City(tmp_path / "other")
    for workspace, content in ((city, table(rows)), (other, SAVED_ANOTHER_WAY[way](table(rows)))):
        workspace.write("source.csv", content)
        workspace.ok("add", "p", "source.csv")
        workspace.run()
    # A property's label is the header, as it was typed.
    assert {one for one in city.graph() ^ other.graph() if "/p#" not in one.split()[0]} == set()
    assert {one.lower() for one in city.graph()} == {one.lower() for one in other.graph()}
    assert "unchanged" in other.run(table(rows)).out


def test_a_generated_name_may_be_the_key_but_is_never_the_name(city):
    rows = [{"name": f"colonninericarica.{n}", "lon": "11.2", "lat": f"43.{n}"} for n in (1, 2)]
    city.define('key = ["name"]', source="colonninericarica.kml")
    city.run(kml(rows), source="colonninericarica.kml")
    assert city.values("v:organization-name")["colonninericarica.2"] == "Colonnina di ricarica"
