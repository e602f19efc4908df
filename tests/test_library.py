"""`from siipipe import Workspace`, used from a folder that is not the workspace."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import rdflib

from siipipe import SiipipeError, Workspace
from tests.city import BASE, REPOSITORY, places, table


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "places.csv").write_text(table(places(10)))
    return tmp_path / "places.csv"


@pytest.fixture
def town(source):
    town = Workspace.create("town")
    town.add("p", source.name, key="ID")
    return town


def test_a_run_gives_counts_and_sees_each_change(town, source, monkeypatch):
    monkeypatch.chdir("/")
    first = town.run("p")
    assert (first.added, first.records, first.triples_added) == (10, 10, len(town.graph("p")))
    source.write_text(table([places(1)[0] | {"STATO": "Off"}, *places(11)[2:]]))
    second = town.run("p")
    assert (second.added, second.modified, second.removed) == (1, 1, 1)
    third = town.run("p")
    assert (third.version, third.modified, third.triples_added) == (second.version, 0, 0)
    assert [record["key"] for record in town.diff("p")["removed"]] == ["A2"]
    assert town.verify() == {"p": [], "shared graphs": []}


def test_a_failure_raises_and_is_recorded(town, source):
    town.run("p")
    source.write_text(table(places(1)))
    with pytest.raises(SiipipeError, match="9 of 10 records would be deleted"):
        town.run("p")
    assert [status.state for status in town.status()] == ["held"]
    assert town.approve("p").counts.removed == 9
    assert town.run("p").records == 1
    with pytest.raises(SiipipeError, match="There is no process `q`"):
        town.records("q")


def test_many_runs_report_failures_in_their_results(town, source, city):
    (town.folder.processes / "dead.toml").write_text('source = "nowhere.csv"')
    dead, alive = town.run_many()
    assert (dead.step, alive.step, alive.added) == ("Download", None, 10)
    assert "nowhere.csv" in dead.error


def test_records_are_a_relation_at_any_moment(town, source):
    town.run("p")
    source.write_text(table(places(9)))
    town.run("p")
    assert town.records("p").filter("key = 'A3'").select("NOME, lon").fetchall() == [
        ("Posto 3", 11.203)
    ]
    today = datetime.now(UTC).date()
    counts = [len(town.records("p", as_of=when)) for when in (1, None, today, f"{today:%Y-%m}")]
    assert counts == [10, 9, 9, 9]
    with pytest.raises(SiipipeError, match="had no version at 2020-01"):
        town.records("p", as_of="2020-01")


def test_the_graph_is_the_live_one_unless_a_moment_is_given(town, source):
    town.run("p")
    town.hold("p")
    source.write_text(table(places(11)))
    town.run("p")
    new = rdflib.URIRef(f"{BASE}p/A11"), None, None
    assert isinstance(town.graph("p"), rdflib.Graph)
    assert new not in town.graph("p")
    assert new in town.graph("p", as_of=2)


def test_a_query_gives_python_values(town):
    town.run("p")
    values = (
        """(1.5 AS ?share) (true AS ?yes) ("2027-01-04"^^xsd:date AS ?day) ("a\\tb" AS ?text)"""
    )
    assert town.query(
        f"SELECT (MIN(?s) AS ?first) (COUNT(*) AS ?n) {values} {{ ?s geo:lat ?o }}"
    ) == [
        {
            "first": f"{BASE}p/A1",
            "n": 10,
            "share": Decimal("1.5"),
            "yes": True,
            "day": date(2027, 1, 4),
            "text": "a\tb",
        }
    ]
    assert town.query("SELECT ?unbound {}") == [{"unbound": None}]
    assert town.query("ASK { ?s geo:lat ?o }") is True
    assert len(town.query("CONSTRUCT WHERE { ?s geo:lat ?o }")) == 10


def test_a_run_does_not_import_rdflib(town):
    script = "import sys, siipipe; siipipe.Workspace('town').run('p'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "pyoxigraph" in modules
    assert "rdflib" not in modules


def test_the_librarys_page_runs_and_lists_every_method(city, monkeypatch):
    page = (REPOSITORY / "docs/library.md").read_text("utf-8")
    assert not [name for name in vars(Workspace) if name[0] != "_" and f"`{name}(" not in page]
    sample = REPOSITORY / "data/sample/colonnine_ricarica_1.kmz"
    city.write("colonnine_ricarica.kmz", sample.read_bytes())
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S))
    result = city.spawn("python", "-c", script)
    assert result.code == 0, result.err
    assert result.out == "".join(re.findall(r"```text\n(.*?)```", page, re.S))
