"""The embedded triple store, Oxigraph."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, QueryTriples, RdfFormat, Store

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores import markers
from siipipe.stores.protocols import LOADING, Marker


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
    def __init__(self, store: Store) -> None:
        self.store = store

    def markers(self) -> list[Marker]:
        solutions = self.store.query(markers.MARKERS_QUERY)
        assert isinstance(solutions, QuerySolutions)
        return markers.read_markers(solutions)

    def is_empty(self, graph: str) -> bool:
        return not any(
            True for _ in self.store.quads_for_pattern(None, None, None, NamedNode(graph))
        )

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        operations = [
            markers.data_update("DELETE", marker.graph, removed.read_text(encoding="utf-8")),
            markers.data_update("INSERT", marker.graph, added.read_text(encoding="utf-8")),
            markers.write_marker(marker),
        ]
        self.store.update(" ;\n".join(operations))

    def replace(self, marker: Marker, triples: Path) -> None:
        graph = NamedNode(marker.graph)
        self.store.update(markers.write_marker(replace(marker, version=LOADING)))
        self.store.clear_graph(graph)
        self.store.bulk_load(path=triples, format=RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
        self.store.update(markers.write_marker(marker))

    def drop(self, graph: str) -> None:
        self.store.update(f"DROP SILENT GRAPH {NamedNode(graph)} ;\n{markers.erase_marker(graph)}")

    def dump(self, graph: str, out: Path) -> None:
        self.store.dump(out, RdfFormat.N_TRIPLES, from_graph=NamedNode(graph))

    def query(self, sparql: str) -> QuerySolutions | QueryBoolean | QueryTriples:
        try:
            return self.store.query(sparql, use_default_graph_as_union=True)
        except SyntaxError as error:
            raise SiipipeError(f"The query is not valid SPARQL: {error}") from None
