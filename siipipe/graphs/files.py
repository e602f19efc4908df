"""A version's whole graph: checked by its stamp, and rebuilt from the patches at need."""

import os
import shutil
from pathlib import Path

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.graphs import patch
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import GraphFolder, graph_folders


def stamp(path: Path, seconds: int) -> tuple[int, int]:
    os.utime(path, (seconds, seconds))
    return path.stat().st_size, seconds


def has_stamp(path: Path, graph: GraphFolder) -> bool:
    return (
        path.exists() and (path.stat().st_size, int(path.stat().st_mtime)) == graph.manifest.stamp
    )


def patches_up_to(process: Process, graph: GraphFolder, after: str | None = None) -> list[Path]:
    """The patches that lead from version `after`, or from nothing, to `graph`. Each is checked."""
    chain = [one for one in graph_folders(process) if (after or "") < one.name <= graph.name]
    for expected, one in zip([after, *(one.name for one in chain)], chain, strict=False):
        if one.manifest.previous != expected or files.sha256(one.patch) != one.manifest.digest:
            raise SiipipeError(
                f"{one.patch} has been edited, or the folder before it is gone. Restore it from a"
                f" backup, or move {process.triples} away and run: the graph is then made anew."
            )
    return [one.patch for one in chain]


def whole_graph(process: Process, graph: GraphFolder) -> Path:
    """A version's Turtle file, rebuilt from the patches if it was slimmed away or edited."""
    if not has_stamp(graph.turtle, graph):
        rebuild_graph(process, graph, graph.turtle)
    return graph.turtle


def rebuild_graph(process: Process, graph: GraphFolder, out: Path) -> None:
    with sql.connect(process.workspace.runs) as con, files.replacing(out) as partial:
        shutil.move(patch.net_change(con, patches_up_to(process, graph)).added, partial)
        stamp(partial, graph.manifest.stamp[1])
