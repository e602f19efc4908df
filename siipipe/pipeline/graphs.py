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


def marker_of(store: TripleStore, wanted: Marker) -> Marker | None:
    """The marker of the wanted graph. Graphs of the same process under an old name are dropped."""
    markers = store.markers()
    for marker in markers:
        is_ours = (marker.workspace, marker.process) == (wanted.workspace, wanted.process)
        if is_ours and marker.graph != wanted.graph:
            store.drop(marker.graph)
    return next((marker for marker in markers if marker.graph == wanted.graph), None)
