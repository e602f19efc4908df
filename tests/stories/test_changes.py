"""Changed and removed records reach the graph; the guard keeps accidents from it."""

import pytest

from siipipe.stores.triples.embedded import EmbeddedTriples
from tests.city import BASE, CASES, City, places, table


def case(name):
    return (CASES / f"{name}.csv").read_bytes()


def test_two_records_with_one_key_stop_the_run(city):
    city.define('key = ["codice"]')
    city.write("source.csv", case("11-duplicate-key"))
    assert "codice=A1: line 2 and line 4" in city.fails("run", "p")
    assert not city.graph()
    city.define('key = ["codice", "via"]')
    city.run()
    assert len(city.values("a")) == 3


def test_a_byte_order_mark_does_not_hide_the_key(city):
    city.define('key = ["codice"]\nname = "{localita}"')
    city.run(case("10-bom-semicolon"))
    assert city.values("v:organization-name") == {"007": "Borgo Alto", "012": "Ponte; lato sud"}


def test_a_deleted_record_can_come_back(city):
    city.define('key = ["codice"]')
    city.run(case("12-comes-back-v1"))
    first = city.graph()
    city.run(case("12-comes-back-v2"))
    assert city.changes() == {"modified": ["A1"], "removed": ["B2"]}
    city.run(case("12-comes-back-v3"))
    assert city.changes() == {"added": ["B2"], "modified": ["A1"]}
    assert city.graph() == first
    lives = {key: city.ok("history", "p", key, "--json").json for key in ("A1", "B2")}
    assert [step["fields"]["stato"] for step in lives["A1"]] == ["attiva", "guasta", "attiva"]
    assert [step["change"] for step in lives["B2"]] == ["added", "removed", "added"]


def test_an_empty_edition_is_held_until_approved(city):
    city.define('key = ["codice"]')
    city.run(case("14-goes-empty-v1"))
    good = city.status()
    city.write("source.csv", case("14-goes-empty-v2"))
    for _ in range(2):
        assert "2 of 2" in city.fails("run", "p")
    held = city.status()
    assert (held["state"], held["last_check"]) == ("held", good["last_check"])
    assert city.changes("p", "--held") == {"removed": ["A1", "B2"]}
    assert len(city.values("a")) == 2
    city.ok("approve", "p")
    city.run()
    assert city.graph() == city.current() == set()
    assert city.status()["state"] == "fine"


def test_approval_covers_only_the_held_records(city):
    city.define()
    city.run(table(places(20)))
    city.write("source.csv", table(places(10)))
    city.fails("run", "p")
    city.ok("approve", "p")
    city.write("source.csv", table(places(3)))
    assert "7 of 10" in city.fails("run", "p")
    city.ok("run", "p", "--offline")
    assert len(city.values("a")) == 10
    assert city.status()["state"] == "held"


ACCIDENTS = {
    "would be deleted": lambda rows: rows[5:],
    "lose their position": lambda rows: (
        [row | {"lon": "", "lat": ""} for row in rows[:5]] + rows[5:]
    ),
    "move over a kilometre": lambda rows: [
        row | {"ID": other["ID"]} for row, other in zip(rows, rows[::-1], strict=True)
    ],
    "take another record's place": lambda rows: [
        row | {"ID": other["ID"]} for row, other in zip(rows[1:], rows, strict=False)
    ],
    "which 20 records had and 1 now have": lambda rows: (
        rows[:1] + [row | {"INDIRIZZO": "#REF!"} for row in rows[1:]]
    ),
    "lost the field INDIRIZZO": lambda rows: [
        {label: text for label, text in row.items() if label != "INDIRIZZO"} for row in rows
    ],
}


@pytest.mark.parametrize("objection", ACCIDENTS)
def test_the_guard_holds_an_accident_and_a_good_edition_clears_it(city, objection):
    city.define('key = ["ID"]\naddress = "{INDIRIZZO}"')
    city.run(table(places(20)))
    before = city.graph()
    city.write("source.csv", table(ACCIDENTS[objection](places(20))))
    assert objection in city.fails("run", "p")
    assert city.graph() == before
    assert "4 removed" in city.run(table(places(16))).out
    assert "holds nothing" in city.fails("approve", "p")
    assert not city.status()["error"]


def test_an_approved_loss_of_a_field_does_not_fail_later_runs(city):
    city.define('key = ["ID"]\naddress = "{INDIRIZZO}"')
    city.run(table(places(5)))
    without = ACCIDENTS["lost the field INDIRIZZO"]
    city.write("source.csv", table(without(places(5))))
    city.fails("run", "p")
    city.ok("approve", "p")
    assert "1 added" in city.run(table(without(places(6)))).out
    assert not city.values("v:street-address")
    assert "the source no longer has: 1 (INDIRIZZO)" in city.ok("status").out


