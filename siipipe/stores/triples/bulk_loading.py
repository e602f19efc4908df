"""Puts many triples into Oxigraph in pieces, since its loader takes much more memory than text."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from threading import Lock

from pyoxigraph import DefaultGraph, NamedNode, RdfFormat, Store

from siipipe.stores.batches import whole_lines

_LOADERS = 2
_PIECE_BYTES = 40_000_000
_PIECE_TRIPLES = 250_000
# Below this, the bulk loader's many files cost more than a transaction does.
_SMALL_BYTES = 1_000_000


def load_file(store: Store, graph: NamedNode, triples: Path) -> None:
    if triples.stat().st_size < _SMALL_BYTES:
        store.load(path=triples, format=RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
        return
    pieces, reading = whole_lines(triples, _PIECE_BYTES), Lock()

    def next_piece() -> bytes:
        with reading:
            return next(pieces, b"")

    def load_pieces() -> None:
        while piece := next_piece():
            store.bulk_load(piece, RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)

    with ThreadPoolExecutor(_LOADERS) as pool:
        for loader in [pool.submit(load_pieces) for _ in range(_LOADERS)]:
            loader.result()


def copy_all_but(left_out: NamedNode, store: Store, copy: Store) -> None:
    graphs = [graph for graph in store.named_graphs() if graph != left_out]
    for graph in graphs:
        copy.add_graph(graph)  # an empty one may be a marker
    quads = chain.from_iterable(
        store.quads_for_pattern(None, None, None, graph) for graph in [DefaultGraph(), *graphs]
    )
    for first in quads:
        copy.bulk_extend(chain([first], islice(quads, _PIECE_TRIPLES)))
