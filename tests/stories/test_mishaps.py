"""Files that go missing, commands that cross, and settings that are refused."""

import shutil

import pytest

from siipipe.runs.perform import perform
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Run
from siipipe.steps.chain import STEPS
from siipipe.workspace.layout import open_workspace
from tests.city import places, table


@pytest.fixture
def loaded(city):
    city.define('key = ["ID"]')
    city.run(table(places(10)))
    return city


@pytest.fixture
def slow_run(loaded, monkeypatch):
    """A run that has downloaded 11 records, and is yet to parse them."""
    monkeypatch.chdir(loaded.root)
    loaded.write("source.csv", table(places(11)))
    with claimed_run_id(open_workspace()) as run_id:
        run = Run(open_workspace().process("p"), run_id)
        perform(run, STEPS["Download"])
        perform(run, STEPS["Unzip"])
        yield run


@pytest.mark.parametrize("later_count", [10, 12], ids=["as before", "different"])
def test_an_overtaken_download_is_discarded(loaded, slow_run, later_count):
    loaded.run(table(places(later_count)))
    perform(slow_run, STEPS["ParsedCSV"])
    assert loaded.status()["records"] == later_count


def test_an_older_download_does_not_clear_the_guard(loaded, slow_run):
    loaded.write("source.csv", table(places(1)))
    loaded.fails("run", "p")
    perform(slow_run, STEPS["ParsedCSV"])
    assert loaded.status()["state"] == "held"
    loaded.ok("approve", "p")
    assert not loaded.status()["error"]


def test_a_run_under_way_does_not_undo_a_removal(loaded, slow_run):
    perform(slow_run, STEPS["ParsedCSV"])
    loaded.ok("remove", "p")
    for step in list(STEPS.values())[3:]:
        perform(slow_run, step)
    assert not loaded.graph()


@pytest.mark.parametrize("which", [0, -1], ids=["oldest", "newest"])
def test_a_missing_dated_folder_is_never_built_on(loaded, which):
    loaded.run(table(places(11)))
    before = loaded.graph()
    shutil.rmtree(loaded.versions()[which])
    loaded.write("source.csv", table(places(10)))
    for command in (["run", "p"], ["verify"]):
        assert "is missing. Restore it" in loaded.fails(*command)
    assert loaded.graph() == before


@pytest.mark.parametrize("damage", ["deleted", "emptied"])
def test_disposable_state_can_be_lost(loaded, damage):
    (loaded.root / "source.csv").unlink()
    loaded.fails("run", "p")
    loaded.write("data/state/errors/cut.json", "")
    for path in list(loaded.root.glob("data/state/**/*.json")):
        path.unlink() if damage == "deleted" else path.write_bytes(b"")
    assert "1 added" in loaded.run(table(places(11))).out
    assert loaded.status()["state"] == "fine"


def test_a_rollback_outlives_the_state_folder(loaded):
    loaded.run(table(places(11)))
    loaded.ok("rollback", "p", "1")
    shutil.rmtree(loaded.root / "data/state")
    loaded.run()
    assert len(loaded.values("a")) == 10
    loaded.run(table(places(10)))
    assert "1 added" in loaded.run(table(places(11))).out, "the source's own return ended it"


def test_a_refused_graph_name_leaves_the_old_graph(loaded):
    loaded.define(process="q")
    loaded.run(process="q")
    loaded.define('key = ["ID"]\ngraph = "Servizi/q"')
    assert "belongs to q" in loaded.fails("run", "p")
    assert len(loaded.values("a")) == 10


def test_a_step_that_is_passed_over_clears_no_failure(loaded):
    (loaded.root / "source.csv").unlink()
    loaded.fails("run", "p")
    loaded.define("enabled = false")
    loaded.run()
    assert loaded.status()["error"]


def test_a_run_id_cannot_be_a_path(loaded):
    assert loaded.luigi("LoadTriples", "--process", "p", "--run-id", "..").code == 1
    assert len(loaded.versions()) == 1


def test_a_new_key_deprecates_nothing(city):
    city.define('key = ["ID"]\non_delete = "deprecate"')
    city.run(table(places(3)))
    city.define('key = ["NOME"]\non_delete = "deprecate"')
    city.write("source.csv", table(places(4)))
    city.fails("run", "p")
    city.ok("approve", "p")
    city.run()
    assert len(city.values("a")) == 4


def test_a_deprecated_record_keeps_its_own_properties(city):
    settings = 'key = ["ID"]\non_delete = "deprecate"\n[properties]\n{}"schema:a" = "{{STATO}}"'
    city.define(settings.format(""))
    city.run(table(places(2)))
    city.run(table(places(1)))
    city.define(settings.format('"schema:b" = "{NOME}"\n'))
    city.run()
    assert city.values("schema:a") == {"A1": "On", "A2": "On"}
    assert city.values("schema:b") == {"A1": "Posto 1"}


def test_sql_knows_a_label_by_todays_spelling(city):
    city.define()
    city.run("N CIVICO,x\n1,a\n2,b\n")
    city.define("where = \"N_CIVICO = '1'\"")
    assert "1 record:" in city.run("N_CIVICO,x\n1,a\n2,b\n").out


@pytest.mark.parametrize("clock", ["now()", "current_date"])
def test_sql_cannot_read_the_clock(loaded, clock):
    loaded.define(f'where = "year({clock}) > 2000"')
    assert "would not always give the same graph" in loaded.fails("run", "p")
