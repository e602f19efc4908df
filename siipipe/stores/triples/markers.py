"""How markers are spelt on a SPARQL server: a few triples each, in a graph of their own."""

import hashlib
from collections.abc import Iterable

from msgspec.structs import asdict, replace
from pyoxigraph import Literal, QuerySolution

from siipipe.stores.protocols import LOADING, Marker

MARKER_GRAPH = "urn:siipipe:markers"
_NAMES = Marker.__struct_fields__

MARKERS_QUERY = "SELECT * {{ GRAPH <{}> {{ {} }} }}".format(
    MARKER_GRAPH, " ".join(f"?marker <urn:siipipe:{name}> ?{name} ." for name in _NAMES)
)


def read_markers(solutions: Iterable[QuerySolution]) -> list[Marker]:
    by_graph: dict[str, Marker] = {}
    for solution in solutions:
        marker = Marker(*(solution[name].value for name in _NAMES))
        # Two values are left by a `write_marker` that was cut short.
        if by_graph.setdefault(marker.graph, marker) != marker:
            by_graph[marker.graph] = replace(marker, version=LOADING)
    return list(by_graph.values())


def erase_marker(graph: str, condition: str = "") -> str:
    triples = f"GRAPH <{MARKER_GRAPH}> {{ <{own_iri('marker', graph)}> ?p ?o }}"
    return f"DELETE {{ {triples} }} WHERE {{ {triples} {condition} }}"


def write_marker(marker: Marker) -> str:
    """Inserts before it deletes, so that even without transactions a graph is never unmarked."""
    values = {f"<urn:siipipe:{name}>": Literal(text) for name, text in asdict(marker).items()}
    subject = own_iri("marker", marker.graph)
    triples = " ".join(f"<{subject}> {name} {text} ." for name, text in values.items())
    outdated = " || ".join(f"(?p = {name} && ?o != {text})" for name, text in values.items())
    return f"INSERT DATA {{ GRAPH <{MARKER_GRAPH}> {{ {triples} }} }} ;\n" + erase_marker(
        marker.graph, f"FILTER({outdated})"
    )


def own_iri(kind: str, graph: str) -> str:
    return f"urn:siipipe:{kind}:{hashlib.sha256(graph.encode()).hexdigest()[:32]}"
