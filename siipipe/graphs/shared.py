"""The graphs that all processes share: the streets, and the catalogue."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from siipipe import files
from siipipe.graphs.patch import Delta
from siipipe.graphs.sync import Graph, drop_graphs, sync
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.workspace.layout import STREETS_NAME, Process, WorkspaceFolder
from siipipe.workspace.listing import stored_listing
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
            partial(_catalogue_lines, workspace),
        ),
    ]


@contextmanager
def shared_graphs_following(
    store: TripleStore, process: Process, scratch: Path, *, changes: bool, rewrite: bool = False
) -> Iterator[None]:
    """Wrap a write to a process's graph. The shared graphs follow it, even after a crash."""
    workspace, stale = process.workspace, process.state / "shared-graphs-stale"
    if changes:
        process.state.mkdir(parents=True, exist_ok=True)
        stale.touch()
    yield
    with files.lock(workspace.state / "shared-graphs.lock"):
        markers = {marker.graph: marker for marker in store.markers()}
        for shared in shared_graphs(workspace):
            stored = markers.get(shared.graph)
            is_in_step = not rewrite and _matches_file(store, stored, shared)
            if stale.exists() or not is_in_step:
                lines = shared.lines(loaded_versions(store, workspace))
                if not (is_in_step and lines == read_lines(shared.file)):
                    _write(store, workspace, shared, lines, scratch, stored, rewrite)
    stale.unlink(missing_ok=True)


def _matches_file(store: TripleStore, stored: Marker | None, shared: SharedGraph) -> bool:
    if not (stored and shared.file.exists()):
        return not stored and not shared.file.exists()
    is_same = (stored.version, stored.digest) == (_VERSION, files.sha256(shared.file))
    return is_same and not store.is_empty(shared.graph)


def loaded_versions(store: TripleStore, workspace: WorkspaceFolder) -> _Loaded:
    own = (marker for marker in store.markers() if marker.workspace == workspace.id)
    found = [(Process(workspace, marker.process), marker.version) for marker in own]
    return [
        GraphFolder(process.name, process.triples / version)
        for process, version in found
        if (process.triples / version).is_dir() and (process.downloads / version).is_dir()
    ]


def _write(
    store: TripleStore,
    workspace: WorkspaceFolder,
    shared: SharedGraph,
    lines: set[bytes],
    scratch: Path,
    stored: Marker | None,
    rewrite: bool,
) -> None:
    def delta_from(marker: Marker) -> Delta | None:
        if not _matches_file(store, marker, shared):
            return None
        old, paths = read_lines(shared.file), (scratch / "removed.nt", scratch / "added.nt")
        for path, part in zip(paths, (old - lines, lines - old), strict=True):
            path.write_bytes(b"".join(part))
        return Delta(*paths, len(old - lines), len(lines - old))

    advice = f"Set another `{shared.setting}` in luigi.cfg."
    with files.replacing(shared.file, scratch) as whole:
        whole.write_bytes(b"".join(sorted(lines)))
        marker = Marker(shared.graph, workspace.id, shared.name, _VERSION, files.sha256(whole))
        if lines:
            graph = Graph(marker, len(lines), lambda: whole, advice, delta_from)
            sync(store, graph, take_over=rewrite and bool(stored), rewrite=rewrite)
        drop_graphs(store, workspace.id, shared.name, keep=[shared.graph] if lines else [])
    if not lines:
        shared.file.unlink()


def _street_lines(loaded: _Loaded) -> set[bytes]:
    """Processes may have seen different states of a register. The newest describes each street."""
    by_street: dict[bytes, list[bytes]] = {}
    for graph in sorted(loaded, key=lambda graph: graph.name):
        own = defaultdict(list)
        for line in read_lines(graph.streets):
            own[line.split(b">", 1)[0].removesuffix(b"/geometry")].append(line)
        by_street |= own
    return {line for lines in by_street.values() for line in lines}


def _catalogue_lines(workspace: WorkspaceFolder, loaded: _Loaded) -> set[bytes]:
    from siipipe.graphs.catalogue import dataset_triples, datasets_of

    lines = set()
    for dataset in datasets_of(workspace, loaded):
        # 0.1.0 kept the triples beside the graph. They stand until the process's next run.
        kept = dataset.graph.folder / "metadata.nt"
        if kept.exists() and not stored_listing(dataset.process):
            lines |= read_lines(kept)
        else:
            lines |= {f"{triple} .\n".encode() for triple in dataset_triples(dataset)}
    return lines


def read_lines(path: Path) -> set[bytes]:
    return set(path.read_bytes().splitlines(keepends=True)) if path.exists() else set()
