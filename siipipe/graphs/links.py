"""The graph of a process's links: its patches, its feed, its file and its copy in the store."""

import time
from pathlib import Path
from tempfile import mkdtemp

from msgspec.structs import replace

from siipipe import files
from siipipe.graphs import patch
from siipipe.graphs.feed import live_graph, write_feed
from siipipe.graphs.process import build_graph, write_current
from siipipe.graphs.sync import Written, drop_graphs, sync
from siipipe.graphs.whole import stamp, whole_graph, write_next_patch
from siipipe.stores.opening import open_triples
from siipipe.table import Table
from siipipe.workspace.history import History
from siipipe.workspace.links import Links
from siipipe.workspace.prune import prune
from siipipe.workspace.versions import GraphFolder, GraphManifest, iso_time


def graphs_of(links: Links) -> History:
    """Links have graphs, and no versions of records."""
    return History(links, [])


def commit_links(links: Links, lines: Table, scratch: Path) -> str | None:
    """Make a dated folder if the links have changed. Gives the newest one's name."""
    history = graphs_of(links)
    previous = history.graphs[-1] if history.graphs else None
    draft = GraphFolder(links.name, Path(mkdtemp(dir=scratch)) / history.next_name())
    draft.folder.mkdir()
    count = patch.write_lines(lines.con, f"FROM {lines}", draft.turtle)
    delta = patch.Delta(draft.turtle, draft.turtle, 0, count)
    if previous:
        delta = patch.difference(lines.con, whole_graph(history, previous), draft.turtle)
    if not (delta.added_count or delta.removed_count):
        return previous.name if previous else None
    graph = links.workspace.settings.absolute(f"Links/{links.source.name}")
    manifest = GraphManifest(
        previous=previous.name if previous else None,
        graph=graph,
        time=iso_time(),
        triples=count,
        may_share=False,
        added=delta.added_count,
        removed=delta.removed_count,
        digest=write_next_patch(history, draft, draft.name, graph, delta),
        stamp=stamp(draft.turtle, int(time.time()) - 2),
    )
    files.write_json(draft.manifest_file, manifest)
    files.publish_folder(
        draft.folder, links.triples / draft.name, [draft.patch, draft.manifest_file]
    )
    return draft.name


def make_links_live(links: Links, scratch: Path, *, rewrite: bool) -> Written | None:
    """With no links left, the graph and the file go. The feed stays, and says so."""
    history = graphs_of(links)
    if not history.graphs:
        return None
    newest, written = history.graphs[-1], None
    advice = f"`siipipe reload {links.source.name}` replaces them."
    graph = replace(build_graph(history, newest, scratch), advice=advice)
    with open_triples(links.workspace) as store:
        if graph.triples:
            written = sync(store, graph, take_over=rewrite, rewrite=rewrite)
        keep = [graph.marker.graph] if graph.triples else []
        if drop_graphs(store, links.workspace.id, links.name, keep) and not keep:
            written = Written(0, newest.manifest.removed)
    if graph.triples:
        write_current(history, newest, scratch, rewrite=rewrite)
    else:
        links.current.unlink(missing_ok=True)
        if live_graph(links) != newest:
            write_feed(links, history.graphs)
    prune(history)
    return written
