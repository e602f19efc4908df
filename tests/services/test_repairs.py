"""A dated folder is mended from HBase, and a server that has lost a graph is noticed."""

import pytest

from siipipe.stores.opening import open_triples
from siipipe.workspace.layout import open_workspace
from tests.city import BASE, City, places, table
from tests.services.fixtures import emptied_triple_store, new_prefix, running

pytestmark = pytest.mark.services


def loaded(root, **settings) -> City:
    city = City(root, **settings)
    city.define('key = ["ID"]')
    for count in (10, 9):
        city.run(table(places(count)))
    return city


def test_a_version_is_mended_from_hbase(tmp_path):
    city = loaded(tmp_path, records=running("hbase").url, table_prefix=new_prefix())
    before = city.ok("diff", "p", "--json").json
    for version in city.versions():
        (version / "changes.parquet").unlink()
    city.ok("reload")
    assert city.ok("diff", "p", "--json").json == before
    city.ok("verify")


def test_a_graph_that_a_server_has_lost_is_told_and_loaded_again(tmp_path):
    city = loaded(tmp_path, triples=emptied_triple_store("oxigraph"))
    with open_triples(open_workspace(city.root)) as store:
        store.drop(f"{BASE}Servizi/p")
    for command in (["query", "ASK {}"], ["status"], ["doctor"]):
        assert "siipipe reload p" in city.fails(*command)
    (city.root / "source.csv").unlink()
    city.fails("run", "--due")
    assert len(city.values("a")) == 9
