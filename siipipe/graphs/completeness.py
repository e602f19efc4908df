"""Whether the triple store holds each live graph whole. A part is never served as the whole."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.runs.recovery import recover_killed, running_steps
from siipipe.stores.opening import open_triples
from siipipe.stores.protocols import LOADING, Marker, TripleStore
from siipipe.stores.triples.summary import valid_summary
from siipipe.workspace.layout import LINKS_SUFFIX, WorkspaceFolder

_PATIENCE_S = 60
_LOOK_EVERY_S = 0.2

log = logging.getLogger(__name__)


def incomplete_graphs(markers: list[Marker], workspace: WorkspaceFolder) -> dict[str, str]:
    """Each owner of a graph that is missing or half loaded, and what to do about it."""
    own = [marker for marker in markers if marker.workspace == workspace.id]
    missing = set(workspace.live_names()) - {marker.process for marker in own}
    # Graphs under urn:siipipe: are tests of the store, such as `doctor` makes.
    cut = {one.process for one in own if one.version == LOADING and "urn:siipipe:" not in one.graph}
    faults = dict.fromkeys(missing, "lacks") | dict.fromkeys(cut, "has only a part of")
    return {
        owner.removesuffix(LINKS_SUFFIX): graph_fault(owner, how) for owner, how in faults.items()
    }


def graph_fault(owner: str, how: str) -> str:
    name = owner.removesuffix(LINKS_SUFFIX)
    # Only a process's name has no space.
    command = "load` on that folder" if owner.startswith("the folder ") else "reload`"
    command = command if " " in name else f"reload {name}`"
    what = "graph" if name == owner else "links"
    return f"The triple store {how} the {what} of {name}. Run `siipipe {command}."


def refuse_incomplete(faults: dict[str, str]) -> None:
    if len(faults) > 1:
        faults = {"": f"{len(faults)} graphs are not whole in the store. Run `siipipe reload`."}
    for fault in faults.values():
        raise TemporaryError(f"The answer would be incomplete. {fault}")


@contextmanager
def open_whole_triples(workspace: WorkspaceFolder) -> Iterator[TripleStore]:
    """The store, for queries. It waits a while for a load that is under way."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        recover_killed(workspace)
        is_busy = bool(running_steps(workspace))
        with open_triples(workspace) as store:
            if not (faults := incomplete_graphs(store.markers(), workspace)):
                yield store
                return
        if not (is_busy or running_steps(workspace)) or time.monotonic() > deadline:
            refuse_incomplete(faults)
        time.sleep(_LOOK_EVERY_S)


def known_incomplete(workspace: WorkspaceFolder) -> dict[str, str]:
    """For `status`, which waits for no run, and does not fail while a server is down."""
    if not workspace.live_names():
        return {}
    running = running_steps(workspace)
    try:
        markers = _markers(workspace, is_busy=bool(running))
    except TemporaryError as error:
        log.warning("The graphs were not checked. %s", error)
        return {}
    except SiipipeError as error:
        return dict.fromkeys(workspace.live_names(), str(error))
    faults = {} if markers is None else incomplete_graphs(markers, workspace)
    running |= running_steps(workspace)
    return {name: fault for name, fault in faults.items() if name not in running}


def _markers(workspace: WorkspaceFolder, is_busy: bool) -> list[Marker] | None:
    """None if a run may have the embedded store."""
    if not workspace.settings.triples:
        if summary := valid_summary(workspace.stores / "oxigraph"):
            return summary.markers
        if is_busy:
            return None
    with open_triples(workspace) as store:
        return store.markers()
