"""Where each triple store departs from plain SPARQL 1.1."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import pyoxigraph
import requests
from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, RdfFormat, Variable
from requests.auth import AuthBase, HTTPDigestAuth

from siipipe.errors import SiipipeError
from siipipe.stores.batches import whole_lines
from siipipe.stores.protocols import Marker
from siipipe.stores.triples import markers
from siipipe.stores.triples.sparql_store import UPDATE_TYPE, SparqlStore
from siipipe.stores.triples.sparql_text import keywords

_TRIG_TYPE = "application/trig"


class RDF4J(SparqlStore):
    """RDF4J Server and GraphDB. The address is a repository's."""

    query_path = ""
    update_path = "/statements"
    graph_path = "/rdf-graphs/service"

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        self._change(marker, ("DELETE", _trig(marker.graph, removed), _TRIG_TYPE), added)

    def swap(self, marker: Marker, triples: Path) -> None:
        clear = f"CLEAR SILENT GRAPH {NamedNode(marker.graph)}".encode()
        self._change(marker, ("UPDATE", clear, UPDATE_TYPE), triples)

    def _change(self, marker: Marker, removal: tuple[str, Any, str], added: Path) -> None:
        """RDF4J reads RDF far faster than it reads an update, so this uses its transactions."""
        location = self.http.send("POST", "/transactions").headers["Location"]
        # Behind a proxy the server does not know its own address.
        path = f"/transactions/{location.rpartition('/')[2]}"

        def act(action: str, body: Any = None, content_type: str | None = None) -> None:
            self.http.send("PUT", path, body, content_type=content_type, params={"action": action})

        try:
            act(*removal)
            act("ADD", _trig(marker.graph, added), _TRIG_TYPE)
            act("UPDATE", markers.write_marker(marker).encode(), UPDATE_TYPE)
            act("COMMIT")
        except BaseException:
            with suppress(SiipipeError):
                self.http.send("DELETE", path)
            raise


class Fuseki(SparqlStore):
    """The address is a dataset's, where Fuseki tells operations apart by itself."""

    query_path = update_path = graph_path = ""

    def over_all_graphs(self, sparql: str) -> dict[str, Any]:
        named = [row["g"].value for row in self.select("SELECT ?g { GRAPH ?g {} }")]
        named = [graph for graph in named if graph != markers.MARKER_GRAPH]
        return {
            "query": sparql,
            "default-graph-uri": "urn:x-arq:UnionGraph",
            "named-graph-uri": named,
        }


class Oxigraph(SparqlStore):
    graph_path = "/store"
    # The server refuses a request over 128 MiB.
    most_update_bytes = 130_000_000

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        if removed.stat().st_size + added.stat().st_size > self.most_update_bytes:
            self.apply_in_batches(marker, removed, added)
        else:
            super().apply(marker, removed, added)

    def swap(self, marker: Marker, triples: Path) -> None:
        if triples.stat().st_size > self.most_update_bytes:
            self.replace(marker, triples)
        else:
            super().swap(marker, triples)

    def over_all_graphs(self, sparql: str) -> dict[str, Any]:
        return {"query": sparql, "union-default-graph": ""}


class Virtuoso(SparqlStore):
    """No request is a transaction, and results are cut at the server's ResultSetMaxRows."""

    query_path = update_path = "/sparql-auth"
    graph_path = "/sparql-graph-crud-auth"
    triples_type = "text/turtle"
    rounds_numbers = True
    _PAGE_ROWS = 5000
    _NOT_DATA = (
        markers.MARKER_GRAPH,
        "http://www.openlinksw.com/schemas/virtrdf#",
        "http://www.w3.org/ns/ldp#",
        "http://localuriqaserver/sparql",
    )

    def login(self) -> AuthBase:
        return HTTPDigestAuth(self.address.user, self.address.password)

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        self.apply_in_batches(marker, removed, added)

    def swap(self, marker: Marker, triples: Path) -> None:
        self.replace(marker, triples)

    def dump(self, graph: str, out: Path) -> None:
        with out.open("wb") as file:
            for offset in count(0, self._PAGE_ROWS):
                page = self.select(
                    f"SELECT ?s ?p ?o {{ GRAPH {NamedNode(graph)} {{ ?s ?p ?o }} }}"
                    f" LIMIT {self._PAGE_ROWS} OFFSET {offset}"
                )
                triples = (pyoxigraph.Triple(*solution) for solution in page)
                pyoxigraph.serialize(triples, file, RdfFormat.N_TRIPLES)
                if len(page) < self._PAGE_ROWS:
                    return

    def over_all_graphs(self, sparql: str) -> dict[str, Any]:
        # An exclusion also makes every `GRAPH <name>` match nothing.
        excluded = () if "GRAPH" in keywords(sparql) else self._NOT_DATA
        pragmas = " ".join(f"DEFINE input:default-graph-exclude <{graph}>" for graph in excluded)
        return {"query": f'DEFINE sql:describe-mode "CBD" {pragmas} {sparql}'}

    def triples(self, form: dict[str, Any]) -> list[pyoxigraph.Quad]:
        triples = super().triples(form)
        if len(triples) > 1:
            # Only a SELECT says when it is cut, so see whether one of this size would be.
            self.select(f"SELECT (1 AS ?one) {{ ?s ?p ?o }} LIMIT {len(triples) - 1}")
        return triples

    def results(self, form: dict[str, Any]) -> QuerySolutions | QueryBoolean:
        results = super().results(form)
        if isinstance(results, QuerySolutions) and results.variables == [Variable("__ASK_RETVAL")]:
            answer = "true" if list(results) else "false"
            return pyoxigraph.parse_query_results(answer, pyoxigraph.QueryResultsFormat.TSV)
        return results

    def ask(self, form: dict[str, Any], accept: str) -> requests.Response:
        response = super().ask(form, accept)
        if rows := response.headers.get("X-SPARQL-MaxRows"):
            raise self.address.refusal(
                f"cut the result at {rows} rows",
                "Use LIMIT and OFFSET, or raise ResultSetMaxRows in virtuoso.ini.",
            )
        return response


SERVERS: dict[str, type[SparqlStore]] = {
    f"{server.__name__.lower()}+{transport}": server
    for server in (RDF4J, Fuseki, Virtuoso, Oxigraph)
    for transport in ("http", "https")
}


def _trig(graph: str, triples: Path) -> Iterator[bytes]:
    yield f"{NamedNode(graph)} {{\n".encode()
    yield from whole_lines(triples, 2**20)
    yield b"}\n"