def test_the_guard_judges_both_editions_under_one_recipe(city):
    city.define('key = ["ID"]')
    city.run(table(places(30)))
    city.define("where = \"ID LIKE 'A1%'\"\nkey = ['NOME']")
    city.write("source.csv", table(places(30)[::-1]))
    message = city.fails("run", "p")
    assert "11 records would get a new IRI" in message
    assert "deleted" not in message
    city.ok("approve", "p")
    city.run()
    assert city.status()["records"] == 11
    assert city.ok("history", "p", "--json").json[-1]["cause"] == "recipe"
    city.define('key = ["NOME"]')
    city.write("source.csv", table([row for row in places(30) if row["ID"].startswith("A1")]))
    assert "19 of 30" in city.fails("run", "p")


def test_a_hold_keeps_the_graph_and_a_release_loads_the_net_change(city):
    city.define('key = ["ID"]')
    city.run(table(places(5)))
    before = city.graph()
    city.ok("hold", "p")
    for count in (7, 6):
        assert "on hold" in city.run(table(places(count))).out
    assert len(city.graph_folders()) == 3
    assert city.graph() == city.current() == before
    city.ok("verify")
    assert "6 triples added, 0 removed" in city.ok("release", "p").out
    assert len(city.values("a")) == 6


def test_an_edited_template_changes_the_graph_without_the_source(city):
    city.define()
    city.run(table(places(3)))
    (city.root / "source.csv").unlink()
    template = city.root / "models/serviceX.ttl"
    template.write_text(template.read_text().replace("v:organization-name", "skos:prefLabel"))
    city.fails("run", "p")
    city.ok("run", "p", "--offline")
    assert len(city.values("skos:prefLabel")) == 3
    assert not city.values("v:organization-name")
    assert city.status()["state"] == "failed", "the source is still gone"


def test_a_change_to_most_of_a_graph_leaves_the_other_graphs_whole(city, monkeypatch):
    monkeypatch.setattr(EmbeddedTriples, "few_triples", 10)
    for process, count in (("small", 2), ("p", 40)):
        city.define('key = ["ID"]', process, f"{process}.csv")
        city.run(table(places(count)), process, f"{process}.csv")
    city.define('key = ["ID"]\nmodel = "schemaX.ttl"', "p", "p.csv")
    assert " removed" in city.ok("run", "p").out
    assert len(city.values("schema:identifier")) == 40 and not city.values("v:organization-name")
    city.ok("verify")


def test_comments_and_the_period_are_no_part_of_the_recipe(city):
    city.define()
    city.run(table(places(3)))
    city.define('# checked hourly\nperiod = "1h"')
    city.run()
    assert len(city.versions()) == 1


def test_a_new_base_moves_the_graph(city):
    city.define()
    city.run(table(places(3)))
    city.configure(base_iri="https://example.org/id/")
    city.fails("run", "p")
    city.ok("approve", "p")
    city.run()
    graphs = {row["g"] for row in city.select("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }")}
    assert graphs == {"https://example.org/id/Servizi/p", "https://example.org/id/Metadati"}


def test_validators_spare_a_download_only_while_the_recipe_stands(city, portal):
    city.define(source=portal.publish("/a.csv", table(places(3)), headers={"ETag": '"1"'}))
    city.run()
    city.run()
    city.define('notes = ["ID"]', source=portal.url("/a.csv"))
    city.run()
    assert [request.headers["If-None-Match"] for request in portal.requests] == [None, '"1"', None]
    assert "ID: A1" in city.values("skos:note").values()


def test_a_graph_of_another_workspace_is_refused_until_reload(city, tmp_path):
    city.define()
    city.run(table(places(3)))
    other = City(tmp_path / "other")
    (city.root / "data/stores").rename(other.root / "data/stores")
    other.define()
    other.write("source.csv", table(places(2)))
    assert f"<{BASE}Servizi/p> holds triples" in other.fails("run", "p")
    assert len(other.values("a")) == 3
    other.ok("reload", "p")
    assert len(other.values("a")) == 2


def test_two_processes_cannot_share_a_graph(city):
    city.write("source.csv", table(places(3)))
    city.define('graph = "One"')
    city.define('graph = "One"', process="q")
    city.run()
    assert "belongs to p" in city.fails("run", "q")
