"""A triple store behind the SPARQL 1.1 protocols. `sparql_servers` has each server's own ways."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyoxigraph
import requests
from msgspec.structs import replace
from pyoxigraph import (
    NamedNode,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
)
from requests.auth import AuthBase, HTTPBasicAuth

from siipipe.errors import TemporaryError
from siipipe.stores.address import Address
from siipipe.stores.batches import whole_lines
from siipipe.stores.protocols import FEW_TRIPLES, LOADING, Graphs, Marker
from siipipe.stores.triples import markers
from siipipe.stores.triples.sparql_http import SparqlHttp
from siipipe.stores.triples.sparql_text import (
    check_query,
    data_update,
    delta_update,
    keywords,
    without_from,
)

OPTIONS = ("batch",)
# Without the charset, a servlet container reads Latin-1.
UPDATE_TYPE = "application/sparql-update; charset=utf-8"
_FORM_TYPE = "application/x-www-form-urlencoded; charset=utf-8"
_NO_GRAPH = "urn:siipipe:nothing"
_BATCH_TRIPLES = 50_000
_BATCH_BYTES = 8_000_000


class SparqlStore:
    query_path = "/query"
    update_path = "/update"
    graph_path: str
    triples_type = "application/n-triples"
    rounds_numbers = False

    def __init__(self, address: Address) -> None:
        self.address = address
        self.batch_triples = address.number("batch", _BATCH_TRIPLES)
        self.http = SparqlHttp(address, self.login() if address.user else None)

    def close(self) -> None:
        self.http.session.close()

    def markers(self) -> list[Marker]:
        return markers.read_markers(self.select(markers.MARKERS_QUERY))

    def is_empty(self, graph: str) -> bool:
        return not self.select(f"SELECT ?s {{ GRAPH {NamedNode(graph)} {{ ?s ?p ?o }} }} LIMIT 1")

    def prefers_swapping(self, removed: int, kept: int) -> bool:
        """Every server drops a graph several times as fast as it deletes named triples."""
        return removed > max(kept, FEW_TRIPLES)

    def swap(self, marker: Marker, triples: Path) -> None:
        drop, mark = (
            f"DROP SILENT GRAPH {NamedNode(marker.graph)} ;\n",
            markers.write_marker(marker),
        )
        self.update(
            chain([drop.encode()], data_update("INSERT", marker.graph, triples), [mark.encode()])
        )

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        self.update(delta_update(marker.graph, removed, added, markers.write_marker(marker)))

    def replace(self, marker: Marker, triples: Path) -> None:
        with self.loading(marker):
            self.clear(marker.graph)
            self.upload(marker.graph, triples)

    def drop(self, graph: str) -> None:
        for marker in self.markers():
            if marker.graph == graph:
                self.update(markers.write_marker(replace(marker, version=LOADING)))
        self.clear(graph)
        self.update(markers.erase_marker(graph))

    def dump(self, graph: str, out: Path) -> None:
        query = f"CONSTRUCT {{ ?s ?p ?o }} {{ GRAPH {NamedNode(graph)} {{ ?s ?p ?o }} }}"
        pyoxigraph.serialize(self.triples({"query": query}), out, RdfFormat.N_TRIPLES)

    def query(
        self, sparql: str, graphs: Graphs | None = None
    ) -> QuerySolutions | QueryBoolean | QueryTriples:
        check_query(sparql)
        words = keywords(sparql)
        if graphs:
            form = self.over_graphs(sparql, graphs)
        else:
            form = {"query": sparql} if "FROM" in words else self.over_all_graphs(sparql)
        if words.isdisjoint({"CONSTRUCT", "DESCRIBE"}):
            # Read to the end now: a server that gives up halfway has already sent status 200.
            with self._reading():
                whole = self.results(form).serialize(format=QueryResultsFormat.JSON)
            return pyoxigraph.parse_query_results(whole, QueryResultsFormat.JSON)
        # A QueryTriples can only come from a store.
        store = pyoxigraph.Store()
        store.extend(self.triples(form))
        return store.query("CONSTRUCT WHERE { ?s ?p ?o }")

    def login(self) -> AuthBase:
        return HTTPBasicAuth(self.address.user.encode(), self.address.password.encode())

    def over_all_graphs(self, sparql: str) -> dict[str, Any]:
        """The form that makes the union of all graphs the query's default graph."""
        return {"query": sparql}

    def over_graphs(self, sparql: str, graphs: Graphs) -> dict[str, Any]:
        # Some servers add a query's own FROM to these, or take an empty list for all graphs.
        return {
            "query": without_from(sparql),
            "default-graph-uri": graphs.default or [_NO_GRAPH],
            "named-graph-uri": graphs.named or [_NO_GRAPH],
        }

    @contextmanager
    def loading(self, marker: Marker) -> Iterator[None]:
        """Around a write of several requests. If one fails, the next run refills the graph."""
        self.update(markers.write_marker(replace(marker, version=LOADING)))
        yield
        self.update(markers.write_marker(marker))

    def apply_in_batches(self, marker: Marker, removed: Path, added: Path) -> None:
        """Removals go through a graph of their own, so the server reads them as it did before."""
        scratch = markers.own_iri("removing", marker.graph)
        with self.loading(marker):
            for batch in self._batches(removed):
                self._post(scratch, batch)
                self._check_holds(marker.graph, scratch)
                self.update(
                    f"DELETE {{ GRAPH {NamedNode(marker.graph)} {{ ?s ?p ?o }} }}"
                    f" WHERE {{ GRAPH <{scratch}> {{ ?s ?p ?o }} }}"
                )
                self.update(f"DROP SILENT GRAPH <{scratch}>")
            self.upload(marker.graph, added)

    def clear(self, graph: str) -> None:
        for name in (graph, markers.own_iri("removing", graph)):
            self.update(f"DROP SILENT GRAPH {NamedNode(name)}")

    def upload(self, graph: str, triples: Path) -> None:
        for batch in self._batches(triples):
            self._post(graph, batch)

    def update(self, operations: str | Iterator[bytes]) -> None:
        body = operations.encode() if isinstance(operations, str) else operations
        self.http.send("POST", self.update_path, body, content_type=UPDATE_TYPE)

    def select(self, query: str) -> list[pyoxigraph.QuerySolution]:
        solutions = self.results({"query": query})
        with self._reading():
            return list(solutions) if isinstance(solutions, QuerySolutions) else []

    def results(self, form: dict[str, Any]) -> QuerySolutions | QueryBoolean:
        answer = self.ask(form, "application/sparql-results+json").content
        with self._reading():
            return pyoxigraph.parse_query_results(answer, QueryResultsFormat.JSON)

    def triples(self, form: dict[str, Any]) -> list[pyoxigraph.Quad]:
        answer = self.ask(form, self.triples_type).content
        with self._reading():
            return list(pyoxigraph.parse(answer, RdfFormat.TURTLE, lenient=True))

    def ask(self, form: dict[str, Any], accept: str) -> requests.Response:
        return self.http.send("POST", self.query_path, form, content_type=_FORM_TYPE, accept=accept)

    def _check_holds(self, graph: str, part: str) -> None:
        """A delete that misses raises no error, and would leave the old triple there for ever."""
        lacking = f"FILTER NOT EXISTS {{ GRAPH {NamedNode(graph)} {{ ?s ?p ?o }} }}"
        if self.select(f"SELECT ?s {{ GRAPH <{part}> {{ ?s ?p ?o }} {lacking} }} LIMIT 1"):
            raise TemporaryError(
                f"{self.address} does not have in <{graph}> a triple that was loaded there."
                " Run again, which fills the graph anew."
            )

    def _batches(self, triples: Path) -> Iterator[bytes]:
        return whole_lines(triples, _BATCH_BYTES, self.batch_triples)

    def _post(self, graph: str, triples: bytes) -> None:
        # Virtuoso guesses the format from the start of the text, and long lines mislead it.
        turtle = b"@prefix siipipe: <urn:siipipe:> .\n" + triples
        self.http.send(
            "POST", self.graph_path, turtle, content_type="text/turtle", params={"graph": graph}
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except SyntaxError as error:
            said = self.address.quote(error)
            raise self.address.refusal(f"did not answer as a SPARQL server ({said})") from error
