"""Which graphs of a triple store this workspace may write."""

from siipipe.errors import SiipipeError
from siipipe.stores.protocols import Marker, TripleStore


def check_ownership(
    store: TripleStore,
    held: Marker | None,
    wanted: Marker,
    advice: str,
    may_take_over: bool = False,
) -> None:
    """`held` is the store's marker for the wanted graph."""
    if held and held.workspace == wanted.workspace and held.process != wanted.process:
        raise SiipipeError(
            f"The graph <{wanted.graph}> belongs to {held.process}. Give each its own `graph`."
        )
    is_ours = held and held.workspace == wanted.workspace
    if not (is_ours or may_take_over or store.is_empty(wanted.graph)):
        raise SiipipeError(
            f"The graph <{wanted.graph}> holds triples that this workspace did not write. {advice}"
        )


def marker_of(store: TripleStore, graph: str) -> Marker | None:
    return next((marker for marker in store.markers() if marker.graph == graph), None)


def drop_renamed(store: TripleStore, loaded: Marker) -> None:
    """Drop what the same process had under another name."""
    for marker in store.markers():
        is_ours = marker.process == loaded.process and marker.workspace == loaded.workspace
        if is_ours and marker.graph != loaded.graph:
            store.drop(marker.graph)
