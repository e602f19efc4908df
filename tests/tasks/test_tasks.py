"""The `luigi` command, failures, and commands that run at once."""

import errno
from datetime import UTC, datetime

import pytest

from siipipe import files
from siipipe.steps import parse
from siipipe.workspace import drafts
from tests.city import CASES, places, table


@pytest.fixture
def ready(city):
    city.define('key = ["ID"]')
    city.write("source.csv", table(places(5)))
    return city


def test_each_task_runs_by_its_own_name_and_goes_no_further(ready):
    results = {
        "Download": "runs/p.unparsed/edition/p.source.csv",
        "Unzip": "runs/p.unparsed/Unzip.json",
        "ParsedCSV": "Dati/Servizi/p/*",
        "HBaseLoaded": "stores/records-1/p/*",
        "Staged": "stores/staging/p/*",
        "TriplesTTL": "Triple/Servizi/p/*",
        "Loaded": "Triple/current/p.ttl",
    }
    for task, pattern in results.items():
        assert not list((ready.root / "data").glob(pattern))
        assert ready.luigi(task, "--process", "p").code == 0
        assert len(list((ready.root / "data").glob(pattern))) == 1
    assert not list(ready.root.glob("data/stores/staging/p")) + list(ready.root.glob("data/runs/*"))
    assert not ready.errors()


def test_one_dead_source_does_not_stop_the_others(ready):
    ready.define(process="dead", source="nowhere.csv")
    ready.define(process="bad name")
    ready.define(process="q")
    result = ready.luigi("LoadAll", "--workers", "2")
    assert result.code == 1
    assert "Traceback" not in result.err
    assert len(ready.values("a")) == len(ready.values("a", "q")) == 5
    assert sorted((row["process"], row["kind"]) for row in ready.errors()) == [
        ("bad name", "errorHTTP"),
        ("dead", "errorHTTP"),
    ]


def test_two_commands_at_once_make_one_version(ready):
    commands = [
        ("siipipe", "run", "p"),
        ("luigi", "--module", "siipipe", "LoadTriples", "--process", "p"),
    ]
    children = [ready.start(*command) for command in commands * 2]
    assert [(child.communicate(), child.returncode)[1] for child in children] == [0] * 4
    assert len(ready.versions()) == 1
    ready.ok("verify")


def test_the_flag_clears_when_the_step_that_failed_succeeds(ready):
    model = (ready.root / "models/serviceX.ttl").read_text()
    ready.write("models/p.ttl", model.replace('"note"', '"nota"'))
    assert "`note`" in ready.fails("run", "p")
    assert ready.luigi("Ingest", "--process", "p").code == 0
    assert ready.status()["error"]
    ready.fails("status")
    ready.write("models/p.ttl", model)
    ready.run()
    [row] = ready.errors()
    assert (row["phase"], row["step"], row["kind"]) == ("B", "TriplesTTL", "errorKarma")
    assert row["time"] < row["resolved"]
    assert not ready.status()["error"]


def test_a_step_that_leaves_out_an_output_fails_and_is_redone(city, monkeypatch):
    city.define('key = ["codice"]')
    city.write("source.csv", (CASES / "12-comes-back-v1.csv").read_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(parse, "write_manifest", lambda *_: None)
        city.fails("run", "p")
    assert not city.versions()
    city.run()
    assert city.changes() == {"added": ["A1", "B2"]}


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(ready, monkeypatch):
    ready.run()
    before = ready.graph()
    ready.write("source.csv", table(places(6)))

    with monkeypatch.context() as patch:
        patch.setattr(drafts, "write_csv", no_space)
        assert "Free some disk space" in ready.fails("run", "p")
    assert ready.graph() == before
    assert "1 added" in ready.run().out


def test_versions_sort_even_if_the_clock_has_gone_back(ready):
    ready.run()
    ahead = f"{datetime.now(UTC).year + 1}-01-01T000000.000"
    (ready.root / "data/Triple/Servizi/p" / ahead).mkdir()
    ready.write("source.csv", table(places(6)))
    assert ready.luigi("Ingest", "--process", "p").code == 0
    assert ready.versions()[-1].name == ahead[:-1] + "1"


def test_due_runs_only_what_is_due_and_backs_off(ready):
    ready.define(process="dead", source="nowhere.csv")
    assert "p: 5 records" in ready.fails("run", "--due")
    assert ready.ok("run", "--due").out == ""
    assert len(ready.errors()) == 1


def test_passwords_stay_out_of_every_file_and_message(city, portal, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    address = portal.publish("/a.csv", table(places(2))).replace("//", "//me:hunter3@")
    city.define('[headers]\nAuthorization = "${TOKEN}"', source=f"{address}?api_key=hunter4")
    said = city.run().out
    portal.publish("/a.csv", status=404)
    said += city.fails("run", "p") + city.fails("status", "--json")
    written = [path for path in city.root.rglob("*") if path.is_file() and path.suffix != ".toml"]
    assert "hunter" not in said
    assert not [path for path in written if b"hunter" in path.read_bytes()]


def test_a_run_fails_even_if_there_is_no_room_to_say_why(ready, monkeypatch):
    monkeypatch.setattr(files, "write_json", no_space)
    assert "The disk is full" in ready.fails("run", "p")
