"""The difference of two graphs, as RDF Patch. A graph is a file of distinct N-Triples lines."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from siipipe.sql import Connection, literal, scalar, scratch_folder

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
    """Only the lines that differ are ever held in memory; the others are just hashed."""
    old_lines, new_lines = lines_sql([old]), lines_sql([new])
    # hash() collides on similar lines, so it only spares the second pass most of the MD5 work.
    digests = "md5_number(line) AS digest, hash(line) AS quick"
    con.execute(f"""
        CREATE OR REPLACE TABLE lone AS SELECT digest, any_value(quick) AS quick FROM (
            SELECT {digests} FROM ({old_lines}) UNION ALL SELECT {digests} FROM ({new_lines})
        ) GROUP BY digest HAVING count(*) = 1""")
    for name, lines in (("old_suspects", old_lines), ("new_suspects", new_lines)):
        suspects = f"{lines} WHERE hash(line) IN (SELECT quick FROM lone)"
        con.execute(f"CREATE OR REPLACE TABLE {name} AS {suspects}")
    changed = "WHERE md5_number(line) IN (SELECT digest FROM lone)"
    return _delta(con, f"FROM old_suspects {changed}", f"FROM new_suspects {changed}")


def difference_of_parts(
    con: Connection, old: Path, new: Path, old_part: Path, new_part: Path
) -> Delta:
    """The same, for graphs that are known to be equal apart from these parts of them.

    A line that leaves one record may still be given by another, so the whole graphs decide.
    """
    before, after = lines_sql([old_part]), lines_sql([new_part])
    for name, suspects, graph in (("gone", (before, after), new), ("come", (after, before), old)):
        con.execute(f"CREATE OR REPLACE TABLE {name} AS {' EXCEPT '.join(suspects)}")
        if scalar(con, f"SELECT count(*) FROM {name}"):
            con.execute(
                f"CREATE OR REPLACE TABLE {name} AS FROM {name}"
                f" EXCEPT ({lines_sql([graph])} WHERE line IN (FROM {name}))"
            )
    return _delta(con, "FROM gone", "FROM come")


def net_change(con: Connection, patches: Sequence[Path]) -> Delta:
    """What consecutive patches come to. From the first patch on, `added` is the whole graph."""
    con.execute(f"""
        CREATE OR REPLACE TABLE net AS
        SELECT line[3:] AS line, sum(CASE WHEN starts_with(line, 'A ') THEN 1 ELSE -1 END) AS times
        FROM ({lines_sql(patches)}) WHERE starts_with(line, 'A ') OR starts_with(line, 'D ')
        GROUP BY 1 HAVING times <> 0""")
    return _delta(
        con, "SELECT line FROM net WHERE times < 0", "SELECT line FROM net WHERE times > 0"
    )


def _delta(con: Connection, removed: str, added: str) -> Delta:
    paths = scratch_folder(con) / "removed.nt", scratch_folder(con) / "added.nt"
    return Delta(*paths, write_lines(con, removed, paths[0]), write_lines(con, added, paths[1]))


def write_patch(delta: Delta, headers: dict[str, str], out: Path) -> str:
    """Gives the patch's SHA-256. Header values are RDF terms."""
    opening = "".join(f"H {name} {value} .\n" for name, value in headers.items()) + "TX .\n"
    sections = (
        [opening.encode()],
        _marked(delta.removed, b"D ") if delta.removed_count else [],
        _marked(delta.added, b"A "),
        [b"TC .\n"],
    )
    digest = hashlib.sha256()
    with out.open("wb") as patch, ThreadPoolExecutor(1) as hasher:
        for block in chain(*sections):
            hashing = hasher.submit(digest.update, block)
            patch.write(block)
            hashing.result()
    return digest.hexdigest()


def _marked(path: Path, mark: bytes) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield mark + block[:-1].replace(b"\n", b"\n" + mark) + b"\n"
