"""`shapes`: a version that violates its shapes stays out of the graph until it is approved."""

import pytest

from siipipe.build import shapes
from siipipe.mapping.shapes import Shapes
from tests.city import places, table

PREFIXES = """
@prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix sii: <http://www.disit.dinfo.unifi.it/SiiMobility#> .
@prefix v: <http://www.w3.org/2006/vcard/ns#> .
"""
NAMED = """[] sh:targetClass sii:Service ;
  sh:property [ sh:path v:organization-name ; sh:pattern "^Posto" ; sh:message "Not a place." ] ;
  sh:property [ sh:path v:street-address ; sh:minCount 1 ; sh:severity sh:Warning ] ."""
UNIQUE_NAMES = """[] sh:targetClass sii:Service ; sh:property [ sh:maxCount 1 ;
  sh:path ( v:organization-name [ sh:inversePath v:organization-name ] ) ;
  sh:message "Twice." ] ."""


def edited(**rows):
    return table([row | rows.get(row["ID"], {}) for row in places(10)])


def with_shapes(city, text):
    city.write("models/p.shacl.ttl", PREFIXES + text)
    city.define('key = ["ID"]\nshapes = "models/p.shacl.ttl"')
    city.write("source.csv", edited())
    return city


def findings(city):
    return {one["what"].split()[0]: one["examples"] for one in city.status()["problems"]}


@pytest.fixture
def checked(city):
    with_shapes(city, NAMED).run()
    return city


def test_a_violation_is_held_back_and_once_approved_is_only_reported(checked):
    before, violation = checked.graph(), "A3, v:organization-name = Bar: Not a place"
    checked.write("source.csv", edited(A3={"NOME": "Bar"}))
    assert violation in checked.fails("run", "p")
    assert (checked.graph(), checked.status()["state"]) == (before, "held")
    checked.ok("approve", "p")
    checked.run(edited(A3={"NOME": "Bar", "STATO": "Off"}))
    assert checked.values("v:organization-name")["A3"] == "Bar"
    checked.run(edited(A3={"NOME": "Bar"}, A4={"STATO": "Off"}))
    checked.ok("rollback", "p", "3")
    checked.run(edited(A3={"NOME": "Bar"}, A5={"STATO": "Off"}))
    assert findings(checked) == {"violations": [violation]}
    checked.run(edited())
    assert not findings(checked)


def test_a_warning_is_reported_for_as_long_as_it_stands(checked):
    checked.run(edited(A1={"INDIRIZZO": ""}))
    checked.run(edited(A1={"INDIRIZZO": ""}, A2={"INDIRIZZO": ""}))
    named = [example.partition(": ")[0] for example in findings(checked)["warnings"]]
    assert named == ["A1, v:street-address", "A2, v:street-address"]


def test_only_the_changed_records_are_checked(checked, monkeypatch):
    seen, real = set(), Shapes.findings
    monkeypatch.setattr(
        Shapes, "findings", lambda self, data: seen.update(data.subjects()) or real(self, data)
    )
    checked.run(edited(A7={"STATO": "Off"}))
    assert [node.rpartition("/")[2] for node in seen] == ["A7"]


def test_every_part_of_a_large_version_is_checked(city, monkeypatch):
    monkeypatch.setattr(shapes, "_RECORDS_AT_ONCE", 3)
    with_shapes(city, NAMED.replace("^Posto", "^Bar"))
    assert "violations of p.shacl.ttl: 10 (" in city.fails("run", "p")


def test_a_shape_that_compares_records_sees_them_all(city, monkeypatch):
    monkeypatch.setattr(shapes, "_RECORDS_AT_ONCE", 3)
    with_shapes(city, UNIQUE_NAMES).run()
    city.write("source.csv", edited(A9={"NOME": "Posto 1"}))
    assert "A1: Twice; A9: Twice" in city.fails("run", "p")


def test_new_shapes_check_every_record_and_preview_says_the_same(checked):
    checked.write("models/p.shacl.ttl", PREFIXES + NAMED.replace("^Posto", "^Posto .$"))
    violation = "A10, v:organization-name = Posto 10: Not a place"
    assert violation in checked.ok("preview", "p").err
    assert violation in checked.fails("run", "p")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (NAMED.replace("minCount", "minCont"), "Did you mean `minCount`?"),
        (NAMED.replace("minCount 1", 'minCount "one"'), "p.shacl.ttl is not valid SHACL"),
        (NAMED.replace('"^Posto"', '"("'), "p.shacl.ttl is not valid SHACL"),
        (NAMED.replace("v:street", "w:street"), "p.shacl.ttl is not valid Turtle"),
        (NAMED[:-9], "p.shacl.ttl is not valid Turtle"),
        (NAMED.replace("sii:Service", "sii:Services"), "so nothing was checked"),
    ],
    ids=["misspelt", "wrong value", "bad pattern", "unknown prefix", "cut short", "no target"],
)
def test_shapes_that_could_check_nothing_are_refused(city, wrong, message):
    assert message in with_shapes(city, wrong).fails("run", "p")
    assert not city.versions()


@pytest.mark.parametrize("term", ["class", "in", "and", "or", "not"])
def test_a_term_that_python_reserves_is_no_misspelling(term):
    assert Shapes(f"{PREFIXES}[] sh:{term} () .", "p.shacl.ttl").is_local


def test_a_property_that_leads_to_another_record_finds_it_unchanged(city):
    with_shapes(
        city,
        """[] sh:targetClass sii:Service ;
        sh:property [ sh:path <http://schema.org/containedInPlace> ; sh:class sii:Service ] .""",
    )
    city.define(
        'key = ["ID"]\nshapes = "models/p.shacl.ttl"\n[properties]\n'
        '"schema:containedInPlace" = { value = "p/{IN}", type = "iri" }'
    )
    city.run(edited(A2={"IN": "A1"}))
    city.run(edited(A2={"IN": "A1", "STATO": "Off"}))
    city.write(
        "source.csv",
        edited(A1={"ID": "B1", "NOME": "Nuovo", "lon": "11.3"}, A2={"IN": "A1", "STATO": "Off"}),
    )
    assert "A2, schema:containedInPlace" in city.fails("run", "p")
