"""The change feed: an index of the patches that lead to a process's live graph."""

import os

import msgspec

from siipipe import files
from siipipe.workspace.layout import GRAPH_FORMAT, Process
from siipipe.workspace.versions import GraphFolder


class Entry(msgspec.Struct, frozen=True):
    version: str
    patch: str  # relative to the index
    sha256: str
    added: int
    removed: int


class Index(msgspec.Struct, frozen=True, kw_only=True):
    format: int = GRAPH_FORMAT
    process: str
    graph: str | None
    patches: list[Entry]


def write_feed(process: Process, graphs: list[GraphFolder]) -> None:
    """`graphs` end with the live one."""
    entries = [
        Entry(
            graph.name,
            os.path.relpath(graph.patch, process.feed.parent).replace(os.sep, "/"),
            graph.manifest.digest,
            graph.manifest.added,
            graph.manifest.removed,
        )
        for graph in graphs
    ]
    name = graphs[-1].manifest.graph if graphs else None
    files.write_json(process.feed, Index(process=process.name, graph=name, patches=entries))


def live_graph(process: Process) -> GraphFolder | None:
    """The version that was last loaded."""
    patches = files.read_json(process.feed, Index).patches if process.feed.exists() else []
    return GraphFolder(process.name, process.triples / patches[-1].version) if patches else None


def published_graphs(process: Process) -> list[GraphFolder]:
    """Those that the feed lists, oldest first. Later ones wait for a load."""
    patches = files.read_json(process.feed, Index).patches if process.feed.exists() else []
    return [GraphFolder(process.name, process.triples / entry.version) for entry in patches]
