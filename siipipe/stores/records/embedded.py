"""The embedded record store and staging tables: Parquet files, which DuckDB reads in place."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.records.merged import merge_if_many
from siipipe.records.stored import latest_sql
from siipipe.sql import PARQUET, Connection, literal, scalar
from siipipe.table import Table, new_view


class EmbeddedRecords(msgspec.Struct, frozen=True):
    """A file for each version. Its rename into place is the commit marker."""

    folder: Path
    keeps_files: bool = True

    def versions(self, process: str) -> set[str]:
        return {path.stem for path in (self.folder / process).glob("*.parquet")}

    def append(self, process: str, version: str, changes: Path) -> None:
        with files.replacing(self.folder / process / f"{version}.parquet") as partial:
            shutil.copyfile(changes, partial)

    def read(self, process: str, versions: Sequence[str], con: Connection) -> Table:
        paths = [self.folder / process / f"{version}.parquet" for version in versions]
        return new_view(
            con, latest_sql(merge_if_many(con, paths, self.folder / process / "merged"))
        )

    def copy_out(self, process: str, version: str, changes: Path) -> None:
        shutil.copyfile(self.folder / process / f"{version}.parquet", changes)

    def forget(self, process: str) -> None:
        shutil.rmtree(self.folder / process, ignore_errors=True)


class EmbeddedStaging(msgspec.Struct, frozen=True):
    folder: Path

    def version(self, process: str) -> str | None:
        return next((path.stem for path in (self.folder / process).glob("*.parquet")), None)

    def fill(self, process: str, version: str, rows: Table) -> int:
        self.drop(process)
        with files.replacing(self.folder / process / f"{version}.parquet") as partial:
            return int(scalar(rows.con, f"COPY {rows} TO {literal(partial)} {PARQUET}"))

    def read(self, process: str, con: Connection) -> Table:
        path = literal(self.folder / process / f"{self.version(process)}.parquet")
        return new_view(con, f"FROM read_parquet({path}, hive_partitioning = false)")

    def drop(self, process: str) -> None:
        shutil.rmtree(self.folder / process, ignore_errors=True)
