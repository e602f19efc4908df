import gzip
import re

import pytest
from pyoxigraph import RdfFormat, parse

from siipipe.errors import SiipipeError
from siipipe.graphs.folder import load_folder
from siipipe.stores.opening import open_triples
from siipipe.stores.triples.literals import by_value
from tests.city import BASE
from tests.services.deployment import Deployment
from tests.services.fixtures import TRIPLE_SERVERS, emptied_triple_store, on_servers
from tests.shared_files import SHARED, needs_shared

GRAPH = f"{BASE}Files/rdf"
TRIPLE = '<urn:s> <urn:p> "{}" .\n'


@pytest.fixture
def city(tmp_path):
    return Deployment(tmp_path)


def write(folder, **texts):
    for name, text in texts.items():
        path = folder / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    return folder


def values(city, graph="Files/rdf"):
    return {triple.split('"')[1] for triple in city.named_graph(graph)}


@needs_shared
@pytest.mark.parametrize("store", ["embedded", *on_servers(*TRIPLE_SERVERS)])
def test_the_km4city_ontology_loads_once(city, store):
    folder = SHARED / "reference/ontology"
    city.configure(triples="" if store == "embedded" else emptied_triple_store(store))
    report = city.ok("load", folder, "--json").json
    assert report["skipped"] == ["NOTICE.md"]
    assert report["graphs"] == {f"{BASE}Files/ontology": "loaded"}
    assert city.ok("load", folder).out == f"<{BASE}Files/ontology> unchanged\n"
    quads = [
        quad
        for name in report["read"]
        for quad in parse(path=folder / name, format=RdfFormat.RDF_XML)
    ]
    # Blank nodes get IRIs, so the triples that have one are only counted.
    expected = by_value("".join(f"{quad} .\n" for quad in quads), rounded=True)
    loaded = city.named_graph("Files/ontology")
    assert len(loaded) == len(expected) > 8000
    assert {t for t in loaded if "urn:siipipe:blank" not in t} == {
        t for t in expected if not re.search(r"^_:| _:\w+$", t)
    }


def test_the_graphs_follow_the_folder(city):
    folder = write(
        city.root / "rdf",
        a_TTL="\ufeff" + TRIPLE.format("a"),
        deep__b_nt_gz=TRIPLE.format("b"),
        c_trig=f"<{BASE}named> {{ {TRIPLE.format('c')} }}",
        _hidden_ttl="not RDF",
    )
    assert load_folder(city.workspace, folder).read == ["a.TTL", "c.trig", "deep/b.nt.gz"]
    assert (values(city), values(city, "named")) == ({"a", "b"}, {"c"})
    (folder / "c.trig").unlink()
    (folder / "a.TTL").unlink()
    report = load_folder(city.workspace, folder)
    assert report.graphs == {GRAPH: "loaded", f"{BASE}named": "dropped"}
    assert (values(city), values(city, "named")) == ({"b"}, set())


def test_blank_nodes_are_stable_and_belong_to_their_file(city):
    folder = write(city.root / "rdf", a_ttl="_:x <urn:p> [] .", b_ttl="_:x <urn:p> <relative> .")
    load_folder(city.workspace, folder)
    assert len({triple.split()[0] for triple in city.named_graph("Files/rdf")}) == 2
    assert load_folder(city.workspace, folder).graphs == {GRAPH: "unchanged"}


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ({"a_ttl": TRIPLE.format("new"), "z_ttl": "<urn:s> <urn:p>"}, r"z\.ttl.*line 1"),
        ({"z_owl": "<html><body>Maintenance"}, r"z\.owl"),
        ({"z_rdf": '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'}, r"z\.rdf"),
        ({"a_ttl": ""}, "no triples"),
    ],
)
def test_a_bad_folder_changes_nothing(city, texts, said):
    load_folder(city.workspace, folder := write(city.root / "rdf", a_ttl=TRIPLE.format("old")))
    with pytest.raises(SiipipeError, match=said):
        load_folder(city.workspace, write(folder, **texts))
    assert values(city) == {"old"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding_is_refused_with_the_fix(city, encoding):
    folder = write(city.root / "rdf", a_ttl="")
    (folder / "a.ttl").write_text(TRIPLE.format("Città"), encoding)
    with pytest.raises(SiipipeError, match=r"a\.ttl.*Save it as UTF-8"):
        load_folder(city.workspace, folder)


def test_only_the_folders_own_graphs_are_written(city):
    first = write(city.root / "one/rdf", a_ttl=TRIPLE.format("one"))
    second = write(city.root / "two/rdf", a_ttl=TRIPLE.format("two"))
    load_folder(city.workspace, first)
    with pytest.raises(SiipipeError, match="belongs to the folder one/rdf"):
        load_folder(city.workspace, second)
    with open_triples(city.workspace) as store:
        store.store.update(f"INSERT DATA {{ GRAPH <{BASE}foreign> {{ {TRIPLE.format('x')} }} }}")
    with pytest.raises(SiipipeError, match="did not write"):
        load_folder(city.workspace, second, "foreign")
    assert (values(city), values(city, "foreign")) == ({"one"}, {"x"})
    first.rename(city.root / "gone")
    load_folder(city.workspace, second)
    assert values(city) == {"two"}
