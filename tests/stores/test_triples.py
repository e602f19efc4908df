"""The triple store's contract, and what is particular to each server."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from pyoxigraph import RdfFormat, parse

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.stores.opening import open_triples
from siipipe.stores.protocols import LOADING, Marker
from siipipe.stores.triples import embedded, sparql_servers
from siipipe.stores.triples.literals import by_value
from tests.services.fixtures import (
    TRIPLE_SERVERS,
    emptied_triple_store,
    on_servers,
    running,
    workspace_with,
)
from tests.services.relay import Cut, relay

GRAPH = "http://example.org/Servizi/città"
OTHER = "http://example.org/Servizi/other"
XSD = "http://www.w3.org/2001/XMLSchema#"
WKT = "<http://www.opengis.net/ont/geosparql#wktLiteral>"
TEXTS = [
    r'"Sant’Ilario \"3\" } ; # 😀"',
    r'"C:\\users\\u0041 \\"',
    '"line\\nfeed\\r\\t\u2028\u0085"',
    '""',
    '"ciao"@it',
    "<http://example.org/Città%20%282%29>",
]
VALUES = [
    f'"43.773123456789012345"^^<{XSD}decimal>',
    f'"1.50"^^<{XSD}decimal>',
    f'"43.7731234567"^^<{XSD}float>',
    f'"true"^^<{XSD}boolean>',
    f'"007"^^<{XSD}int>',
    f'"0.1234567890123425"^^<{XSD}decimal>',
    f'"11.25675"^^<{XSD}float>',
    f'"1.17731234567E-5"^^<{XSD}double>',
    f'"MULTIPOINT ((11.20 43.12345678901234567), (11.0 -0.1))"^^{WKT}',
    f'"MULTIPOLYGON (((1 1, 2 2, 2 1, 1 1)), ((5 5, 6 6, 6 5, 5 5)))"^^{WKT}',
    f'"GEOMETRYCOLLECTION (POINT (1 1), LINESTRING (1 1, 2 2))"^^{WKT}',
    f'"2027-01-03T10:00:00.000+00:00"^^<{XSD}dateTime>',
    f'"LINESTRING ({", ".join(f"11.{n} 43.{n}" for n in range(20_000))})"^^{WKT}',
]


@pytest.fixture(params=["embedded", *on_servers(*TRIPLE_SERVERS)])
def workspace(request, tmp_path):
    url = "" if request.param == "embedded" else emptied_triple_store(request.param)
    return workspace_with(tmp_path, triples=url)


@pytest.fixture
def store(workspace):
    with open_triples(workspace) as opened:
        yield opened


@pytest.fixture
def file(tmp_path):
    numbers = count()

    def write(*objects):
        path = tmp_path / f"{next(numbers)}.nt"
        lines = (f"<http://example.org/s> <http://example.org/p> {term} .\n" for term in objects)
        path.write_bytes("".join(lines).encode())
        return path

    return write


def marker(version, graph=GRAPH):
    return Marker(graph, "workspace", "città", version, f"digest of {version}")


def numbered(start, stop):
    return [f'"{number}"' for number in range(start, stop)]


def triples_in(path):
    return set(parse(path=path, format=RdfFormat.N_TRIPLES))


def held(store, file, graph=GRAPH):
    store.dump(graph, out := file())
    return triples_in(out)


def test_a_graph_is_filled_changed_replaced_and_dropped(store, file):
    assert (store.markers(), store.is_empty(GRAPH)) == ([], True)
    store.replace(marker("v1", OTHER), file('"a"', '"b"'))
    store.replace(marker("v1"), file('"a"', '"b"'))
    assert not store.is_empty(GRAPH)
    store.apply(marker("v2"), file('"a"'), file('"c"'))
    assert held(store, file) == triples_in(file('"b"', '"c"'))
    store.apply(marker("v3"), file(), file())
    assert set(store.markers()) == {marker("v3"), marker("v1", OTHER)}
    store.replace(marker("v4"), file('"d"'))
    assert held(store, file) == triples_in(file('"d"'))
    store.replace(marker("v5"), file())
    assert store.is_empty(GRAPH)
    store.apply(marker("v6"), file(), file('"a"'))
    store.drop(GRAPH)
    store.drop(GRAPH)
    assert (store.markers(), store.is_empty(GRAPH)) == ([marker("v1", OTHER)], True)
    assert held(store, file, OTHER) == triples_in(file('"a"', '"b"'))


def test_text_is_stored_exactly_by_either_route(store, file):
    store.replace(marker("v1", OTHER), file(*TEXTS))
    store.apply(marker("v1"), file(), file(*TEXTS))
    assert held(store, file) == held(store, file, OTHER) == triples_in(file(*TEXTS))


def test_typed_literals_keep_their_values(store, file):
    def values(path):
        return by_value(path.read_text(), rounded=store.rounds_numbers)

    store.replace(marker("v1"), file(*VALUES))
    store.dump(GRAPH, dump := file())
    assert values(dump) == values(file(*VALUES))
    assert len(values(dump)) == len(VALUES)


def test_whatever_was_loaded_can_be_removed(store, file):
    everything = file(*reversed(VALUES), *TEXTS, f'"P1D"^^<{XSD}duration>')
    store.replace(marker("v1"), everything)
    store.apply(marker("v2"), everything, file())
    assert held(store, file) == set()


def test_a_large_delta_is_applied(store, file):
    store.replace(marker("v1"), file(*numbered(0, 13_000)))
    store.apply(marker("v2"), file(*numbered(0, 12_000)), file(*numbered(13_000, 25_000)))
    assert held(store, file) == triples_in(file(*numbered(12_000, 25_000)))


def test_the_embedded_store_applies_a_delta_over_its_limit_in_pieces(tmp_path, file):
    with open_triples(workspace_with(tmp_path)) as store:
        store.most_update_bytes = 10
        store.replace(marker("v1"), file('"a"', '"b"'))
        store.apply(marker("v2"), file('"a"'), file('"c"'))
        assert store.markers() == [marker("v2")]
        assert held(store, file) == triples_in(file('"b"', '"c"'))
        with pytest.raises(SyntaxError):
            store.apply(marker("v3"), file('"b"'), file('"open'))
        assert store.markers() == [marker("v2")]
        assert held(store, file) == triples_in(file('"b"', '"c"'))


@pytest.mark.parametrize("others", [3, 300], ids=["by copying the rest", "by deleting"])
def test_the_embedded_store_replaces_a_large_graph_whole_or_not_at_all(tmp_path, file, others):
    workspace, old, rest = workspace_with(tmp_path), file(*numbered(0, 50)), numbered(0, others)
    with open_triples(workspace) as store:
        store.few_triples = 10
        store.replace(marker("v1", OTHER), file(*rest, *TEXTS, *VALUES))
        store.store.update("INSERT DATA { _:theirs <urn:p> _:theirs }")
        store.replace(marker("v1"), old)
        before = set(store.store)
        assert store.prefers_swapping(50, 0) == (others == 3)
        with pytest.raises(SyntaxError):
            store.replace(marker("v2"), file('"a"', '"open'))
        assert set(store.store) == before and marker("v1") in store.markers()
        store.replace(marker("v2"), file('"a"'))
    with open_triples(workspace) as store:
        assert set(store.markers()) == {marker("v1", OTHER), marker("v2")}
        assert held(store, file) == triples_in(file('"a"'))
        store.replace(marker("v1"), old)
        assert set(store.store) == before
    assert [path.name for path in workspace.stores.glob("*/")] == ["oxigraph"]


def test_a_kill_between_the_renames_leaves_the_old_store(tmp_path, file):
    workspace = workspace_with(tmp_path)
    with open_triples(workspace) as store:
        store.replace(marker("v1"), file('"a"'))
    (workspace.stores / "oxigraph").rename(workspace.stores / "oxigraph.old")
    (workspace.stores / "oxigraph.next-1").mkdir()
    with open_triples(workspace) as store:
        assert held(store, file) == triples_in(file('"a"'))
    assert [path.name for path in workspace.stores.glob("*/")] == ["oxigraph"]


def test_the_embedded_store_clears_a_graph_in_pieces(tmp_path, file, monkeypatch):
    monkeypatch.setattr(embedded, "_PIECE_TRIPLES", 3)
    with open_triples(workspace_with(tmp_path)) as store:
        store.replace(marker("v1"), file(*numbered(0, 10), *VALUES))
        store.replace(marker("v2"), file('"a"'))
        assert held(store, file) == triples_in(file('"a"'))


def test_the_later_marker_counts_if_a_kill_left_the_earlier_one(tmp_path, file, monkeypatch):
    with open_triples(workspace_with(tmp_path)) as store:
        with monkeypatch.context() as killed:
            killed.setattr(embedded, "_dropping", lambda _: "")
            for version in "zyxwvutsrqpo":
                store.apply(marker(version), file(), file())
                assert store.markers() == [marker(version)]
        store.drop(GRAPH)
        assert store.markers() == []


def test_a_delta_that_fails_changes_nothing_or_says_loading(store, file):
    store.replace(marker("v1"), file(*numbered(0, 6000)))
    with pytest.raises((SiipipeError, SyntaxError)):
        store.apply(marker("v2"), file(*numbered(0, 6000)), file(*numbered(6000, 12_000), '"open'))
    if isinstance(store, sparql_servers.Virtuoso):
        assert [found.version for found in store.markers()] == [LOADING]
    else:
        assert store.markers() == [marker("v1")]
        assert held(store, file) == triples_in(file(*numbered(0, 6000)))


def test_a_swap_is_whole_or_changes_nothing_or_says_loading(store, file):
    store.replace(marker("v1", OTHER), file('"a"'))
    store.replace(marker("v1"), file('"a"', '"b"'))
    store.swap(marker("v2"), new := file('"b"', *TEXTS))
    assert set(store.markers()) == {marker("v1", OTHER), marker("v2")}
    assert held(store, file) == triples_in(new)
    with pytest.raises((SiipipeError, SyntaxError)):
        store.swap(marker("v3"), file(*numbered(0, 100), '"open'))
    if isinstance(store, sparql_servers.Virtuoso):
        assert LOADING in [found.version for found in store.markers()]
    else:
        assert marker("v2") in store.markers() and held(store, file) == triples_in(new)
    assert held(store, file, OTHER) == triples_in(file('"a"'))


def test_a_load_that_fails_says_loading(store, file):
    with pytest.raises((SiipipeError, SyntaxError)):
        store.replace(marker("v1"), file('"a"', '"open'))
    assert [found.version for found in store.markers()] == [LOADING]


def test_queries_of_every_form_see_all_graphs(store, file):
    store.replace(marker("v1"), file('"à"'))
    store.replace(marker("v1", OTHER), file('"from"'))
    pattern = "{ ?s <http://example.org/p> ?from }"

    def values(query):
        return sorted(solution[0].value for solution in store.query(query))

    assert values(f"SELECT ?from {pattern} # FROM") == ["from", "à"]
    assert values(f"SELECT ?from FROM <{OTHER}> {pattern}") == ["from"]
    assert values(f"SELECT ?from {{ GRAPH <{GRAPH}> {pattern} }}") == ["à"]
    assert values(f"SELECT ?g {{ GRAPH ?g {pattern} }}") == [GRAPH, OTHER]
    assert store.query('ASK { ?s ?p "à" }')
    assert not store.query('ASK { ?s ?p "construct" }')
    built = store.query(f"CONSTRUCT {pattern} WHERE {pattern}")
    assert {triple.object.value for triple in built} == {"from", "à"}
    assert len(list(store.query("DESCRIBE <http://example.org/s>"))) == 2


@pytest.mark.parametrize("text", ["SELECT nothing", f"CLEAR GRAPH <{GRAPH}>", ""])
def test_only_a_query_is_run(store, file, text):
    store.replace(marker("v1"), file('"a"'))
    with pytest.raises(SiipipeError, match="not valid SPARQL"):
        store.query(text)
    assert not store.is_empty(GRAPH)


def test_several_writers_may_work_at_once(workspace, file):
    first, removed, added = (file(*numbered(*span)) for span in [(0, 300), (0, 200), (300, 400)])
    graphs = [f"{OTHER}{number}" for number in range(8)]

    def work(graph):
        with open_triples(workspace) as store:
            store.replace(marker("v1", graph), first)
            store.apply(marker("v2", graph), removed, added)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, graphs))
    with open_triples(workspace) as store:
        assert set(store.markers()) == {marker("v2", graph) for graph in graphs}
        assert [len(held(store, file, graph)) for graph in graphs] == [200] * 8


def test_embedded_names_a_function_that_it_lacks(tmp_path):
    with (
        open_triples(workspace_with(tmp_path)) as store,
        pytest.raises(SiipipeError, match="urn:f"),
    ):
        store.query("ASK { FILTER(<urn:f>(1)) }")


def test_embedded_loads_in_pieces_and_hides_its_markers(tmp_path, file, monkeypatch):
    monkeypatch.setattr(embedded, "_PIECE_BYTES", 10_000)
    with open_triples(workspace_with(tmp_path)) as store:
        store.replace(marker("v1"), file(*numbered(0, 1000)))
        assert len(list(store.query("SELECT * { ?s ?p ?o }"))) == 1000


@pytest.mark.services
def test_oxigraph_takes_a_delta_over_its_request_limit(tmp_path, file, monkeypatch):
    monkeypatch.setattr(sparql_servers.Oxigraph, "most_update_bytes", 10)
    with open_triples(workspace_with(tmp_path, triples=emptied_triple_store("oxigraph"))) as store:
        store.replace(marker("v1"), file('"a"', '"b"'))
        store.apply(marker("v2"), file('"a"'), file('"c"'))
        assert held(store, file) == triples_in(file('"b"', '"c"'))


@pytest.mark.services
def test_virtuoso_says_loading_when_a_removal_would_miss(tmp_path, file):
    with open_triples(workspace_with(tmp_path, triples=emptied_triple_store("virtuoso"))) as store:
        store.replace(marker("v1"), file('"a"'))
        with pytest.raises(TemporaryError, match="Run again"):
            store.apply(marker("v2"), file('"respelt"'), file())
        assert [found.version for found in store.markers()] == [LOADING]


@pytest.mark.services
def test_virtuoso_never_passes_a_cut_result_as_whole(tmp_path, file):
    with open_triples(workspace_with(tmp_path, triples=emptied_triple_store("virtuoso"))) as store:
        store.replace(marker("v1"), file(*numbered(0, 11_000)))
        for form in ("SELECT *", "CONSTRUCT { ?s ?p ?o } WHERE"):
            with pytest.raises(SiipipeError, match="ResultSetMaxRows"):
                store.query(f"{form} {{ ?s ?p ?o }}")


@pytest.mark.services
@pytest.mark.parametrize("name", TRIPLE_SERVERS)
def test_a_delta_cut_at_any_request_leaves_a_true_marker(tmp_path, file, name):
    contents = {"v1": triples_in(file('"a"', '"b"')), "v2": triples_in(file('"b"', '"c"'))}
    with open_triples(workspace_with(tmp_path, triples=emptied_triple_store(name))) as store:
        for request in count(1):
            store.replace(marker("v1"), file('"a"', '"b"'))
            with (
                relay(running(name), cut := Cut(b" HTTP/1.1\r\n", request)) as url,
                open_triples(workspace_with(tmp_path, triples=url)) as failing,
            ):
                try:
                    failing.apply(marker("v2"), file('"a"'), file('"c"'))
                except TemporaryError:
                    assert cut.happened
            (found,) = store.markers()
            assert found.version in ({"v1", LOADING} if cut.happened else {"v2"})
            if found.version != LOADING or name != "virtuoso":
                assert held(store, file) == contents[found.version]
            if not cut.happened:
                break
        graphs = store.query("SELECT DISTINCT ?g { GRAPH ?g { ?s <http://example.org/p> ?o } }")
        assert [solution[0].value for solution in graphs] == [GRAPH]
