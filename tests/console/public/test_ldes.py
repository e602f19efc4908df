import rdflib

from siipipe.operations.publishing import events
from tests.city import places, table
from tests.console.visitor import Visitor

TREE = rdflib.Namespace("https://w3id.org/tree#")


def pages(city) -> dict[str, bytes]:
    """Every page but the first, from a server that has just started."""
    client, found, waiting = Visitor(city, public=True).client, {}, ["/ldes/p"]
    while waiting:
        answer = client.get(address := waiting.pop())
        assert answer.cache_control.immutable == (address != "/ldes/p")
        found[address] = answer.data
        waiting += set(map(str, rdflib.Graph().parse(answer.data).objects(None, TREE.node)))
    del found["/ldes/p"]
    return found


def members(page: bytes) -> int:
    return len(list(rdflib.Graph().parse(page).objects(None, TREE.member)))


def test_pages_never_change_and_hold_only_what_changed(city, monkeypatch):
    monkeypatch.setattr(events, "PAGE_SIZE", 4)
    city.define('key = "ID"')
    city.run(table(places(10)))
    before = pages(city)
    assert sorted(map(members, before.values())) == [2, 4, 4]
    city.define('key = "ID"\ngraph = "Other"')
    city.run(table(places(11)))
    after = pages(city)
    assert before.items() < after.items()
    assert [members(after[address]) for address in after.keys() - before.keys()] == [1]
    city.ok("remove", "p")
    assert Visitor(city, public=True).client.get("/ldes/p").status_code == 410
