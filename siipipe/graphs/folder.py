"""Loads a folder of RDF files, such as an ontology, into graphs that then belong to that folder."""

import gzip
import hashlib
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.parsers import expat

from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat, parse

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.graphs.sync import Graph, check_ownership, drop_graphs, sync
from siipipe.stores.opening import open_triples
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.workspace.layout import WorkspaceFolder

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,  # Karma's name for N-Triples
    ".nt": RdfFormat.N_TRIPLES,
    ".rdf": RdfFormat.RDF_XML,
    ".rdfs": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".trig": RdfFormat.TRIG,
    ".nq": RdfFormat.N_QUADS,
}
# Starts the marker's process. No process's name has a space.
_OWNER = "the folder "
_VERSION = "current"


class FolderReport(NamedTuple):
    read: list[str]
    skipped: list[str]
    graphs: dict[str, str]  # loaded, unchanged or dropped


def load_folder(workspace: WorkspaceFolder, folder: Path, graph: str | None = None) -> FolderReport:
    """Every file is read before anything is written, so a bad one changes nothing."""
    if not folder.is_dir():
        raise SiipipeError(f"{folder} is not a folder. Name one that holds RDF files.")
    folder = folder.resolve()
    graph = workspace.settings.absolute(graph or f"Files/{quote(folder.name)}")
    _check_iri(graph)
    names = _file_names(folder)
    read = [name for name in names if _format_of(name)]
    with files.lock(workspace.state / "folders.lock"), TemporaryDirectory() as scratch:
        contents = _write_graphs(folder, read, graph, Path(scratch))
        if not contents:
            raise SiipipeError(
                f"{folder} has no triples to load. RDF files end in {', '.join(FORMATS)},"
                " or in one of those and .gz."
            )
        with open_triples(workspace) as store:
            outcomes = _sync(store, workspace, folder, contents)
    return FolderReport(read, sorted(set(names) - set(read)), outcomes)


def _check_iri(graph: str) -> None:
    try:
        NamedNode(graph)
    except ValueError as error:
        raise SiipipeError(f"<{graph}> cannot name a graph: {error}.") from error


def _file_names(folder: Path) -> list[str]:
    inside = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return sorted(
        path.as_posix() for path in inside if not any(part[0] == "." for part in path.parts)
    )


def _format_of(name: str) -> RdfFormat | None:
    return FORMATS.get(Path(name.lower().removesuffix(".gz")).suffix)


def _write_graphs(folder: Path, names: list[str], graph: str, scratch: Path) -> dict[str, Path]:
    """An N-Triples file for `graph`, and one for each graph that the files themselves name."""
    contents: dict[str, Path] = {}
    for name in names:
        lines = _lines(folder / name, graph, base=f"{graph.partition('#')[0]}/{quote(name)}")
        while batch := list(islice(lines, 50_000)):
            by_graph = defaultdict(list)
            for target, line in batch:
                by_graph[target].append(line)
            for target, group in by_graph.items():
                with contents.setdefault(target, scratch / f"{len(contents)}").open("ab") as out:
                    out.write("".join(group).encode())
    return contents


def _lines(path: Path, graph: str, base: str) -> Iterator[tuple[str, str]]:
    """Blank nodes are numbered as they appear, so the same file always gives the same IRIs."""
    blanks: dict[BlankNode, int] = {}
    stem = f"urn:siipipe:blank:{hashlib.sha256(base.encode()).hexdigest()[:16]}"

    def spelt(term: Any) -> str:
        if isinstance(term, BlankNode):
            return f"<{stem}:{blanks.setdefault(term, len(blanks))}>"
        return str(term)

    for subject, predicate, value, named in _quads(path, base):
        target = named.value if isinstance(named, NamedNode) else graph
        yield target, f"{spelt(subject)} {predicate} {spelt(value)} .\n"


def _quads(path: Path, base: str) -> Iterator[Quad]:
    syntax = _format_of(path.name)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if syntax == RdfFormat.RDF_XML:
                # Oxigraph would take a truncated file as whole.
                expat.ParserCreate().ParseFile(file)
                file.seek(0)
            file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
            yield from parse(file, syntax, base_iri=base)  # type: ignore[arg-type]
    except (SyntaxError, expat.ExpatError, OSError, EOFError, zlib.error) as error:
        fix = "Save it as UTF-8" if "Invalid UTF-8" in str(error) else "Correct it"
        raise SiipipeError(
            f"{path} cannot be read as {syntax}: {error}. {fix} or move it"
            " away; nothing was loaded."
        ) from error


def _sync(
    store: TripleStore, workspace: WorkspaceFolder, folder: Path, contents: dict[str, Path]
) -> dict[str, str]:
    root = workspace.root.resolve()
    owner = _OWNER + str(folder.relative_to(root) if folder.is_relative_to(root) else folder)
    graphs = [_graph(name, workspace.id, owner, path) for name, path in contents.items()]
    stored = {marker.graph: marker for marker in store.markers()}
    for graph in graphs:
        if not _is_from_moved_folder(marker := stored.get(graph.marker.graph), workspace):
            check_ownership(store, marker, graph.marker, graph.advice)
    outcomes = {
        graph.marker.graph: "loaded" if sync(store, graph, take_over=True) else "unchanged"
        for graph in graphs
    }
    return outcomes | dict.fromkeys(drop_graphs(store, workspace.id, owner, contents), "dropped")


def _graph(name: str, workspace_id: str, owner: str, path: Path) -> Graph:
    with path.open("rb") as file:
        triples = sum(1 for _ in file)
    marker = Marker(name, workspace_id, owner, _VERSION, files.sha256(path))
    return Graph(marker, triples, lambda: path, "Name another with --graph.")


def _is_from_moved_folder(stored: Marker | None, workspace: WorkspaceFolder) -> bool:
    if not (stored and stored.workspace == workspace.id and stored.process.startswith(_OWNER)):
        return False
    return not (workspace.root / stored.process.removeprefix(_OWNER)).exists()
