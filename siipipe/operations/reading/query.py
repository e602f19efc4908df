"""SPARQL queries on the workspace's triple store."""

import re
from typing import IO

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat

from siipipe.prefixes import PREFIXES
from siipipe.stores.opening import open_triples
from siipipe.stores.triples.sparql_text import check_query
from siipipe.workspace.layout import WorkspaceFolder


def with_prefixes(sparql: str) -> str:
    """Declare the well-known prefixes that the query uses, on its first line."""
    declared = set(re.findall(r"(?i)PREFIX\s+(\w+):", sparql))
    used = sorted(set(re.findall(r"\b(\w+):", sparql)) & PREFIXES.keys() - declared)
    return "".join(f"PREFIX {prefix}: <{PREFIXES[prefix]}> " for prefix in used) + sparql


def write_answer(workspace: WorkspaceFolder, sparql: str, out: IO[bytes], media_type: str) -> bool:
    """Write results in `media_type`, or a graph as N-Triples. Says whether it was a graph."""
    check_query(sparql)  # as it was written, so that a fault's column is right
    with open_triples(workspace) as store:
        answer = store.query(with_prefixes(sparql))
        try:
            if isinstance(answer, QueryTriples):
                answer.serialize(out, RdfFormat.N_TRIPLES)
                return True
            answer.serialize(out, QueryResultsFormat.from_media_type(media_type))
            return False
        finally:
            del answer  # it would keep the embedded store open
