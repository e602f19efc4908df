"""The difference of two graphs, as RDF Patch. A graph is a file of distinct N-Triples lines."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from siipipe.sql import Connection, literal, scalar, scratch_folder
from siipipe.table import new_table, new_view
from siipipe.workspace.versions import GraphFolder

_BLOCK_BYTES = 2**20


class Delta(NamedTuple):
    removed: Path
    added: Path
    removed_count: int
    added_count: int


def lines_sql(paths: Sequence[Path]) -> str:
    # N-Triples as siipipe writes them have no raw tab, so a line is one field.
    longest = max(map(_longest_line_bound, paths))
    return (
        f"SELECT line FROM read_csv([{', '.join(map(literal, paths))}],"
        " columns = {line: 'VARCHAR'}, delim = '\t', quote = '', escape = '', header = false,"
        f" auto_detect = false, hive_partitioning = false, max_line_size = {longest},"
        f" buffer_size = {longest})"
    )


def _longest_line_bound(path: Path) -> int:
    """DuckDB needs buffers that hold any line, and one outline can take many megabytes."""
    size, overhang = path.stat().st_size, 0
    with path.open("rb") as file:
        while file.seek(_BLOCK_BYTES, os.SEEK_CUR) < size:
            overhang = max(overhang, len(file.readline()))
    return min(size, _BLOCK_BYTES + overhang) + 1024


def write_lines(con: Connection, query: str, out: Path) -> int:
    options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t'"
    return int(scalar(con, f"COPY ({query}) TO {literal(out)} ({options})"))


def difference(con: Connection, old: Path, new: Path) -> Delta:
    """Only the lines' digests are held in memory."""
    sides = lines_sql([old]), lines_sql([new])
    # hash() collides on similar lines, so it only spares the second pass most of the MD5 work.
    hashed = [
        f"SELECT md5_number(line) AS digest, hash(line) AS quick FROM ({one})" for one in sides
    ]
    unmatched = new_table(
        con,
        f"""SELECT digest, any_value(quick) AS quick FROM ({" UNION ALL ".join(hashed)})
        GROUP BY digest HAVING count(*) = 1""",
    )
    digest = f"if(hash(line) IN (SELECT quick FROM {unmatched}), md5_number(line), NULL)"
    changed = f"WHERE {digest} IN (SELECT digest FROM {unmatched})"
    return _delta(con, f"{sides[0]} {changed}", f"{sides[1]} {changed}")


def difference_of_parts(
    con: Connection, old: Path, new: Path, old_part: Path, new_part: Path
) -> Delta:
    """The same, for graphs that are known to be equal apart from these parts of them.

    A line that leaves one record may still be given by another, so the whole graphs decide.
    """

    def only_in(part: Path, other_part: Path, other_graph: Path) -> str:
        lines = new_table(con, f"{lines_sql([part])} EXCEPT {lines_sql([other_part])}")
        if not lines.count():
            return f"FROM {lines}"
        return f"FROM {lines} EXCEPT ({lines_sql([other_graph])} WHERE line IN (FROM {lines}))"

    return _delta(con, only_in(old_part, new_part, new), only_in(new_part, old_part, old))


def net_change(con: Connection, patches: Sequence[Path], folder: Path | None = None) -> Delta:
    """What consecutive patches come to. From the first patch on, `added` is the whole graph.

    The delta's files go into `folder`, or else last as long as the connection.
    """
    net = (new_table if _may_cancel(patches) else new_view)(con, changes_sql(patches))
    lines = f"SELECT line FROM {net} WHERE times"
    return _delta(con, f"{lines} < 0", f"{lines} > 0", folder)


def changes_sql(patches: Sequence[Path], condition: str = "true") -> str:
    """Each triple that the patches add or remove on balance: its `line`, and `times`, 1 or -1.

    `condition` chooses among the patches' own lines. A line with fewer spaces than a quad's is a
    triple, as the first patches had. So is one that ends in a literal.
    """
    triple = """if(line LIKE '% % % % % %', regexp_replace(line, ' <[^ "]*> \\.$', ' .'), line)"""
    changes = f"""SELECT ({triple})[3:] AS line, if(starts_with(line, 'A '), 1, -1) AS times
        FROM ({lines_sql(patches)})
        WHERE (starts_with(line, 'A ') OR starts_with(line, 'D ')) AND {condition}"""
    if not _may_cancel(patches):  # then the lines need not be held in memory
        return changes
    return f"SELECT line, sum(times) AS times FROM ({changes}) GROUP BY line HAVING sum(times) <> 0"


def _may_cancel(patches: Sequence[Path]) -> bool:
    """One patch has a triple twice only if it moves the triples from another graph."""
    if patches[1:]:
        return True
    with patches[0].open("rb") as lines:
        graph = next(line for line in lines if line.startswith(b"H graph "))
        first = next((line for line in lines if line.startswith((b"A ", b"D "))), b"")
    return first.startswith(b"D ") and not first.endswith(graph.removeprefix(b"H graph"))


def _delta(con: Connection, removed: str, added: str, parent: Path | None = None) -> Delta:
    folder = Path(mkdtemp(dir=parent or scratch_folder(con)))
    paths = folder / "removed.nt", folder / "added.nt"
    return Delta(*paths, write_lines(con, removed, paths[0]), write_lines(con, added, paths[1]))


def headers(graph: str, version: str, previous: GraphFolder | None) -> dict[str, str]:
    named = {"id": f"<{graph}/{version}>", "graph": f"<{graph}>"}
    if previous:
        named["prev"] = f"<{previous.manifest.graph}/{previous.name}>"
        named["prevSha256"] = f'"{previous.manifest.digest}"'
    return named


def write_patch(delta: Delta, headers: dict[str, str], out: Path, old_graph: str) -> str:
    """Gives the patch's SHA-256. Header values are RDF terms.

    Triples go to the graph that the headers name. They leave `old_graph`, a term too, which is
    empty for the default graph.
    """
    opening = "".join(f"H {name} {value} .\n" for name, value in headers.items()) + "TX .\n"
    sections = (
        [opening.encode()],
        _marked(delta.removed, b"D ", old_graph) if delta.removed_count else [],
        _marked(delta.added, b"A ", headers["graph"]),
        [b"TC .\n"],
    )
    digest = hashlib.sha256()
    with out.open("wb") as patch, ThreadPoolExecutor(1) as hasher:
        for block in chain(*sections):
            hashing = hasher.submit(digest.update, block)
            patch.write(block)
            hashing.result()
    return digest.hexdigest()


def _marked(path: Path, mark: bytes, graph: str) -> Iterator[bytes]:
    end = f" {graph} .\n".encode() if graph else b" .\n"
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield mark + block.removesuffix(b" .\n").replace(b" .\n", end + mark) + end
