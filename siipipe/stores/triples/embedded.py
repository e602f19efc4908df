"""The embedded triple store, Oxigraph.

A marker is the name of an empty graph. It changes in the delta's transaction, as a triple would,
but no query sees it: leaving a graph out of Oxigraph's union makes joins a hundred times slower.
The marker that it replaces is dropped afterwards, since a DROP makes a whole transaction twice as
slow. Markers are numbered, so that the later one counts if both are there.

A change that is too large for a transaction is made in a copy, which then takes the store's place.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec
from msgspec.structs import asdict, replace
from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, QueryTriples, RdfFormat, Store

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores.batches import whole_lines
from siipipe.stores.protocols import FEW_TRIPLES, LOADING, Graphs, Marker
from siipipe.stores.triples.bulk_loading import copy_all_but, load_file
from siipipe.stores.triples.sparql_text import delta_update, invalid_query, keywords
from siipipe.stores.triples.summary import last_summary, valid_summary, write_summary

_MARKER = "urn:siipipe:marker?"
# Large transactions are slower for each triple, and take about 15 times their text in memory.
_PIECE_BYTES = 1_000_000
_PIECE_TRIPLES = 100_000
# The size of the store, as a multiple of what is to be deleted from it.
_COPYING_PAYS_BELOW = 2.5


class _Marking(msgspec.Struct, frozen=True, order=True):
    number: int
    name: str
    marker: Marker


@contextmanager
def open_embedded_triples(folder: Path, wait_s: float = -1) -> Iterator["EmbeddedTriples"]:
    # Oxigraph admits one process at a time, and a reader beside a writer is undefined.
    with files.lock(folder.with_suffix(".lock")).acquire(wait_s):
        files.settle_folder(folder)
        triples = EmbeddedTriples(folder)
        try:
            yield triples
            triples.close()
        finally:
            vars(triples).pop("store", None)


def copy_store(folder: Path, copy: Path, wait_s: float = -1) -> None:
    """The copy is made of hard links. Whoever reads it keeps no run waiting."""
    with open_embedded_triples(folder, wait_s) as triples:
        triples.store.backup(copy)


def last_markers(folder: Path) -> list[Marker]:
    """As they were when the store was last closed. This does not wait for the store."""
    summary = last_summary(folder)
    return summary.markers if summary else []


class EmbeddedTriples:
    rounds_numbers = False
    most_update_bytes = 8_000_000
    few_triples = FEW_TRIPLES

    def __init__(self, folder: Path) -> None:
        self._folder, self._summary = folder, valid_summary(folder)
        self._is_changed = False

    @cached_property
    def store(self) -> Store:
        self._summary = None
        try:
            return Store(self._folder)
        except (OSError, RuntimeError) as error:
            raise SiipipeError(
                f"The triple store in {self._folder} cannot be opened: {error}. Stop any other"
                " program that uses it. If it is damaged, delete it and run `siipipe reload`."
            ) from error

    def close(self) -> None:
        if not (self._is_changed or "store" in vars(self)):
            return
        if self._is_changed:
            self.store.flush()  # or whoever opens it next replays the log, which takes longer
        markers = self.markers()
        empty = [marker.graph for marker in markers if self.is_empty(marker.graph)]
        del self.store  # Oxigraph has no close()
        for log in self._folder.glob("LOG.old.*"):  # each opening leaves one, of about 300 kB
            log.unlink()
        with suppress(OSError):  # a query must still work on a full disk
            write_summary(self._folder, markers, empty)

    def markers(self) -> list[Marker]:
        if self._summary:
            return self._summary.markers
        return list({one.marker.graph: one.marker for one in self._markings()}.values())

    def is_empty(self, graph: str) -> bool:
        if self._summary and any(marker.graph == graph for marker in self._summary.markers):
            return graph in self._summary.empty
        return not any(
            True for _ in self.store.quads_for_pattern(None, None, None, NamedNode(graph))
        )

    def prefers_swapping(self, removed: int, kept: int) -> bool:
        """To delete a triple takes longer than to copy one, so it may pay to copy all the rest."""
        enough = int(removed * _COPYING_PAYS_BELOW)
        return removed > self.few_triples and self._count("?g", enough) < enough

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        if removed.stat().st_size + added.stat().st_size > self.most_update_bytes:
            with self._successor() as copy:
                copy._apply_in_pieces(marker, removed, added)
        else:
            self._mark(marker, b"".join(delta_update(marker.graph, removed, added, "")).decode())

    def swap(self, marker: Marker, triples: Path) -> None:
        with self._successor(without=marker.graph) as copy:
            copy._refill(marker, triples)

    def replace(self, marker: Marker, triples: Path) -> None:
        held = self._count(NamedNode(marker.graph), sys.maxsize)
        if held <= self.few_triples:
            self._refill(marker, triples)
        elif self.prefers_swapping(held, 0):
            self.swap(marker, triples)
        else:
            with self._successor() as copy:
                copy._refill(marker, triples)

    def drop(self, graph: str) -> None:
        for marking in self._markings(graph)[-1:]:
            self._clear(marking.marker)
        self._update(f"{_dropping(self._markings(graph))} DROP SILENT GRAPH {NamedNode(graph)}")

    def erase_markers(self) -> None:
        """In a copy that others query, where `GRAPH ?g {}` would list them."""
        self.store.update(_dropping(self._markings()))

    def dump(self, graph: str, out: Path) -> None:
        self.store.dump(out, RdfFormat.N_TRIPLES, from_graph=NamedNode(graph))

    def query(
        self, sparql: str, graphs: Graphs | None = None
    ) -> QuerySolutions | QueryBoolean | QueryTriples:
        scope: dict[str, Any] = {"use_default_graph_as_union": "FROM" not in keywords(sparql)}
        if graphs:
            scope = {
                "default_graph": list(map(NamedNode, graphs.default)),
                "named_graphs": list(map(NamedNode, graphs.named)),
            }
        try:
            return self.store.query(sparql, **scope)
        except SyntaxError as error:
            raise invalid_query(error, sparql) from None
        except RuntimeError as error:
            raise SiipipeError(f"The query cannot be run: {error}") from None

    def _update(self, sparql: str) -> None:
        self._is_changed = True
        self.store.update(sparql)

    def _clear(self, marker: Marker) -> None:
        """In pieces: one transaction over a large graph takes twice the time, and much memory."""
        self._mark(replace(marker, version=LOADING))
        triples = f"{{ GRAPH {NamedNode(marker.graph)} {{ ?s ?p ?o }} }}"
        while not self.is_empty(marker.graph):
            self._update(f"DELETE {triples} WHERE {{ SELECT * {triples} LIMIT {_PIECE_TRIPLES} }}")

    def _apply_in_pieces(self, marker: Marker, removed: Path, added: Path) -> None:
        graph = NamedNode(marker.graph)
        for piece in whole_lines(removed, _PIECE_BYTES):
            self._update(f"DELETE DATA {{ GRAPH {graph} {{ {piece.decode()} }} }}")
        load_file(self.store, graph, added)
        self._mark(marker)

    def _refill(self, marker: Marker, triples: Path) -> None:
        self._clear(marker)
        load_file(self.store, NamedNode(marker.graph), triples)
        self._mark(marker)

    @contextmanager
    def _successor(self, without: str | None = None) -> Iterator["EmbeddedTriples"]:
        """A copy to change at leisure. It takes this store's place if the block succeeds."""
        with files.replacing_folder(self._folder) as folder:
            copy = EmbeddedTriples(folder)
            try:
                if without:
                    copy_all_but(NamedNode(without), self.store, copy.store)
                else:
                    self.store.backup(folder)
                yield copy
                copy.store.flush()
            finally:
                vars(copy).pop("store", None)
            del self.store
        self._is_changed = True

    def _count(self, graph: object, at_most: int) -> int:
        triples = f"SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }} LIMIT {at_most}"
        [row] = self.store.query(f"SELECT (COUNT(*) AS ?n) {{ {triples} }}")  # type: ignore[misc]
        return int(row["n"].value)

    def _mark(self, marker: Marker, same_transaction: str = "") -> None:
        old = self._markings(marker.graph)
        query = urlencode(asdict(marker) | {"number": old[-1].number + 1 if old else 1})
        self._update(f"{same_transaction} CREATE SILENT GRAPH {NamedNode(_MARKER + query)}")
        self._update(_dropping(old))

    def _markings(self, graph: str | None = None) -> list[_Marking]:
        """Oldest first."""
        names = (one.value for one in self.store.named_graphs())
        found = (_read_marking(name) for name in names if name.startswith(_MARKER))
        return sorted(one for one in found if graph in (None, one.marker.graph))


def _dropping(markings: list[_Marking]) -> str:
    return "".join(f"DROP GRAPH <{one.name}> ;" for one in markings)


@lru_cache(maxsize=4096)
def _read_marking(name: str) -> _Marking:
    values = dict(parse_qsl(name.removeprefix(_MARKER), keep_blank_values=True))
    return _Marking(int(values.pop("number")), name, Marker(**values))
