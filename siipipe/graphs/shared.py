"""The graphs that all processes share: the streets' official names, and the catalogue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from siipipe import files
from siipipe.graphs.sync import check_ownership, drop_renamed, marker_of
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.workspace.layout import STREETS_NAME, Process, WorkspaceFolder
from siipipe.workspace.versions import GraphFolder

_Loaded = list[GraphFolder]
_VERSION = "current"


class SharedGraph(NamedTuple):
    name: str  # in its marker; no process can have it
    graph: str
    setting: str
    file: Path
    lines: Callable[[_Loaded], set[bytes]]


def shared_graphs(workspace: WorkspaceFolder) -> list[SharedGraph]:
    settings = workspace.settings
    return [
        SharedGraph(
            "the streets",
            settings.absolute(settings.streets_graph),
            "streets_graph",
            workspace.current / f"{STREETS_NAME}.ttl",
            _street_lines,
        ),
        SharedGraph(
            "the catalogue",
            settings.absolute(settings.metadata_graph),
            "metadata_graph",
            workspace.root / "data/Triple/metadata.ttl",
            _catalogue_lines,
        ),
    ]


@contextmanager
def shared_graphs_following(
    store: TripleStore, process: Process, scratch: Path, *, changes: bool, repair: bool = False
) -> Iterator[None]:
    """Wrap a write to a process's graph. The shared graphs follow it, even after a crash."""
    workspace, stale = process.workspace, process.state / "shared-graphs-stale"
    if changes:
        stale.touch()
    yield
    with files.lock(workspace.state / "shared-graphs.lock"):
        markers = {marker.graph: marker for marker in store.markers()}
        for shared in shared_graphs(workspace):
            is_whole = not repair and _is_whole(store, markers.get(shared.graph), shared)
            if stale.exists() or not is_whole:
                _sync(store, workspace, shared, scratch, is_whole, repair)
    stale.unlink(missing_ok=True)


def _is_whole(store: TripleStore, held: Marker | None, shared: SharedGraph) -> bool:
    """Whether the store holds what the graph's file does."""
    if not (held and shared.file.exists()):
        return not held and not shared.file.exists()
    is_same = (held.version, held.digest) == (_VERSION, files.sha256(shared.file))
    return is_same and not store.is_empty(shared.graph)


def loaded_versions(store: TripleStore, workspace: WorkspaceFolder) -> _Loaded:
    own = (marker for marker in store.markers() if marker.workspace == workspace.id)
    graphs = (
        GraphFolder(one.process, workspace.triples / one.process / one.version) for one in own
    )
    return [graph for graph in graphs if graph.folder.is_dir()]


def _sync(
    store: TripleStore,
    workspace: WorkspaceFolder,
    shared: SharedGraph,
    scratch: Path,
    is_whole: bool,
    repair: bool,
) -> None:
    lines, old = shared.lines(loaded_versions(store, workspace)), read_lines(shared.file)
    if is_whole and lines == old:
        return
    with files.replacing(shared.file, scratch) as whole:
        whole.write_bytes(b"".join(sorted(lines)))
        wanted = Marker(shared.graph, workspace.id, shared.name, _VERSION, files.sha256(whole))
        held = marker_of(store, wanted.graph)
        if lines or held:
            advice = f"Set another `{shared.setting}` in luigi.cfg."
            check_ownership(store, held, wanted, advice, may_take_over=repair and bool(held))
        if lines and held and is_whole:
            (scratch / "removed.nt").write_bytes(b"".join(old - lines))
            (scratch / "added.nt").write_bytes(b"".join(lines - old))
            store.apply(wanted, scratch / "removed.nt", scratch / "added.nt")
        elif lines:
            store.replace(wanted, whole)
        elif held:
            store.drop(shared.graph)
        drop_renamed(store, wanted)
    if not lines:
        shared.file.unlink()


def _street_lines(loaded: _Loaded) -> set[bytes]:
    """One name for each street, though processes may have seen different editions of a register."""
    oldest_first = sorted(loaded, key=lambda graph: graph.name)
    lines = [line for graph in oldest_first for line in sorted(read_lines(graph.streets))]
    return set({line.split(b" ", 1)[0]: line for line in lines}.values())


def _catalogue_lines(loaded: _Loaded) -> set[bytes]:
    return {line for graph in loaded for line in read_lines(graph.metadata)}


def read_lines(path: Path) -> set[bytes]:
    return set(path.read_bytes().splitlines(keepends=True)) if path.exists() else set()
