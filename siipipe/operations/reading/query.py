"""SPARQL queries on the workspace's triple store."""

import re
from typing import IO

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat

from siipipe.graphs.completeness import open_whole_triples
from siipipe.stores.opening import open_triples
from siipipe.stores.protocols import Graphs, TripleStore
from siipipe.stores.triples.sparql_text import check_query, graphs_named_in
from siipipe.workspace.layout import WorkspaceFolder


def with_prefixes(sparql: str, prefixes: dict[str, str]) -> str:
    """Declare those of the prefixes that the query uses, on its first line."""
    declared = set(re.findall(r"(?i)PREFIX\s+([\w-]+):", sparql))
    written = {*re.findall(r"\b(\w+):", sparql), *re.findall(r"\b([\w-]+):", sparql)}
    used = sorted(written & prefixes.keys() - declared)
    return "".join(f"PREFIX {prefix}: <{prefixes[prefix]}> " for prefix in used) + sparql


def own_graphs(store: TripleStore, workspace: WorkspaceFolder) -> list[str]:
    return sorted(marker.graph for marker in store.markers() if marker.workspace == workspace.id)


def only_own(workspace: WorkspaceFolder, sparql: str, asked: Graphs | None) -> Graphs:
    """A server may hold other people's graphs too, and its markers name local folders."""
    with open_triples(workspace) as store:
        own = own_graphs(store, workspace)
    asked = asked or graphs_named_in(sparql) or Graphs(own, own)
    return Graphs(*([one for one in some if one in own] for some in (asked.default, asked.named)))


def write_answer(
    workspace: WorkspaceFolder,
    sparql: str,
    out: IO[bytes],
    media_type: str,
    graphs: Graphs | None = None,
) -> bool:
    """Write results in `media_type`, or a graph as N-Triples. Says whether it was a graph."""
    prefixes = workspace.prefixes()
    check_query(sparql, prefixes)  # as it was written, so that a fault's column is right
    with open_whole_triples(workspace) as store:
        answer = store.query(with_prefixes(sparql, prefixes), graphs)
        try:
            if isinstance(answer, QueryTriples):
                answer.serialize(out, RdfFormat.N_TRIPLES)
                return True
            answer.serialize(out, QueryResultsFormat.from_media_type(media_type))
            return False
        finally:
            del answer  # it would keep the embedded store open
