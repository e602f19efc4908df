"""What a run asks of each store. Open them with `stores.opening`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from siipipe.sql import Connection
from siipipe.table import Table

if TYPE_CHECKING:
    from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples

LOADING = "loading"
# To delete so many takes about a second, and is not worth avoiding.
FEW_TRIPLES = 20_000


class RecordStore(Protocol):
    """Every version of every record, in the shape of `siipipe.records.stored`. It only appends."""

    @property
    def keeps_files(self) -> bool:
        """Whether `copy_out` gives the very bytes that were appended."""

    def versions(self, process: str) -> set[str]:
        """The versions that are wholly written."""

    def append(self, process: str, version: str, changes: Path) -> None:
        """Write a version's `changes.parquet`. Safe to repeat after an interruption."""

    def read(self, process: str, versions: Sequence[str], con: Connection) -> Table:
        """Each key's last row in these versions, removals included."""

    def copy_out(self, process: str, version: str, changes: Path) -> None:
        """Write a version's rows to a Parquet file."""

    def forget(self, process: str) -> None:
        """Count no version as written, so that a repair writes each again."""


class Staging(Protocol):
    """One table of text columns for each process, which its model reads."""

    def version(self, process: str) -> str | None:
        """The version that the table wholly holds."""

    def fill(self, process: str, version: str, rows: Table) -> int:
        """Drop and create the staging table, copy the rows into it, and count them."""

    def read(self, process: str, con: Connection) -> Table: ...

    def drop(self, process: str) -> None: ...


class Marker(msgspec.Struct, frozen=True):
    """What a triple store says that one graph holds."""

    graph: str
    workspace: str
    process: str
    version: str  # LOADING while a write that is not one transaction is under way
    digest: str


class Graphs(msgspec.Struct, frozen=True):
    """What a query may see: its default graph's parts, and the graphs that GRAPH ranges over."""

    default: list[str]
    named: list[str]


class TripleStore(Protocol):
    """Named graphs, each with a marker. Files are N-Triples with no blank nodes."""

    rounds_numbers: bool  # in what it gives back; see `literals.by_value`

    def markers(self) -> list[Marker]: ...

    def is_empty(self, graph: str) -> bool: ...

    def apply(self, marker: Marker, removed: Path, added: Path) -> None:
        """Change the marker's graph and write the marker, in one transaction if possible."""

    def prefers_swapping(self, removed: int, kept: int) -> bool:
        """Whether `swap` is quicker than to `apply` a change that removes so many triples."""

    def swap(self, marker: Marker, triples: Path) -> None:
        """Give the graph these triples in place of its own, in one transaction if possible."""

    def replace(self, marker: Marker, triples: Path) -> None:
        """Clear the graph, fill it, and write the marker. A part is always marked as LOADING."""

    def drop(self, graph: str) -> None:
        """Remove a graph, and then its marker."""

    def dump(self, graph: str, out: Path) -> None: ...

    def query(
        self, sparql: str, graphs: Graphs | None = None
    ) -> QuerySolutions | QueryBoolean | QueryTriples:
        """Query `graphs`, or else the union of all. Read the result before the store is closed."""
