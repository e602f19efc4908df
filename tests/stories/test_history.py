"""The past can be read, checked, repaired and followed."""

import csv
import io
import json
import re
import shutil

import pyoxigraph
import pytest

from tests.city import BASE, City, kml, kmz, places, table, triples
from tests.follower import followed


@pytest.fixture
def three_versions(city):
    """Gives each version's graph. A1 is edited and moved, then A5 is removed and A6 added."""
    city.define('key = ["ID"]')
    first = places(5)
    second = [first[0] | {"STATO": "Off", "lat": "43.702"}, *first[1:]]
    graphs = []
    for rows in (first, second, [*second[:4], places(6)[5]]):
        city.run(table(rows))
        graphs.append(city.graph())
    return graphs


def test_any_two_versions_can_be_compared(city, three_versions):
    assert city.changes("p", "1", "3") == {"added": ["A6"], "modified": ["A1"], "removed": ["A5"]}
    assert city.changes("p", "3", "2") == {"added": ["A5"], "removed": ["A6"]}
    [edit] = city.ok("diff", "p", "1", "2", "--json").json["modified"]
    assert edit["changes"]["STATO"] == {"old": "On", "new": "Off"}
    assert edit["moved_m"] == pytest.approx(111.2, abs=0.1)
    assert "STATO: On → Off" in city.ok("history", "p", f"{BASE}p/A1").out
    assert "The nearest keys are: A1" in city.fails("history", "p", "a1")


def test_old_graphs_are_slimmed_and_rebuilt_from_the_patches(city, three_versions):
    for folder, graph in zip(city.graph_folders(), three_versions, strict=True):
        assert triples(city.ok("export", "p", "--as-of", folder.name).out) == graph
    assert [(folder / "p.ttl").exists() for folder in city.graph_folders()] == [False, False, True]
    assert all((folder / "p.source.csv").exists() for folder in city.versions())
    assert "had no version" in city.fails("export", "p", "--as-of", "2001-01-01")


def test_a_version_that_was_never_mapped_can_be_exported(city):
    city.define('key = ["ID"]')
    city.write("source.csv", table(places(2)))
    assert city.luigi("Ingest", "--process", "p").code == 0
    city.run(table(places(3)))
    assert triples(city.ok("export", "p", "--as-of", "1").out) == {
        t for t in city.graph() if "/A3>" not in t
    }


@pytest.mark.parametrize("file_format", ["csv", "geojson", "kml"])
def test_an_export_reads_back_as_the_records(city, file_format):
    rows = [row | {"NOME": 'a <b> & "c"'} for row in places(2)]
    city.define('key = ["ID"]', source="a.kml")
    city.run(kml(rows), source="a.kml")
    city.ok("export", "p", "-o", f"out.{file_format}")
    records = [
        json.loads(line)
        for line in city.ok("inspect", f"out.{file_format}", "--json").out.splitlines()
    ]
    assert [(one["fields"]["ID"], one["fields"]["NOME"], str(one["lat"])) for one in records] == [
        ("A1", rows[0]["NOME"], "43.701"),
        ("A2", rows[0]["NOME"], "43.702"),
    ]


def test_csv_cells_cannot_become_formulas(city):
    city.define()
    city.run("@label,x\n=1+1,-3.5\n")
    for text in (
        city.ok("export", "p", "--format", "csv").out,
        (city.versions()[0] / "p.csv").read_text(),
    ):
        [row] = csv.DictReader(io.StringIO(text))
        assert (row["'@label"], row["x"]) == ("'=1+1", "-3.5")


def test_the_published_patches_give_the_graph(city, three_versions):
    assert followed(city) == {f"{BASE}Servizi/p": city.graph()}


def test_followers_move_with_a_renamed_graph(city, three_versions):
    graph = city.graph()
    file = city.root / "data/processes/p.toml"
    file.write_text('graph = "Other"\n' + file.read_text())
    city.run()
    assert followed(city) == {f"{BASE}Other": graph}
    city.ok("verify")


def test_no_text_is_taken_for_a_graphs_name(city):
    city.define('key = "ID"')
    for ending in (f" <{BASE}Servizi/p> .", " <a", " ."):
        city.run(table([places(1)[0] | {"NOME": f"Bar a b c{ending}"}]))
    assert followed(city) == {f"{BASE}Servizi/p": city.graph()} and city.graph() == city.current()
    city.ok("verify")


def test_the_catalogue_describes_the_loaded_version(city, three_versions):
    [row] = city.select("""SELECT * { ?d a dcat:Dataset; dcat:version ?version; void:entities ?n;
        dcat:distribution/spdx:checksum/spdx:checksumValue ?sum }""")
    newest = city.ok("history", "p", "--json").json[-1]
    assert (row["version"], row["n"], row["sum"]) == (newest["version"], "5", newest["sha256"])


def test_a_deprecated_service_stays_marked_until_it_returns(city):
    city.define('key = ["ID"]\non_delete = "deprecate"')
    city.run(table(places(3)))
    whole = city.graph()
    city.run(table(places(2)))
    removed_at = city.ok("history", "p", "--json").json[-1]["time"]
    assert city.values("owl:deprecated") == {"A3": "true"}
    assert city.values("prov:invalidatedAtTime")["A3"][:19] == removed_at[:19]
    assert whole < city.graph() == city.current()
    city.ok("reload")
    city.ok("verify")
    city.run(table(places(3)))
    assert city.graph() == whole


