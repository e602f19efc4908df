"""Puts many triples into Oxigraph in pieces, since its loader takes much more memory than text."""

from functools import partial
from itertools import chain, islice
from pathlib import Path

from pyoxigraph import DefaultGraph, NamedNode, RdfFormat, Store

from siipipe.stores.batches import in_threads, whole_lines

_LOADERS = 2
_PIECE_BYTES = 40_000_000
_PIECE_TRIPLES = 250_000
# Below this, the bulk loader's many files cost more than a transaction does.
_SMALL_BYTES = 1_000_000


def load_file(store: Store, graph: NamedNode, triples: Path) -> None:
    if triples.stat().st_size < _SMALL_BYTES:
        store.load(path=triples, format=RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
        return
    load = partial(store.bulk_load, format=RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
    in_threads(load, whole_lines(triples, _PIECE_BYTES), _LOADERS)


def copy_all_but(left_out: NamedNode, store: Store, copy: Store) -> None:
    graphs = [graph for graph in store.named_graphs() if graph != left_out]
    for graph in graphs:
        copy.add_graph(graph)  # an empty one may be a marker
    quads = chain.from_iterable(
        store.quads_for_pattern(None, None, None, graph) for graph in [DefaultGraph(), *graphs]
    )
    for first in quads:
        copy.bulk_extend(chain([first], islice(quads, _PIECE_TRIPLES)))
