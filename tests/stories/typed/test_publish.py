"""[publish], `class` and typed [properties], through the commands."""

import pytest

from tests.city import BASE, REPOSITORY, kml, places, table

XSD = "http://www.w3.org/2001/XMLSchema#"
KEYED = 'key = ["ID"]\nlanguage = "it"\n'


def objects(city, key, process="p") -> dict[str, str]:
    """A record's objects as N-Triples writes them, by the end of their property's IRI."""
    lines = (city.root / f"data/Triple/current/{process}.ttl").read_text("utf-8").splitlines()
    own = [line[:-2].split(" ", 2) for line in lines if line.startswith(f"<{BASE}{process}/{key}>")]
    return {name.replace("#", "/").split("/")[-1][:-1]: value for _, name, value in own}


def problems(city) -> dict[str, list[str]]:
    return {one["what"]: one["examples"] for one in city.status()["problems"]}


def column(label, values) -> str:
    return table([{"ID": f"A{number}", label: value} for number, value in enumerate(values)])


def test_each_listed_field_is_a_typed_triple_with_a_labelled_property(city):
    city.define(process="districts")
    city.define(
        f"""{KEYED}[publish]
        "N° Posti" = "integer"
        Attivo = "boolean"
        "Città" = "text"
        dal = {{ type = "date", format = "%m/%d/%Y" }}
        sito = {{ type = "url", property = "schema:url" }}
        posta = "email"
        zona = {{ link = "districts", by = "NOME" }}"""
    )
    city.run(
        "ID;N° Posti;Attivo;Città;dal;sito;posta;zona\nA;1.116;Sì;Pisa;02/05/2020;a.it;b@a.it;Z\n"
    )
    found = objects(city, "A")
    assert {name: found.get(name) for name in found if name != "type"} == {
        "n_posti": f'"1116"^^<{XSD}integer>',
        "attivo": f'"true"^^<{XSD}boolean>',
        "città": '"Pisa"',
        "dal": f'"2020-02-05"^^<{XSD}date>',
        "url": "<https://a.it>",
        "posta": "<mailto:b@a.it>",
    }
    asked = "SELECT * { ?s p:n_posti ?n FILTER(?n > 1000) p:n_posti rdfs:label ?label }"
    assert city.select(asked) == [{"s": f"{BASE}p/A", "n": "1116", "label": "N° Posti"}]
    assert f"<{BASE}p#n_posti>" in (city.graph_folders()[0] / "model.r2rml.ttl").read_text("utf-8")
    assert "p:n_posti 1116" in city.ok("preview", "p").out
    city.ok("verify")


@pytest.mark.parametrize("model", ["serviceX.ttl", "km4cityX.ttl", "schemaX.ttl"])
def test_a_class_brings_a_label_and_a_geometry_under_any_model(city, model):
    city.define(f'{KEYED}class = "schema:Park"\nmodel = "{model}"', source="map.kml")
    text = kml(
        [{"ID": key, "name": f"Parco {key}", "lon": "11.25", "lat": "43.77"} for key in "AB"]
    )
    line = "<LineString><coordinates>11,43 11.5,43.5</coordinates></LineString>"
    city.run(
        text.replace("<Point><coordinates>11.25,43.77</coordinates></Point>", line, 1),
        source="map.kml",
    )
    rows = city.select(
        "SELECT ?name ?wkt { ?s a schema:Park; rdfs:label ?name; gis:hasGeometry/gis:asWKT ?wkt }"
        " ORDER BY ?name"
    )
    assert [(row["name"], row["wkt"].replace(" (", "(")[:16]) for row in rows] == [
        ("Parco A", "LINESTRING(11 43"),
        ("Parco B", "POINT(11.25 43.7"),
    ]
    assert any("Service" in triple for triple in city.graph()) == (model != "schemaX.ttl")


def test_a_misfit_is_reported_and_kept_but_not_published(city):
    city.define(f'{KEYED}[publish]\nposti = "integer"')
    city.run(column("posti", ["4", "molti", "2,5", "7"]))
    assert city.values("p:posti") == {"A0": "4", "A3": "7"}
    [(what, examples)] = [one for one in problems(city).items() if "posti" in one[0]]
    assert "integer" in what
    assert examples == ["A1: molti", "A2: 2,5"]
    assert "molti" in city.ok("history", "p", "A1").out


def test_many_misfits_at_once_hold_the_download_back(city):
    city.define(f'{KEYED}[publish]\nposti = "integer"')
    city.run(column("posti", range(10)))
    before = city.graph()
    city.write("source.csv", column("posti", [f"{number} posti" for number in range(10)]))
    assert "10 of 10 values of posti do not fit" in city.fails("run", "p")
    assert city.graph() == before
    city.ok("approve", "p")
    city.run(column("posti", [f"{number} stalli" for number in range(12)]))
    assert city.values("p:posti") == {}


