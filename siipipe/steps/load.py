"""The step Loaded: the triple store and data/Triple/current reach the newest finished version."""

import shutil
from pathlib import Path

from siipipe import files, sql
from siipipe.graphs.feed import live_graph, write_feed
from siipipe.graphs.files import has_stamp, patches_up_to, whole_graph
from siipipe.graphs.patch import net_change
from siipipe.graphs.shared import shared_graphs_following
from siipipe.graphs.sync import check_ownership, drop_renamed, marker_of
from siipipe.runs.failures import control_tables
from siipipe.runs.run import Receipt, Run
from siipipe.stores.opening import open_staging, open_triples
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.wording import counted
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.prune import slim
from siipipe.workspace.versions import GraphFolder, graph_folders, iso_time, missing_version


def load(run: Run, *, replace: bool = False) -> Receipt:
    """With `replace`, the graph is cleared and refilled, whoever wrote it."""
    process, graph = run.process, graph_folders(run.process)[-1]
    if not (process.downloads / graph.name).is_dir():
        raise missing_version(process, graph.name)
    if _is_removed(process):
        return Receipt("removed, so not loaded", is_news=True, is_tried=False)
    values: dict[str, object] = {
        "triples": graph.manifest.triples,
        "last_triples": graph.manifest.time,
    }
    on_hold = process.hold_flag.exists()
    # A repair under a hold restores what was live, and no more.
    target = (live_graph(process) if replace else None) if on_hold else graph
    news = None
    if target:
        with open_triples(process.workspace) as store:
            news = load_graph(store, process, target, run.folder, replace)
        values |= {"loaded_version": target.name} | ({"last_load": iso_time()} if news else {})
    with open_staging(process.workspace) as staging:
        staging.drop(process.name)
    with control_tables(process.workspace) as database:
        database.update_process(process.name, **values)
    slim(process)
    if on_hold:
        restored = f"live graph: {news}; " if news else ""
        return Receipt(
            f"{restored}on hold, so nothing new is loaded until `siipipe release {process.name}`",
            is_news=True,
            is_tried=bool(target),
        )
    return Receipt(f"graph: {news or 'up to date'}", is_news=True)


def _is_removed(process: Process) -> bool:
    if process.current.exists():
        return False
    return not (process.file.exists() and read_process_file(process).enabled)


def wanted_marker(process: Process, graph: GraphFolder) -> Marker:
    manifest = graph.manifest
    return Marker(manifest.graph, process.workspace.id, process.name, graph.name, manifest.digest)


def load_graph(
    store: TripleStore, process: Process, graph: GraphFolder, scratch: Path, replace: bool
) -> str | None:
    """Says what was written, if anything."""
    wanted = wanted_marker(process, graph)
    held = marker_of(store, wanted.graph)
    advice = f"`siipipe reload {process.name}` replaces them; or set another `graph`."
    check_ownership(store, held, wanted, advice, may_take_over=replace)
    start = None if replace else _known_version(store, process, held)
    is_loaded = bool(start and start.name == graph.name)
    news: str | None
    with shared_graphs_following(store, process, scratch, changes=not is_loaded, repair=replace):
        if start is None:
            store.replace(wanted, whole_graph(process, graph))
            news = f"{counted(graph.manifest.triples, 'triple')} loaded"
        else:
            news = None if is_loaded else _apply_patches(store, process, start, graph, scratch)
        drop_renamed(store, wanted)
        is_published = has_stamp(process.current, graph) and live_graph(process) == graph
        if replace or not is_published:
            with files.replacing(process.current, scratch) as partial:
                shutil.copy2(whole_graph(process, graph), partial)
            write_feed(process, graph)
    return news


def _known_version(store: TripleStore, process: Process, held: Marker | None) -> GraphFolder | None:
    """The version that the store holds, unless it is half loaded, emptied or not one of ours."""
    for graph in graph_folders(process):
        if held and graph.name == held.version and wanted_marker(process, graph) == held:
            return None if graph.manifest.triples and store.is_empty(held.graph) else graph
    return None


def _apply_patches(
    store: TripleStore, process: Process, start: GraphFolder, graph: GraphFolder, scratch: Path
) -> str:
    with sql.connect(scratch) as con:
        delta = net_change(con, patches_up_to(process, graph, after=start.name))
        store.apply(wanted_marker(process, graph), delta.removed, delta.added)
    return f"{counted(delta.added_count, 'triple')} added, {delta.removed_count} removed"
