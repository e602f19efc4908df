"""Keeps a long history quick to read: one file stands in for the changes of many versions.

DuckDB takes about a millisecond over each file, in every query. A merged file can be made again
at any time. Its name vouches for its bytes and for the files that it was made of.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from siipipe import files
from siipipe.records.stored import last_rows_sql
from siipipe.sql import PARQUET, Connection, literal

_MOST_FILES = 8


def fewest_files(changes: Sequence[Path], folder: Path) -> Sequence[Path]:
    """Change files that give each key the same last row as `changes` do."""
    for merged in sorted(folder.glob("[0-9]*-*.parquet"), reverse=True):
        count = int(merged.name.partition("-")[0])
        with suppress(FileNotFoundError):
            if merged.name == _name(changes[:count], merged):
                return [changes[0], merged, *changes[count:]]
    return changes


def merge_if_many(con: Connection, changes: Sequence[Path], folder: Path) -> Sequence[Path]:
    """The same, for whoever has the process's lock. The first file, the largest, is left out."""
    needed = fewest_files(changes, folder)
    if len(needed) <= _MOST_FILES:
        return needed
    # The one before is kept, since a reader may have just found it.
    for outdated in set(folder.glob("*.parquet")) - set(needed):
        outdated.unlink()
    unnamed = folder / "new.parquet"
    with files.replacing(unnamed) as partial:
        con.execute(f"COPY ({last_rows_sql(needed[1:])}) TO {literal(partial)} {PARQUET}")
    return [changes[0], unnamed.replace(folder / _name(changes, unnamed))]


def _name(changes: Sequence[Path], merged: Path) -> str:
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, changes)]
    digest = hashlib.sha256(f"{stamps} {files.sha256(merged)}".encode()).hexdigest()
    return f"{len(changes):06}-{digest[:32]}.parquet"
