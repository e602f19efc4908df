"""A version's whole graph as a file: checked by its stamp, and rebuilt from the patches at need."""

import os
import shutil
from pathlib import Path

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.graphs.patch import Delta, headers, net_change, write_patch
from siipipe.workspace.history import History
from siipipe.workspace.versions import GraphFolder


def stamp(path: Path, seconds: int) -> tuple[int, int]:
    os.utime(path, (seconds, seconds))
    return path.stat().st_size, seconds


def has_stamp(path: Path, graph: GraphFolder) -> bool:
    return (
        path.exists() and (path.stat().st_size, int(path.stat().st_mtime)) == graph.manifest.stamp
    )


def patches_up_to(history: History, graph: GraphFolder, after: str | None = None) -> list[Path]:
    """The patches that lead from version `after`, or from nothing, to `graph`. Each is checked."""
    chain = [one for one in history.graphs if (after or "") < one.name <= graph.name]
    for expected, one in zip([after, *(one.name for one in chain)], chain, strict=False):
        if one.manifest.previous != expected or files.sha256(one.patch) != one.manifest.digest:
            raise SiipipeError(
                f"{one.patch} has been edited, or the folder before it is gone. Restore it from a"
                f" backup, or move {history.process.triples} away and run: the graph is then made"
                " anew."
            )
    return [one.patch for one in chain]


def whole_graph(history: History, graph: GraphFolder) -> Path:
    """A version's Turtle file, rebuilt from the patches if it was pruned or edited."""
    if not has_stamp(graph.turtle, graph):
        with (
            sql.connect(history.process.workspace.runs) as con,
            files.replacing(graph.turtle) as partial,
        ):
            shutil.move(net_change(con, patches_up_to(history, graph)).added, partial)
            stamp(partial, graph.manifest.stamp[1])
    return graph.turtle


def write_next_patch(
    history: History, draft: GraphFolder, version: str, graph: str, delta: Delta
) -> str:
    """Write the patch that follows the history's last one, and give its SHA-256.

    Followers have the triples in the graph that the last patch named or, if it had no quads, in
    their default graph. If that is not `graph`, this patch moves them all.
    """
    previous = history.graphs[-1] if history.graphs else None
    old_graph = f"<{graph}>"
    if previous and not (previous.manifest.has_quads and previous.manifest.graph == graph):
        old_graph = f"<{previous.manifest.graph}>" if previous.manifest.has_quads else ""
        before = previous.manifest.triples
        after = before + delta.added_count - delta.removed_count
        delta = Delta(whole_graph(history, previous), draft.turtle, before, after)
    return write_patch(delta, headers(graph, version, previous), draft.patch, old_graph)