@pytest.mark.parametrize(
    ("type", "texts", "published"),
    [
        ("decimal", ["3.5", "12.25", "1.234"], {"A0": "3.5", "A1": "12.25"}),
        ("decimal", ["3,5", "1.234"], {"A0": "3.5", "A1": "1234"}),
        ("date", ["02/13/2020", "05/02/2020"], {}),
        (
            "date",
            ["13/02/2020", "05/02/2020", "02/30/2020"],
            {"A0": "2020-02-13", "A1": "2020-02-05"},
        ),
    ],
)
def test_a_value_that_reads_two_ways_is_not_read_against_its_neighbours(
    city, type, texts, published
):
    city.define(f'{KEYED}[publish]\nv = "{type}"')
    city.run(column("v", texts))
    assert city.values("p:v") == published
    reported = [
        one for what, examples in problems(city).items() if " v " in what for one in examples
    ]
    assert len(reported) == len(texts) - len(published)


def test_nor_is_it_under_properties(city):
    city.define(f'{KEYED}[properties]\n"schema:price" = {{ value = "{{v}}", type = "decimal" }}')
    city.run("ID,v\nA,3.5\nB,12.25\nC,1.234\n")
    assert city.values("schema:price") == {"A": "3.5", "B": "12.25"}
    assert ["C: 1.234"] in problems(city).values()


def test_a_number_that_is_no_text_has_a_decimal_point_in_any_language(city):
    fields = '[fields]\nkm = "m::INT / 1000"\n[publish]\nv = "decimal"\nkm = "decimal"'
    city.define(f"{KEYED}{fields}", source="source.json")
    city.run('[{"ID": "A", "v": 1.234, "m": 5678}, {"ID": "B", "v": 2}]', source="source.json")
    assert city.values("p:v") == {"A": "1.234", "B": "2"}
    assert city.values("p:km") == {"A": "5.678"}


def test_it_has_one_under_properties_too(city):
    price = '[properties]\n"schema:price" = { value = "{v}", type = "decimal" }'
    city.define(f"{KEYED}{price}", source="source.json")
    city.run('[{"ID": "A", "v": 1.234}, {"ID": "B", "v": 2}]', source="source.json")
    assert city.values("schema:price") == {"A": "1.234", "B": "2"}


def test_a_field_may_have_the_name_of_a_key_and_its_own_placeholder(city):
    city.define(f'{KEYED}[missing]\nname = "ignoto"\n[publish]\nname = "text"')
    city.run("ID,name\nA,ignoto\nB,Boboli\n")
    assert city.values("p:name") == {"B": "Boboli"}


def test_a_later_field_is_reported_until_it_is_listed(city):
    city.define(f'{KEYED}[publish]\nSTATO = "text"')
    city.run(table(places(3)))
    for count in (3, 4):
        city.run(table([row | {"POSTI": "12"} for row in places(count)]))
        assert problems(city)["fields that are not published until [publish] lists them"] == [
            "POSTI"
        ]
    assert city.values("p:posti") == {}
    assert 'POSTI = "integer"' in city.ok("upgrade", "p").out
    city.run()
    assert set(city.values("p:posti").values()) == {"12"}
    assert problems(city) == {}


def test_losing_a_common_field_is_held_back_and_emptying_a_rare_one_is_not(city):
    city.define(f'{KEYED}[publish]\nposti = "integer"\nnota = "text"')
    rows = [{"ID": f"A{n}", "posti": "4", "nota": "chiuso" * (n < 3)} for n in range(20)]
    city.run(table(rows))
    city.run(table([row | {"nota": ""} for row in rows]))
    city.write("source.csv", table([row | {"posti": ""} for row in rows]))
    assert "lost the field posti" in city.fails("run", "p")


def test_properties_can_be_iris_and_typed_values(city):
    city.define(
        f"""{KEYED}[properties]
        "rdf:type" = "schema:{{TIPO}}"
        "rdfs:seeAlso" = {{ value = "https://example.org/{{NOME}}/about", type = "iri" }}
        "schema:maximumAttendeeCapacity" = {{ value = "{{POSTI}}", type = "integer" }}
        "schema:alternateName" = "{{NOME}}" """
    )
    city.run("ID,TIPO,NOME,POSTI\nA,Park,Le Cascine,12.0\nB,,,tanti\n")
    assert city.select("SELECT ?s { ?s a schema:Park }") == [{"s": f"{BASE}p/A"}]
    assert (
        objects(city, "A").items()
        >= {
            "seeAlso": "<https://example.org/Le%20Cascine/about>",
            "maximumAttendeeCapacity": f'"12"^^<{XSD}integer>',
            "alternateName": '"Le Cascine"',
        }.items()
    )
    assert list(objects(city, "B")) == ["type"]
    assert ["B: tanti"] in problems(city).values()


