"""How markers and changes are spelt in SPARQL, for every triple store."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, fields

from pyoxigraph import Literal, NamedNode, QuerySolution

from siipipe.stores.protocols import Marker

MARKER_GRAPH = "urn:siipipe:markers"
_NAMES = [field.name for field in fields(Marker)]

MARKERS_QUERY = "SELECT * {{ GRAPH <{}> {{ {} }} }}".format(
    MARKER_GRAPH, " ".join(f"?marker <urn:siipipe:{name}> ?{name} ." for name in _NAMES)
)


def read_markers(solutions: Iterable[QuerySolution]) -> list[Marker]:
    return [Marker(*(solution[name].value for name in _NAMES)) for solution in solutions]


def erase_marker(graph: str) -> str:
    return f"DELETE WHERE {{ GRAPH <{MARKER_GRAPH}> {{ {_subject(graph)} ?p ?o }} }}"


def write_marker(marker: Marker) -> str:
    triples = "\n".join(
        f"{_subject(marker.graph)} <urn:siipipe:{name}> {Literal(value)} ."
        for name, value in asdict(marker).items()
    )
    return f"{erase_marker(marker.graph)} ;\n{data_update('INSERT', MARKER_GRAPH, triples)}"


def data_update(verb: str, graph: str, triples: str) -> str:
    return f"{verb} DATA {{ GRAPH {NamedNode(graph)} {{\n{triples}\n}} }}"


def _subject(graph: str) -> str:
    return f"<urn:siipipe:marker:{hashlib.sha256(graph.encode()).hexdigest()[:32]}>"
