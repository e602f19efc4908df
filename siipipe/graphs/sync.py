"""Brings one named graph of the store to what a file holds, with as little writing as it can."""

from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from siipipe.errors import SiipipeError
from siipipe.graphs.patch import Delta
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.wording import counted


class Graph(msgspec.Struct, frozen=True):
    """What the store should hold."""

    marker: Marker
    triples: int
    whole: Callable[[], Path]
    advice: str  # for when someone else has a graph of this name
    # The change from what another marker stands for, or None if that is not known.
    delta_from: Callable[[Marker], Delta | None] = lambda _: None
    # That change's size, where it is known without making the change's files.
    size_from: Callable[[Marker], "Written | None"] = lambda _: None


class Written(msgspec.Struct, frozen=True):
    added: int
    removed: int | None  # None if the graph was cleared first

    def __str__(self) -> str:
        how = "loaded" if self.removed is None else f"added, {self.removed} removed"
        return f"{counted(self.added, 'triple')} {how}"


def sync(
    store: TripleStore, graph: Graph, *, take_over: bool = False, rewrite: bool = False
) -> Written | None:
    """Gives None if the store had it already. With `rewrite`, the store's word is not trusted."""
    wanted, stored = graph.marker, marker_of(store, graph.marker.graph)
    if not take_over:
        check_ownership(store, stored, wanted, graph.advice)
    if stored and not rewrite and not (graph.triples and store.is_empty(wanted.graph)):
        if stored == wanted:
            return None
        if (size := graph.size_from(stored)) and _swapped(store, graph, size):
            return size
        if delta := graph.delta_from(stored):
            written = Written(delta.added_count, delta.removed_count)
            if size or not _swapped(store, graph, written):
                store.apply(wanted, delta.removed, delta.added)
            return written
    store.replace(wanted, graph.whole())
    return Written(graph.triples, None)


def _swapped(store: TripleStore, graph: Graph, change: Written) -> bool:
    """Writes the whole graph, if that is quicker than to make this change."""
    if is_quicker := store.prefers_swapping(change.removed or 0, graph.triples - change.added):
        store.swap(graph.marker, graph.whole())
    return is_quicker


def check_ownership(store: TripleStore, stored: Marker | None, wanted: Marker, advice: str) -> None:
    refuse_shared_name(stored, wanted)
    if not ((stored and stored.workspace == wanted.workspace) or store.is_empty(wanted.graph)):
        raise SiipipeError(
            f"The graph <{wanted.graph}> holds triples that this workspace did not write. {advice}"
        )


def refuse_shared_name(stored: Marker | None, wanted: Marker) -> None:
    if stored and stored.workspace == wanted.workspace and stored.process != wanted.process:
        raise SiipipeError(
            f"The graph <{wanted.graph}> belongs to {stored.process}. Give each its own `graph`."
        )


def marker_of(store: TripleStore, graph: str) -> Marker | None:
    return next((marker for marker in store.markers() if marker.graph == graph), None)


def drop_graphs(
    store: TripleStore, workspace_id: str, owner: str, keep: Collection[str] = ()
) -> list[str]:
    """Drop an owner's graphs, such as the one that it had under another name, and name them."""
    own = (one for one in store.markers() if (one.workspace, one.process) == (workspace_id, owner))
    dropped = [marker.graph for marker in own if marker.graph not in keep]
    for graph in dropped:
        store.drop(graph)
    return dropped
