"""Graphs and query results as rdflib's objects and Python's values, for programs."""

from io import BytesIO
from typing import Any

import pyoxigraph
import rdflib

from siipipe.operations.reading.export import export
from siipipe.operations.reading.query import write_answer
from siipipe.prefixes import PREFIXES, expand
from siipipe.workspace.history import History
from siipipe.workspace.layout import WorkspaceFolder

_RESULTS = pyoxigraph.QueryResultsFormat.TSV


def graph_of(history: History, is_live: bool) -> rdflib.Graph:
    if is_live:  # the newest version may be waiting, or the graph may have been removed
        current = history.process.current
        return _parsed(current.read_bytes() if current.exists() else b"")
    export(history, "turtle", out := BytesIO())
    return _parsed(out.getvalue())


def python_answer(
    workspace: WorkspaceFolder, sparql: str
) -> list[dict[str, Any]] | bool | rdflib.Graph:
    if write_answer(workspace, sparql, out := BytesIO(), _RESULTS.media_type):
        return _parsed(out.getvalue())
    answer = pyoxigraph.parse_query_results(out.getvalue(), _RESULTS)
    if isinstance(answer, pyoxigraph.QueryBoolean):
        return bool(answer)
    names = [variable.value for variable in answer.variables]
    return [dict(zip(names, map(_python_value, row), strict=True)) for row in answer]


def _parsed(triples: bytes) -> rdflib.Graph:
    graph = rdflib.Graph(bind_namespaces="none")
    for prefix, iri in PREFIXES.items():
        graph.bind(prefix, iri, override=False)
    return graph.parse(BytesIO(triples), format="nt")


def _python_value(term: Any) -> Any:
    """Numbers, booleans and times get Python's types. IRIs and all other values are text."""
    if not isinstance(term, pyoxigraph.Literal):
        return None if term is None else term.value
    if term.datatype.value == expand("xsd:gYear") and term.value.isdecimal():
        return int(term.value)
    value = rdflib.Literal(term.value, datatype=term.datatype.value).toPython()
    return term.value if isinstance(value, str) else value
