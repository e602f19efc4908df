"""The guard judges what a download would do to the graph, and lets ordinary news pass."""

import json
import re

import pytest

from tests.city import places, table

KEYED = 'key = ["ID"]\n'


def every(rows, **edits):
    return [row | {label: edit(row) for label, edit in edits.items()} for row in rows]


def named(count):
    words = ["Città", "Caffè", "Perù", "Libertà"]
    return every(places(count), NOME=lambda row: f"{words[len(row['lon']) % 4]} {row['ID']}")


def held(city, content, source="source.csv") -> str:
    before = city.graph()
    city.write(source, content)
    said = city.fails("run", "p")
    assert city.status()["state"] == "held", said
    assert city.graph() == before
    return said


def follow(city, settings, said):
    """Do as the message says."""
    if found := re.search(r"add `(.*?)` under \[fields\]", said):
        return city.define(f"{settings}\n[fields]\n{found[1]}")
    line, name = re.search(r"set `((\w+) = .*?)`", said).groups()
    return city.define(re.sub(f"(?m)^{name} = .*", line, settings))


ACCIDENTS = {
    "50 of 50 values of NOME would become `null`": lambda rows: every(
        rows, NOME=lambda _: "null", INDIRIZZO=lambda _: "null"
    ),
    "lost the field NOME, which 50 records had and 6 now have": lambda rows: (
        rows[:6] + every(rows[6:], NOME=lambda _: "")
    ),
    "15 of 50 records would lose their address": lambda rows: (
        every(rows[:15], INDIRIZZO=lambda _: "") + rows[15:]
    ),
    "50 values of NOME would be garbled": lambda rows: every(
        rows, NOME=lambda row: row["NOME"].encode().decode("mac_roman")
    ),
    "50 of 50 records would get another name": lambda rows: every(
        rows, NOME=lambda row: row["INDIRIZZO"], INDIRIZZO=lambda row: row["NOME"]
    ),
    "50 of 50 records would move over 75 m": lambda rows: every(
        rows, lat=lambda row: f"{float(row['lat']) + 0.0015:.4f}"
    ),
}


@pytest.mark.parametrize("objection", ACCIDENTS)
def test_a_download_that_spoils_what_records_are_is_held(city, objection):
    city.define(KEYED)
    city.run(table(named(50)))
    assert objection in held(city, table(ACCIDENTS[objection](named(50))))


def test_areas_that_become_points_are_held(city):
    def collection(geometry):
        features = [
            {"type": "Feature", "properties": {"ID": f"A{n}"}, "geometry": geometry(11 + n / 50)}
            for n in range(10)
        ]
        return json.dumps({"type": "FeatureCollection", "features": features})

    def square(x):
        ring = [[x, 43], [x + 0.0002, 43], [x + 0.0002, 43.0002], [x, 43.0002], [x, 43]]
        return {"type": "Polygon", "coordinates": [ring]}

    city.define(KEYED, source="a.geojson")
    city.run(collection(square), source="a.geojson")
    points = collection(lambda x: {"type": "Point", "coordinates": [x + 0.0001, 43.0001]})
    assert "10 of 10 records would lose their line or area" in held(city, points, "a.geojson")


@pytest.mark.parametrize("arguments", [[], ["--offline"]], ids=["online", "offline"])
def test_a_register_that_is_cut_short_is_held(city, arguments):
    trees = ["Pruno", "Noce", "Melo", "Faggio", "Salice"]
    streets = [f"S{n},VIA DEL {tree.upper()}\n" for n, tree in enumerate(trees)]
    rows = every(places(20), INDIRIZZO=lambda row: f"Via del {trees[int(row['ID'][1:]) % 5]} 1")
    city.write("vie.csv", "".join(["COD_TOP,EXT_NAME\n", *streets]))
    city.define(KEYED + 'streets = "vie.csv"')
    city.run(table(rows))
    city.write("vie.csv", "".join(["COD_TOP,EXT_NAME\n", *streets[:2]]))
    assert "12 of 20 records would lose their street link" in city.fails("run", "p", *arguments)
    assert len(city.values("sii:isIn")) == 20
    city.define(KEYED + "streets = false")
    city.run()
    assert not city.values("sii:isIn"), "that is the operator's own wish"


