"""A process's own graph: in the store, in data/Triple/current and in the feed."""

import shutil
from functools import partial
from pathlib import Path

from siipipe import files, sql
from siipipe.graphs.feed import live_graph, write_feed
from siipipe.graphs.patch import Delta, net_change
from siipipe.graphs.shared import shared_graphs_following
from siipipe.graphs.sync import Graph, Written, drop_graphs, marker_of, refuse_shared_name, sync
from siipipe.graphs.whole import has_stamp, patches_up_to, whole_graph
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.listing import store_listing, stored_listing, todays_listing
from siipipe.workspace.versions import GraphFolder


def marker_for(process: Process, folder: GraphFolder) -> Marker:
    manifest = folder.manifest
    return Marker(manifest.graph, process.workspace.id, process.name, folder.name, manifest.digest)


def build_graph(history: History, folder: GraphFolder, scratch: Path) -> Graph:
    return Graph(
        marker_for(history.process, folder),
        folder.manifest.triples,
        partial(whole_graph, history, folder),
        f"`siipipe reload {history.process.name}` replaces them; or set another `graph`.",
        partial(_delta_from, history, folder, scratch),
        partial(_size_from, history.process, folder),
    )


def _size_from(process: Process, folder: GraphFolder, stored: Marker) -> Written | None:
    manifest = folder.manifest
    if stored.version != manifest.previous:
        return None
    before = GraphFolder(process.name, process.triples / stored.version)
    is_ours = before.manifest_file.exists() and marker_for(process, before) == stored
    return Written(manifest.added, manifest.removed) if is_ours else None


def _delta_from(
    history: History, folder: GraphFolder, scratch: Path, stored: Marker
) -> Delta | None:
    """None if the store's version is half loaded, is not one of ours, or is no earlier."""
    named = (one for one in history.graphs if one.name == stored.version < folder.name)
    if not any(marker_for(history.process, one) == stored for one in named):
        return None
    with sql.connect(scratch) as con:
        return net_change(con, patches_up_to(history, folder, after=stored.version), scratch)


def make_live(
    store: TripleStore, history: History, folder: GraphFolder, scratch: Path, *, rewrite: bool
) -> Written | None:
    """With `rewrite`, the graph is cleared and refilled, even if another workspace wrote it."""
    process, graph = history.process, build_graph(history, folder, scratch)
    stored = marker_of(store, graph.marker.graph)
    refuse_shared_name(stored, graph.marker)
    listing = todays_listing(process, folder.name)
    changes = rewrite or stored != graph.marker or listing != stored_listing(process)
    with shared_graphs_following(store, process, scratch, changes=changes, rewrite=rewrite):
        if changes:
            store_listing(process, listing)
        written = sync(store, graph, take_over=rewrite, rewrite=rewrite)
        drop_graphs(store, process.workspace.id, process.name, keep=[graph.marker.graph])
        write_current(history, folder, scratch, rewrite=rewrite)
    return written


def write_current(history: History, folder: GraphFolder, scratch: Path, *, rewrite: bool) -> None:
    """The file in data/Triple/current, and the feed that leads to it."""
    process = history.process
    if rewrite or not (has_stamp(process.current, folder) and live_graph(process) == folder):
        with files.replacing(process.current, scratch) as partial_file:
            shutil.copy2(whole_graph(history, folder), partial_file)
        write_feed(process, [one for one in history.graphs if one.name <= folder.name])


def relist(store: TripleStore, process: Process, live: GraphFolder, scratch: Path) -> None:
    """Bring the catalogue up to date with the process file, and write nothing else."""
    listing = todays_listing(process, live.name)
    if listing != stored_listing(process):
        with shared_graphs_following(store, process, scratch, changes=True):
            store_listing(process, listing)


def retract(store: TripleStore, process: Process, scratch: Path) -> None:
    with shared_graphs_following(store, process, scratch, changes=True):
        drop_graphs(store, process.workspace.id, process.name)
    write_feed(process, [])
    process.current.unlink(missing_ok=True)
