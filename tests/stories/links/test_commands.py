"""`link` fields, `links review`, `links suggest`, `links match`, `near` and `add --all-layers`."""

import io
import zipfile

from tests.city import BASE, table
from tests.stories.links.town import districts, links, publish, run, shops

SAME = {f"S{n} sameAs guide/G{n}" for n in range(2, 9)}


def test_a_field_links_to_a_key_or_to_another_field_and_counts_what_it_cannot(city):
    rows = [row | {"CAPO": "Forno Aurora"} for row in shops()[:3]]
    rows[1]["ZONA"], rows[2]["ZONA"] = "north", ""
    run(city, "districts", districts())
    settings = '[publish]\nzona = { link = "districts" }\nCAPO = { link = "shops", by = "NOME" }'
    run(city, "shops", rows, settings)
    assert links(city) == {"S1 zona districts/west", *(f"S{n} capo shops/S1" for n in (1, 2, 3))}
    assert "no single record of districts: 1 (S2: north)" in city.ok("status").out
    publish(city, "shops", rows, settings.replace("NOME", "NOM"))
    assert "shops does not have. Did you mean `NOME`?" in city.fails("run", "shops")


def test_a_decision_about_a_pair_survives_new_downloads(city):
    guide = shops("G")
    guide[0] |= {"NOME": "Forno Aurora Lounge", "lat": "43.7009"}
    run(city, "guide", guide)
    run(city, "shops", shops(), 'same_as = ["guide"]')
    assert links(city) == SAME
    assert city.ok("links", "review").out.startswith("shops/S1 guide/G1\n  Forno Aurora | Forno")
    assert "no live record `G0`" in city.fails(
        "links", "review", "shops/S1", "guide/G0", "--accept"
    )
    city.ok("links", "review", "shops/S1", "guide/G1", "--accept")
    city.ok("links", "review", "guide/G2", "shops/S2", "--refuse")
    assert city.ok("links", "review", "--json").json == []
    run(city, "guide", [guide[0] | {"NOME": "Zeta"}, *guide[1:]])
    assert links(city) == SAME - {"S2 sameAs guide/G2"} | {"S1 sameAs guide/G1"}
    city.ok("links", "review", "shops/S2", "guide/G2", "--forget")
    run(city, "guide", guide[1:])
    assert links(city) == SAME
    city.write("data/corrections/links/guide/shops.toml", "[same]\nG1 = 1")
    assert "shops.toml: Expected `array`" in city.fails("run", "shops")
    assert links(city) == SAME


def test_suggestions_are_written_into_the_files_and_then_link(city):
    run(city, "districts", districts())
    guide = [
        {"ID": row["ID"], "name": row["NOME"], "x": row["lon"], "y": 43.7} for row in shops("G")
    ]
    run(city, "guide", guide)
    run(city, "shops", shops(), '# mine\n[publish]\nNOME = "text"')
    found = city.ok("links", "suggest", "--write", "--json").json
    assert [(one["process"], one["kind"], one["target"], one["linked"]) for one in found] == [
        ("guide", "same_as", "shops", 8),
        ("guide", "within", "districts", 8),
        ("shops", "within", "districts", 8),
    ]
    assert "# mine" in (city.root / "data/processes/shops.toml").read_text()
    assert city.ok("links", "suggest", "--json").json == []
    city.ok("run", "--all")
    assert (len(links(city)), len(links(city, "guide"))) == (8, 16)


def test_near_lists_live_records_and_shapes_nearest_first(city):
    def near(*more):
        found = city.ok("near", 11.2011, 43.7, "--metres", 100, "--json", *more).json
        return [(one["iri"].removeprefix(BASE), one["name"], round(one["metres"])) for one in found]

    run(city, "districts", districts())
    run(city, "shops", shops())
    nearest = [("shops/S1", "Forno Aurora", 8), ("shops/S2", "Forno Bellini", 72)]
    assert near() == [("districts/west", "Quartiere", 0), *nearest]
    city.ok("remove", "districts")
    run(city, "shops", shops()[1:])
    assert near() == nearest[1:]
    assert city.ok("near", "-3.19", "-55.9", "--json").json == []
    assert "not on the Earth" in city.fails("near", 45, 120)


def test_match_needs_an_id_for_each_place(city):
    city.write("left.csv", table(shops()[:1]))
    city.write("right.csv", table([{"code": "x"} | row for row in shops()[:1] * 2]))
    assert "line 3, repeats the ID S1" in city.fails("links", "match", "left.csv", "right.csv")
    city.write("right.csv", "code;name;lon;lat\nx;FORNO AURORA;11,2011;43,7\n")
    assert "with --right-id" in city.fails("links", "match", "left.csv", "right.csv")
    out = city.ok("links", "match", "left.csv", "right.csv", "--right-id", "code").out
    assert out == "left,right,status,reason\nS1,x,matched,same name; 8 m apart\n"


def test_all_layers_links_tables_by_their_codes_and_not_by_small_numbers(city):
    tables = {
        "Schools.csv": [{"school_id": n, "name": f"School {n}", "town": "Pisa"} for n in (3, 1, 7)],
        "Pupils.csv": [{"code": f"P{n}", "school_id": 3, "age": 7} for n in range(4)],
        "README.txt": [{"field": "age", "meaning": "in years"}],
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, rows in tables.items():
            writer.writestr(name, table(rows))
    city.write("all.zip", archive.getvalue())
    city.ok("add", "x", "all.zip", "--all-layers")
    city.ok("run", "--all")
    query = f"SELECT ?p ?name {{ GRAPH <{BASE}Links/x_pupils> {{ ?s ?p ?o }} ?o rdfs:label ?name }}"
    assert city.select(query) == [{"p": f"{BASE}x_pupils#school_id", "name": "School 3"}] * 4
    assert "exists" in city.fails("add", "x", "all.zip", "--all-layers")
