"""A process or a graph gets another name, and a model asks for more than a process has."""

import json

import pytest

from tests.city import BASE, places, table, triples

GRAPHS = "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }"


@pytest.fixture
def loaded(city):
    city.define('key = ["ID"]')
    for count in (4, 5):
        city.run(table(places(count)))
    return city


def rename(city, *also):
    for name in ("processes/p.toml", "Dati/Servizi/p", "Triple/Servizi/p", *also):
        path = city.root / "data" / name
        path.rename(path.with_stem("q"))


@pytest.mark.parametrize(
    "also", [(), ("Triple/current/p.ttl", "Triple/feed/p.json", "state/processes/p")]
)
def test_a_renamed_process_takes_its_graph_with_it(loaded, also):
    first = loaded.ok("export", "p", "--as-of", "1").out
    rename(loaded, *also)
    assert also or "run it under its new name" in loaded.fails("verify")
    assert "5 records would get a new IRI" in loaded.fails("run", "q")
    assert loaded.status("q")["state"] == "held"
    loaded.ok("approve", "q", "--load")
    assert {row["g"] for row in loaded.select(GRAPHS)} == {f"{BASE}Servizi/q", f"{BASE}Metadati"}
    assert loaded.values("a", "q").keys() == {f"A{number}" for number in range(1, 6)}
    assert [one["process"] for one in loaded.ok("status", "--json").json] == ["q"]
    assert triples(loaded.ok("export", "q", "--as-of", "1").out) == triples(first)
    loaded.ok("verify")


def test_a_graph_whose_folders_are_gone_can_be_removed(loaded):
    rename(loaded)
    (loaded.root / "data/processes/q.toml").unlink()
    assert "siipipe remove p" in loaded.fails("status")
    loaded.ok("remove", "p")
    assert not loaded.select(GRAPHS)


def followed(city) -> dict[str, set[str]]:
    """What a follower of the feed ends up with."""
    feed, quads, graphs = city.root / "data/Triple/feed", set(), {}
    for entry in json.loads((feed / "p.json").read_text())["patches"]:
        lines = (feed / entry["patch"]).read_text().splitlines()
        quads -= {line[2:] for line in lines if line.startswith("D ")}
        quads |= {line[2:] for line in lines if line.startswith("A ")}
    for triple, graph, _ in (quad.rsplit(" ", 2) for quad in quads):
        graphs.setdefault(graph, set()).update(triples(f"{triple} ."))
    return graphs


def test_followers_of_the_feed_get_the_whole_graph_under_its_new_name(loaded):
    for name, count in (("Nuovo", 5), ("Nuovo", 6), ("Servizi/p", 6)):
        loaded.define(f'key = ["ID"]\ngraph = "{name}"')
        loaded.run(table(places(count)))
        assert followed(loaded) == {f"<{BASE}{name}>": loaded.current()}
    loaded.ok("verify")


def test_a_graph_that_gets_its_name_back_while_on_hold_is_right(loaded):
    loaded.ok("hold", "p")
    for name, count in (("Nuovo", 6), ("Servizi/p", 4)):
        loaded.define(f'key = ["ID"]\ngraph = "{name}"\nmax_removed = 1')
        loaded.run(table(places(count)))
    loaded.ok("release", "p")
    assert len(loaded.values("a")) == 4


PREFIXES = (
    "@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix rml: <http://semweb.mmlab.be/ns/rml#> ."
)
JOINED = """
<#Stop> rr:logicalTable [ %s ] ; rr:subjectMap [ rr:template "X/{FinalKey}" ] ;
  rr:predicateObjectMap [ rr:predicate <urn:in> ; rr:objectMap [ rr:parentTriplesMap <#Zone> ;
    rr:joinCondition [ rr:child "ID" ; rr:parent "ID" ] ] ] .
<#Zone> rr:logicalTable [ rr:tableName "zones" ] ; rr:subjectMap [ rr:template "zone/{ID}" ] ."""
RML = (
    """<#Stop> rml:logicalSource [ rml:source "a.csv" ] ; rr:subjectMap [ rml:reference "ID" ] ."""
)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (JOINED % 'rr:tableName "stops"', "two tables, `stops` and `zones`"),
        (JOINED % 'rr:sqlQuery "SELECT * FROM X"', "two tables, `X` and `zones`"),
        (RML, "it is an RML model"),
    ],
)
def test_a_model_that_a_process_cannot_run_is_refused(loaded, model, fault):
    before = loaded.graph()
    loaded.write("models/p.ttl", PREFIXES + model)
    for command in ("preview", "run"):
        assert fault in loaded.fails(command, "p")
    assert loaded.graph() == before
