"""A process's patches as a Linked Data Event Stream.

A member is one subject, whole, as one version left it. A version's pages never change.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyoxigraph
from pyoxigraph import NamedNode, RdfFormat, Triple

from siipipe import sql
from siipipe.graphs.catalogue import Triples, described, moment, named
from siipipe.graphs.patch import changes_sql
from siipipe.graphs.whole import patches_up_to
from siipipe.operations.publishing.site import Site
from siipipe.table import new_table
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import GraphFolder, iso_time, version_time

PAGE_SIZE = 250
_LDES, _TREE = "https://w3id.org/ldes#", "https://w3id.org/tree#"
_DELETE = NamedNode("https://www.w3.org/ns/activitystreams#Delete")
_TIME, _VERSION_OF = "prov:generatedAtTime", "dcterms:isVersionOf"


def eventful(graphs: list[GraphFolder]) -> list[GraphFolder]:
    return [graph for graph in graphs if graph.manifest.added or graph.manifest.removed]


def root_triples(address: str, graphs: list[GraphFolder]) -> Triples:
    """The only page that grows: it leads to each version's first page."""
    yield from described(
        _stream(address),
        f"{_LDES}EventStream",
        {
            f"{_LDES}timestampPath": named(_TIME),
            f"{_LDES}versionOfPath": named(_VERSION_OF),
            f"{_LDES}versionDeleteObject": _DELETE,
            f"{_TREE}view": NamedNode(address),
        },
    )
    yield from described(NamedNode(address), f"{_TREE}Node")
    for graph in graphs:
        yield from _relations(address, address, graph, 1)


def page_triples(
    site: Site, process: Process, graph: GraphFolder, number: int, address: str
) -> list[Triple] | None:
    """`address` is the stream's. None if the version has no such page."""
    path = site.scratch / f"{graph.manifest.digest}.parquet"
    count = site.kept(path.name, None, partial(_write_members, process, graph, path))
    pages = -(-count // PAGE_SIZE)
    if not 1 <= number <= pages:
        return None
    page = _page(address, graph, number)
    triples = [*described(NamedNode(page), f"{_TREE}Node", {f"{_LDES}immutable": True})]
    for later in range(2, pages + 1) if number == 1 else ():
        triples += _relations(address, page, graph, later)
    for place, subject, lines in _read_members(path, number):
        member = NamedNode(f"{page}#{place}")
        triples.append(Triple(_stream(address), named(f"{_TREE}member"), member))
        triples += _member(member, NamedNode(subject[1:-1]), lines, graph)
    return triples


def _stream(address: str) -> NamedNode:
    return NamedNode(f"{address}#stream")


def _page(address: str, graph: GraphFolder, number: int) -> str:
    return f"{address}/{graph.name}/{number}"


def _time(graph: GraphFolder) -> pyoxigraph.Literal:
    return moment(iso_time(version_time(graph.name)))


def _relations(address: str, node: str, graph: GraphFolder, number: int) -> Triples:
    """All the members of that page have the version's time."""
    target = NamedNode(_page(address, graph, number))
    for side in ("Greater", "Less"):
        relation = NamedNode(f"{node}#{graph.name}-{number}-{side}")
        yield Triple(NamedNode(node), named(f"{_TREE}relation"), relation)
        yield from described(
            relation,
            f"{_TREE}{side}ThanOrEqualToRelation",
            {f"{_TREE}node": target, f"{_TREE}path": named(_TIME), f"{_TREE}value": _time(graph)},
        )


def _member(
    member: NamedNode, subject: NamedNode, lines: str | None, graph: GraphFolder
) -> Triples:
    yield Triple(member, named(_VERSION_OF), subject)
    yield Triple(member, named(_TIME), _time(graph))
    if not lines:
        yield Triple(member, named("rdf:type"), _DELETE)
    for quad in pyoxigraph.parse(lines or "", RdfFormat.N_TRIPLES, lenient=True):
        yield Triple(member, quad.predicate, quad.object)


def _write_members(process: Process, graph: GraphFolder, out: Path) -> int:
    """Each subject that the version changed, with all the triples that it then had."""
    patches, subject = patches_up_to(History.of(process), graph), "split_part(line, ' ', 1)"
    with sql.connect() as con:
        changed = new_table(
            con, f"SELECT DISTINCT {subject} AS subject FROM ({changes_sql(patches[-1:])})"
        )
        lines = changes_sql(patches, f"split_part(line, ' ', 2) IN (FROM {changed})")
        query = f"""SELECT row_number() OVER (ORDER BY subject) AS place, subject, lines
            FROM {changed} LEFT JOIN (
                SELECT {subject} AS subject, string_agg(line, chr(10) ORDER BY line) AS lines
                FROM ({lines}) GROUP BY 1
            ) USING (subject) ORDER BY place"""
        con.execute(f"COPY ({query}) TO {sql.literal(out)} (FORMAT parquet, ROW_GROUP_SIZE 2048)")
        return changed.count()


def _read_members(path: Path, page: int) -> Iterator[tuple[int, str, str | None]]:
    with sql.connect() as con:
        yield from con.execute(
            f"FROM read_parquet({sql.literal(path)}) WHERE place > {(page - 1) * PAGE_SIZE}"
            f" AND place <= {page * PAGE_SIZE} ORDER BY place"
        ).fetchall()
