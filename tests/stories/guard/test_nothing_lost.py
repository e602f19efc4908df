"""Repairs that lose nothing, and graphs that are whole or say that they are not."""

import shutil

import pytest

from siipipe.stores.triples.embedded import EmbeddedTriples
from tests.city import places, table
from tests.console.visitor import Visitor

COUNT = "SELECT (count(*) AS ?n) { ?s ?p ?o }"


@pytest.fixture
def loaded(city):
    city.define('key = ["ID"]')
    for count in (10, 11):
        city.run(table(places(count)))
    return city


def spoil(path, how):
    path.unlink() if how == "gone" else path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize("how", ["gone", "cut"])
@pytest.mark.parametrize("command", ["reload", "run"])
def test_a_damaged_version_is_mended_from_the_record_store(loaded, how, command):
    changes = loaded.versions()[0] / "changes.parquet"
    whole = changes.read_bytes()
    spoil(changes, how)
    assert "siipipe reload" in loaded.fails("verify")
    loaded.write("source.csv", table(places(12)))
    loaded.ok(command, "p")
    assert changes.read_bytes() == whole
    loaded.ok("verify")


def test_with_no_good_copy_reload_changes_nothing(loaded):
    stored = sorted(loaded.root.glob("data/stores/records-1/p/*"))
    for path in (stored[0], loaded.versions()[0] / "changes.parquet"):
        spoil(path, "cut")
    before = [path.read_bytes() for path in stored]
    assert "Restore the file from a backup" in loaded.fails("reload")
    assert [path.read_bytes() for path in stored] == before


@pytest.mark.parametrize("which", [0, -1], ids=["oldest", "newest"])
def test_reload_keeps_the_stores_copy_of_a_folder_that_is_gone(loaded, which):
    shutil.rmtree(loaded.versions()[which])
    assert "is missing" in loaded.fails("reload")
    assert len(list(loaded.root.glob("data/stores/records-1/p/*"))) == 2


def test_reload_mends_the_other_kept_files_or_says_that_it_cannot(loaded):
    for path in [*loaded.root.glob("data/Dati/Ricette/*"), loaded.versions()[1] / "p.source.csv"]:
        spoil(path, "cut")
    loaded.ok("reload")
    loaded.ok("verify")
    spoil(loaded.versions()[0] / "p.source.csv", "gone")
    assert "no good copy of" in loaded.fails("reload")


def interrupt_a_reload(city, monkeypatch):
    def load_a_part(store, marker, triples):
        store._clear(marker)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedTriples, "replace", load_a_part)
        assert city.siipipe("reload").code


def delete_the_store(city, _):
    shutil.rmtree(city.root / "data/stores/oxigraph")


@pytest.mark.parametrize("mishap", [interrupt_a_reload, delete_the_store])
@pytest.mark.parametrize("is_on_hold", [False, True], ids=["following", "on hold"])
def test_a_graph_that_is_not_whole_is_told_and_mended_with_the_source_down(
    loaded, monkeypatch, mishap, is_on_hold
):
    before = loaded.graph()
    if is_on_hold:
        loaded.ok("hold", "p")
        loaded.run(table(places(12)))
    mishap(loaded, monkeypatch)
    for command in (["query", COUNT], ["status"], ["doctor"]):
        assert "siipipe reload p" in loaded.fails(*command)
    (loaded.root / "source.csv").unlink()
    if mishap is delete_the_store:
        assert "FAILED at Download" in loaded.fails("run", "--due")
    else:
        loaded.fails("run", "p")
    assert loaded.graph() == before


@pytest.mark.parametrize("public", [False, True], ids=["console", "public"])
def test_the_server_answers_nothing_from_a_graph_that_is_not_whole(loaded, monkeypatch, public):
    interrupt_a_reload(loaded, monkeypatch)
    client = Visitor(loaded, public=public).client
    assert client.get("/sparql", query_string={"query": COUNT}).status_code == 503
    assert client.get("/resource/p/A1").status_code == 503


def test_an_approved_download_is_loaded_though_the_source_is_down(loaded):
    loaded.write("source.csv", table(places(3)))
    loaded.fails("run", "p")
    loaded.ok("approve", "p")
    (loaded.root / "source.csv").unlink()
    assert loaded.luigi("Ingest", "--process", "p").code
    assert len(loaded.values("a")) == 11, "that job does not load"
    loaded.fails("run", "p")
    assert len(loaded.values("a")) == 3