def test_awkward_labels_are_published_as_add_lists_them(city):
    labels = ["Area", "Area %", 'a "b"', '"q"', "{c}", "d'e\\f", "name", "lat_", "%", "g.h", "é²"]
    city.write("source.csv", table([dict.fromkeys(labels, f"v{n}") for n in range(2)]))
    city.ok("add", "p", "source.csv")
    city.run()
    rows = city.select("SELECT DISTINCT ?p ?label { ?s ?p 'v1' . ?p rdfs:label ?label }")
    assert sorted(row["label"] for row in rows) == sorted(labels)
    assert len({row["p"] for row in rows}) == len(labels)


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ('[publish]\nSTATO = "int"', "`int` is not a type"),
        ('[publish]\nSTATI = "text"', "Did you mean `STATO`?"),
        ('[publish]\nSTATO = { typ = "text" }', "Did you mean `type`?"),
        ('[publish]\nSTATO = { type = "date", format = "dd/mm/yyyy" }', "%d/%m/%Y"),
        ('[publish]\nSTATO = { type = "date", format = "%d/%m/%Y %Q" }', "%d/%m/%Y"),
        ('[publish]\nSTATO = { type = "decimal", format = "," }', '"1.234,5"'),
        ('[publish]\nSTATO = { by = "ID" }', "needs `link"),
        ('[publish]\nSTATO = "text"\nkey = ["ID"]', "above the first"),
        ('[publish]\nSTATO = "text"\nstato = "text"', "would share a property"),
        ('ignore = ["STATO"]\n[publish]\nSTATO = "text"', "Take it out of one"),
        ('class = "Park"', "schema:Park"),
        ('class = "shema:Park"', "Did you mean `schema`?"),
    ],
)
def test_a_mistake_is_explained(city, lines, advice):
    city.define(lines)
    city.write("source.csv", table(places(2)))
    assert advice in city.fails("run", "p")


def test_under_km4city_any_service_has_a_labelled_class_and_its_town(city):
    city.define(f'{KEYED}model = "km4cityX.ttl"\ncity = "Firenze"')
    city.run(table(places(1)))
    asked = """SELECT ?town { ?s a ?class; km4c:inMunicipalityOf/foaf:name ?town .
        ?class rdfs:subClassOf km4c:Service; rdfs:label ?label FILTER(lang(?label) = "it") }"""
    assert city.select(asked) == [{"town": "FIRENZE"}]


@pytest.mark.parametrize("model", ["serviceX.ttl", "km4cityX.ttl", "schemaX.ttl"])
def test_iri_names_a_line_and_its_geometry_under_any_model(city, model):
    city.define(f'{KEYED}model = "{model}"\niri = "path_{{N}}"')
    city.run('ID,N,wkt\nA,7,"LINESTRING (11 43, 11.5 43.5)"\n')
    assert city.values("gis:hasGeometry") == {f"{BASE}path_7": f"{BASE}path_7/geometry"}


def test_a_karma_model_takes_typed_fields_too(city):
    model = (REPOSITORY / "models/schemaX.ttl").read_text()
    marks = "[] a <http://isi.edu/integration/karma/dev#R2RMLMapping> .\n"
    city.write("models/p.ttl", model.replace('"X/', f'"{BASE}X/') + marks)
    city.define(f'{KEYED}class = "schema:Park"\n[publish]\nposti = "integer"\nsito = "url"')
    said = city.run('ID,posti,sito\nA,4.0,"a.it/?b=1,2"\n')
    assert (city.values("p:posti"), city.values("p:sito")) == (
        {"A": "4"},
        {"A": "https://a.it/?b=1%2C2"},
    )
    assert "siipipe_" not in said.out + said.err


def test_upgrade_adds_the_new_keys_and_touches_nothing_else(city):
    old = [
        "\ufeff# Mine", 'source = "source.csv"  # here', "key = [", '  "ID",', "]",
        'where = """', "[1] = [1]", '"""', "", "# Twice over", "[fields]",
        'DOPPI = "2 * POSTI::INT"',
    ]  # fmt: skip
    path = city.write("data/processes/p.toml", "\r\n".join(old))
    city.run(
        table(
            [
                row | {"POSTI": "12", "DAL": "n.d." if row["ID"] == "A1" else "31/01/2020"}
                for row in places(3)
            ]
        )
    )
    before = city.graph()
    city.ok("upgrade", "p")
    new = path.read_bytes().decode().split("\r\n")
    assert new[:8] + new[10:14] == old
    assert new[8:10] == ['language = "it"', 'class = "schema:Place"']
    city.run()
    assert city.graph() > before
    assert set(city.values("p:doppi").values()) == {"24"}
    assert city.values("p:dal") == {"A2": "2020-01-31", "A3": "2020-01-31"}
    assert "nothing to add" in city.ok("upgrade", "p").err


def test_add_prints_one_screen_and_takes_the_workspaces_own_classes(city):
    city.write("models/classes.toml", '[poll]\nclass = "schema:CivicStructure"\nwords = "seggi"')
    city.write(
        "seggi.csv", table([row | {f"c{n}": "x" * 200 for n in range(80)} for row in places(2)])
    )
    said = city.ok("add", "p", "seggi.csv")
    assert 'class = "schema:CivicStructure"' in said.out
    assert len((said.out + said.err).splitlines()) <= 40
    assert max(map(len, said.out.splitlines())) <= 100


def test_a_record_is_not_named_in_italian_elsewhere(city):
    city.write("toiletten.csv", "Straße;Öffnungszeiten\nHauptstraße 3;24h\nAm Markt 1;8-20\n")
    city.ok("add", "p", "toiletten.csv")
    city.run()
    assert set(city.values("v:organization-name").values()) == {"Öffentliche Toilette"}
