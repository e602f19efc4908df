"""What one matching leaves for the next, so that only what has changed is compared again.

It holds nothing that the records do not give, and may be deleted at any time.
"""

import hashlib
import shutil
from functools import cache
from pathlib import Path

import msgspec

from siipipe import sql
from siipipe.sql import Connection
from siipipe.table import Table, new_view


class Memory(msgspec.Struct, frozen=True):
    places: Table
    weights: Table
    crowded: Table
    pairs: Table


def recall(con: Connection, folder: Path) -> Memory | None:
    import duckdb

    try:
        return Memory(*(new_view(con, f"FROM {sql.literal(path)}") for path in _files(folder)))
    except duckdb.Error:  # missing or damaged
        return None


def remember(memory: Memory, folder: Path) -> None:
    """The old files all go before a new one comes, so a killed run never leaves a mixture."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for table, path in zip(msgspec.structs.astuple(memory), _files(folder), strict=True):
        table.con.execute(f"COPY {table} TO {sql.literal(path)} {sql.PARQUET}")


def _files(folder: Path) -> list[Path]:
    return [folder / f"{name}.{_stamp()}.parquet" for name in Memory.__struct_fields__]


@cache
def _stamp() -> str:
    """Other code, weights, words or hashes would have left other values."""
    import duckdb

    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here / "weights.json", here.parent / "words.toml"]
    content = b"".join(path.read_bytes() for path in files)
    return hashlib.sha256(duckdb.__version__.encode() + content).hexdigest()[:12]
