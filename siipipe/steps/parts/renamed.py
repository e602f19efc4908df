"""Part of Loaded: a process that was renamed with its folders retires its former name."""

from pathlib import Path

from siipipe.graphs.process import retract
from siipipe.graphs.sync import drop_graphs
from siipipe.stores.protocols import TripleStore
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.links import Links, move_decisions


def retire_former_names(store: TripleStore, history: History, scratch: Path) -> None:
    """A former name's marker tells of one of this process's patches, and it has no folders."""
    process, graphs = history.process, {graph.name: graph for graph in history.graphs}
    for marker in store.markers():
        graph, former = graphs.get(marker.version), Process(process.workspace, marker.process)
        if not graph or former == process or marker.workspace != process.workspace.id:
            continue
        if marker.digest == graph.manifest.digest and not former.triples.exists():
            move_decisions(former, process)
            links = Links.of(former)
            drop_graphs(store, process.workspace.id, links.name)
            # The process's own file and feed are written anew, in case they were renamed too.
            for path in (links.current, process.current, former.current):
                path.unlink(missing_ok=True)
            retract(store, former, scratch)