def tamper_with_store(city, update):
    pyoxigraph.Store(city.root / "data/stores/oxigraph").update(
        update.replace("<g>", f"<{BASE}Servizi/p>")
    )


def append_to(path, text):
    with path.open("a") as file:
        file.write(text)


DAMAGE = {
    "lacks <.*A2>": lambda city: tamper_with_store(
        city, f"DELETE WHERE {{ GRAPH <g> {{ <{BASE}p/A2> a ?o }} }}"
    ),
    "has also <urn:a>": lambda city: tamper_with_store(
        city, "INSERT DATA { GRAPH <g> { <urn:a> <urn:b> 1 } }"
    ),
    "current/p.ttl has also": lambda city: append_to(
        city.root / "data/Triple/current/p.ttl", "<urn:a> <urn:b> <urn:c> .\n"
    ),
    "p.ttl has been edited": lambda city: append_to(city.graph_folders()[-1] / "p.ttl", "junk\n"),
    "record store differs": lambda city: shutil.copyfile(
        *sorted(city.root.glob("data/stores/records-1/p/*"))[1:]
    ),
    "record store lacks": lambda city: shutil.rmtree(city.root / "data/stores"),
}


@pytest.mark.parametrize("finding", DAMAGE)
def test_verify_names_damage_and_reload_repairs_it(city, three_versions, finding):
    (city.root / "source.csv").unlink()
    city.ok("verify")
    DAMAGE[finding](city)
    assert re.search(finding, city.fails("verify"))
    city.ok("reload")
    city.ok("verify")
    assert city.graph() == three_versions[-1]


@pytest.mark.parametrize(
    "pattern", ["Dati/*/p/*/p.source.csv", "Dati/*/p/*/*.parquet", "Triple/*/p/*/*.rdfp"]
)
def test_verify_names_an_edited_original(city, three_versions, pattern):
    path = min((city.root / "data").glob(pattern))
    append_to(path, "\n")
    assert str(path) in city.fails("verify")


def test_a_rollback_stands_until_a_different_edition_arrives(city):
    city.define('key = ["ID"]', source="a.kmz")
    good, bad = places(4), [row | {"NOME": "x"} for row in places(4)]
    city.run(kmz(kml(good)), source="a.kmz")
    first = city.graph()
    city.run(kmz(kml(bad)), source="a.kmz")
    city.ok("rollback", "p", city.versions()[0].name)
    assert city.graph() == first
    city.run()
    city.run(kmz(kml(bad[::-1]), year=2021), source="a.kmz")
    assert (city.graph(), len(city.versions())) == (first, 3)
    city.define('key = ["ID"]\nnotes = ["NOME"]', source="a.kmz")
    city.run()
    assert city.values("skos:note")["A1"] == "NOME: Posto 1"
    assert "Rolled back" in city.ok("status").out
    city.run(kmz(kml(bad[:3])), source="a.kmz")
    assert set(city.values("v:organization-name").values()) == {"x"}
    assert "Rolled back" not in city.ok("status").out
    city.ok("verify")


def test_a_removed_process_stays_removed_and_keeps_its_history(city, three_versions):
    city.ok("remove", "p")
    assert (city.status()["triples"], city.status()["last_load"]) == (0, None)
    for command in (["run", "--all"], ["reload"], ["verify"]):
        city.ok(*command)
        assert not city.select("SELECT * { ?s ?p ?o }")
    assert not list((city.root / "data/Triple/current").iterdir())
    assert (city.status()["state"], len(city.versions())) == ("disabled", 3)
    city.define('key = ["ID"]')
    city.run()
    assert city.graph() == three_versions[-1]


def test_an_archive_of_2014_is_imported_under_its_own_dates(city):
    archive = {
        "2014-05-12T10:33:11.123/p.kmz": kmz(kml(places(9))),
        "2014-05-12T10:33:11.123/doc.kml": "unzipped beside it",
        "2014-06-01T08:00:00.000/p.kmz": b"cut short",
        "2014-07-01T08:00:00.000/p.kmz": kmz(kml(places(2))),
        "2015_03/17/09/4512/p.kmz": kmz(kml(places(8))),
        "1Last_file/p.kmz": kmz(kml(places(1))),
    }
    for name, content in archive.items():
        city.write(f"old/{name}", content)
    said = city.fails("import", "p", "old")
    assert "2 of the downloads" in said and "by the guard" in said and "approve" not in said
    assert [path.name for path in city.versions()] == [
        "2014-05-12T103311.123",
        "2015-03-17T094512.000",
    ]
    assert len(city.values("a sii:Service; a")) == 8
    city.ok("import", "p", "old")
    assert len(city.versions()) == 2


def test_a_workspace_can_move(city, three_versions, tmp_path):
    shutil.copytree(city.root, tmp_path / "moved", copy_function=shutil.copyfile)
    moved = City(tmp_path / "moved")
    assert "unchanged" in moved.run().out
    moved.run(table(places(5)))
    assert moved.graph() == three_versions[0]
    moved.ok("verify")


def test_status_says_that_lost_stores_need_a_run(city, three_versions):
    assert city.status()["message"] is None
    shutil.rmtree(city.root / "data/stores")
    assert "not loaded yet" in city.status()["message"]


def test_a_fault_in_a_query_is_placed_in_the_query_as_written(city):
    assert "line 1, column 29" in city.fails("query", "SELECT * { ?s geo:lat ?o } }")
