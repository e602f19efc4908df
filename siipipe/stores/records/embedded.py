"""The embedded record store and staging tables: Parquet files, which DuckDB reads in place."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.records.stored import latest_sql
from siipipe.sql import PARQUET, Connection, literal, scalar


class EmbeddedRecords(msgspec.Struct, frozen=True):
    """A file for each version. Its rename into place is the commit marker."""

    folder: Path

    def versions(self, process: str) -> set[str]:
        return {path.stem for path in (self.folder / process).glob("*.parquet")}

    def append(self, process: str, version: str, changes: Path) -> None:
        with files.replacing(self.folder / process / f"{version}.parquet") as partial:
            shutil.copyfile(changes, partial)

    def read(self, process: str, versions: Sequence[str], con: Connection, table: str) -> None:
        paths = [self.folder / process / f"{version}.parquet" for version in versions]
        con.execute(f"CREATE OR REPLACE VIEW {table} AS {latest_sql(paths)}")

    def forget(self, process: str) -> None:
        shutil.rmtree(self.folder / process, ignore_errors=True)


class EmbeddedStaging(msgspec.Struct, frozen=True):
    folder: Path

    def version(self, process: str) -> str | None:
        return next((path.stem for path in (self.folder / process).glob("*.parquet")), None)

    def fill(self, process: str, version: str, con: Connection, table: str) -> int:
        self.drop(process)
        with files.replacing(self.folder / process / f"{version}.parquet") as partial:
            return int(scalar(con, f"COPY {table} TO {literal(partial)} {PARQUET}"))

    def read(self, process: str, con: Connection, table: str) -> None:
        path = literal(self.folder / process / f"{self.version(process)}.parquet")
        con.execute(
            f"CREATE OR REPLACE VIEW {table} AS"
            f" FROM read_parquet({path}, hive_partitioning = false)"
        )

    def drop(self, process: str) -> None:
        shutil.rmtree(self.folder / process, ignore_errors=True)
