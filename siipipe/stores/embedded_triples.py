"""The embedded triple store, Oxigraph.

A marker is the name of an empty graph. It changes in the delta's transaction, as a triple would,
but no query sees it: leaving a graph out of Oxigraph's union makes joins a hundred times slower.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Lock
from urllib.parse import parse_qsl, urlencode

from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, QueryTriples, RdfFormat, Store

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores.batches import whole_lines
from siipipe.stores.protocols import LOADING, Marker
from siipipe.stores.sparql_text import delta_update, invalid_query, keywords

_MARKER = "urn:siipipe:marker?"
_LOADERS = 2
# Bounds the loader's memory, which is several times what it is given.
_PIECE_BYTES = 40_000_000


@contextmanager
def open_embedded_triples(folder: Path) -> Iterator["EmbeddedTriples"]:
    # Oxigraph admits one process at a time, and a reader beside a writer is undefined.
    with files.lock(folder.with_suffix(".lock")):
        try:
            triples = EmbeddedTriples(Store(folder))
        except (OSError, RuntimeError) as error:
            raise SiipipeError(
                f"The triple store in {folder} cannot be opened: {error}. Stop any other program"
                " that uses it. If it is damaged, delete it and run `siipipe reload`."
            ) from error
        try:
            yield triples
        finally:
            del triples.store  # there is no close()


class EmbeddedTriples:
    rounds_numbers = False

    def __init__(self, store: Store) -> None:
        self.store = store

    def markers(self) -> list[Marker]:
        return [
            Marker(**dict(parse_qsl(graph.value.removeprefix(_MARKER), keep_blank_values=True)))
            for graph in self.store.named_graphs()
            if graph.value.startswith(_MARKER)
        ]

    def is_empty(self, graph: str) -> bool:
        return not any(
            True for _ in self.store.quads_for_pattern(None, None, None, NamedNode(graph))
        )

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        update = delta_update(marker.graph, removed, added, self._marking(marker))
        self.store.update(b"".join(update).decode())
        # Or else whoever opens the store next replays the log, which takes longer.
        self.store.flush()

    def replace(self, marker: Marker, triples: Path) -> None:
        graph = NamedNode(marker.graph)
        self.store.update(self._marking(replace(marker, version=LOADING)))
        self.store.clear_graph(graph)
        self._bulk_load(graph, triples)
        self.store.update(self._marking(marker))

    def drop(self, graph: str) -> None:
        self.store.update(f"{self._unmarking(graph)} DROP SILENT GRAPH {NamedNode(graph)}")

    def dump(self, graph: str, out: Path) -> None:
        self.store.dump(out, RdfFormat.N_TRIPLES, from_graph=NamedNode(graph))

    def query(self, sparql: str) -> QuerySolutions | QueryBoolean | QueryTriples:
        union = "FROM" not in keywords(sparql)
        try:
            return self.store.query(sparql, use_default_graph_as_union=union)
        except SyntaxError as error:
            raise invalid_query(error) from None
        except RuntimeError as error:
            raise SiipipeError(f"The query cannot be run: {error}") from None

    def _bulk_load(self, graph: NamedNode, triples: Path) -> None:
        pieces, reading = whole_lines(triples, _PIECE_BYTES), Lock()

        def next_piece() -> bytes:
            with reading:
                return next(pieces, b"")

        def load_pieces() -> None:
            while piece := next_piece():
                self.store.bulk_load(piece, RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)

        with ThreadPoolExecutor(_LOADERS) as pool:
            for loader in [pool.submit(load_pieces) for _ in range(_LOADERS)]:
                loader.result()

    def _marking(self, marker: Marker) -> str:
        return f"{self._unmarking(marker.graph)} CREATE GRAPH {_name(marker)}"

    def _unmarking(self, graph: str) -> str:
        return "".join(f"DROP GRAPH {_name(old)} ;" for old in self.markers() if old.graph == graph)


def _name(marker: Marker) -> NamedNode:
    return NamedNode(_MARKER + urlencode(asdict(marker)))