MODEL = """@prefix rr: <http://www.w3.org/ns/r2rml#> .
<#Map> rr:logicalTable [ %s ] ; rr:subjectMap [ rr:template "X/{FinalKey}" ; rr:class <urn:a> ] ;
  rr:predicateObjectMap [ rr:predicate <urn:seats> ; rr:objectMap [ rr:column %s ] ] ."""


@pytest.mark.parametrize(
    "reading",
    [
        ('rr:tableName "X"', r'"\"POSTI\""'),
        ('rr:sqlQuery "SELECT FinalKey, posti AS n FROM X"', '"n"'),
        (r'rr:sqlQuery "SELECT FinalKey, 2 * X.\"POSTI\"::INT AS n FROM X"', '"n"'),
    ],
    ids=["delimited", "query", "expression"],
)
def test_a_field_that_only_the_model_reads_is_guarded(city, reading):
    city.write("models/p.ttl", MODEL % reading)
    city.define(KEYED)
    city.run(table(every(places(9), POSTI=lambda _: "4")))
    said = held(city, table(every(places(9), POSTI=lambda _: "", STALLI=lambda _: "4")))
    assert "lost the field POSTI" in said
    follow(city, KEYED, said)
    city.run()
    assert len(city.values("<urn:seats>")) == 9


def test_erosion_is_held_and_an_approval_sets_a_new_level(city):
    city.define(KEYED)
    for count in (200, 162):
        city.run(table(places(count)))
    assert "gone from 200 to 132" in held(city, table(places(132)))
    city.ok("approve", "p")
    city.run(table(places(110)))
    assert "gone from 132 to 95" in held(city, table(places(95)))


def test_names_that_fade_are_held(city):
    def publish(blank):
        return table(every(places(blank), NOME=lambda _: "") + places(100)[blank:])

    city.define(KEYED + 'category = "farmacia"')
    for blank in (0, 15):
        city.run(publish(blank))
    assert "have their name have gone from 100 to 72" in held(city, publish(28))


def test_a_default_stays_while_its_field_does(city):
    rows = every(places(50), VIA=lambda row: row["INDIRIZZO"], INDIRIZZO=lambda _: "")
    city.define()
    city.run(table(rows))
    addresses = city.values("v:street-address")
    for count in (1, 50):
        city.run(table(every(rows[:count], INDIRIZZO=lambda _: "vedi sito") + rows[count:]))
        assert city.values("v:street-address") == addresses
    assert "INDIRIZZO is left out" in city.ok("status").out


def test_a_nearly_empty_field_is_no_default_in_a_first_load_either(city):
    rows = every(places(50), VIA=lambda row: row["INDIRIZZO"], INDIRIZZO=lambda _: "")
    city.define()
    city.run(table([rows[0] | {"INDIRIZZO": "vedi sito"}, *rows[1:]]))
    assert len(city.values("v:street-address")) == 50


def test_live_figures_change_in_every_record_every_time(city):
    city.define(KEYED + 'name = "{NOME}: {STATO}"\nnotes = ["LIBERI", "ORA"]')
    for turn, status in enumerate(["aperto", "chiuso", "così così"]):
        rows = every(places(30), LIBERI=lambda row, n=turn: row["ID"][1:] * (n % 2) or "0")
        result = city.run(table([row | {"STATO": status, "ORA": f"{turn}:00"} for row in rows]))
    assert "30 modified" in result.out


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        (KEYED + 'address = "{INDIRIZZO}"', "INDIRIZZO"),
        (KEYED + 'name = "Punto {nome}"', "NOME"),
        (KEYED, "INDIRIZZO"),
        (KEYED, "STATO"),
    ],
)
def test_the_advice_for_a_renamed_field_works(city, settings, label):
    city.define(settings)
    city.run(table(places(9)))
    before = city.graph()
    renamed = table(every(places(9), ALTRO=lambda _: "x")).replace(label, "UBICAZIONE", 1)
    follow(city, settings, held(city, renamed))
    city.run()
    assert city.graph() == before


@pytest.mark.parametrize("has_run", [False, True])
def test_a_where_that_matches_nothing_is_named(city, has_run):
    city.define(KEYED)
    city.write("source.csv", table(places(9)))
    if has_run:
        city.run()
    city.define(KEYED + "where = \"STATO = 'Acceso'\"")
    said = city.fails("run", "p")
    assert "`where` matches none of its 9 records" in said
    assert "no records" not in said
