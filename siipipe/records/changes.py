"""The difference between two sets of records."""

from pathlib import Path

import msgspec

from siipipe.records.stored import SOURCE_COLUMNS, VALUE_COLUMNS
from siipipe.sql import PARQUET, Connection, literal


class Counts(msgspec.Struct, frozen=True):
    added: int = 0
    modified: int = 0
    removed: int = 0

    def __bool__(self) -> bool:
        return bool(self.added or self.modified or self.removed)

    def __str__(self) -> str:
        counts = msgspec.structs.asdict(self).items()
        return ", ".join(f"{count} {change}" for change, count in counts if count) or "no change"


def differs_sql(columns: tuple[str, ...]) -> str:
    return " OR ".join(f"old.{column} IS DISTINCT FROM new.{column}" for column in columns)


def compare(con: Connection, before: str, after: str) -> tuple[Counts, bool]:
    """Make the table `changed(key, change)`. Also says whether the source itself differs."""
    con.execute(f"""
        CREATE OR REPLACE TABLE changed AS
        SELECT key, {differs_sql(SOURCE_COLUMNS)} AS at_source, CASE
            WHEN old.fields IS NULL THEN 'added'
            WHEN new.fields IS NULL THEN 'removed' ELSE 'modified' END AS change
        FROM {before} AS old FULL JOIN {after} AS new USING (key)
        WHERE {differs_sql(VALUE_COLUMNS)}""")
    rows = con.execute(
        "SELECT change, count(*), bool_or(at_source) FROM changed GROUP BY change"
    ).fetchall()
    return Counts(**{change: count for change, count, _ in rows}), any(row[2] for row in rows)


def write_changes(con: Connection, before: str, after: str, version: str, out: Path) -> None:
    columns = f"key, changed.change, {literal(version)} AS version, {', '.join(VALUE_COLUMNS)}"
    con.execute(f"""
        COPY (
            SELECT {columns} FROM {after} JOIN changed USING (key) UNION ALL
            SELECT {columns} FROM {before} JOIN changed USING (key) WHERE changed.change = 'removed'
        ) TO {literal(out)} {PARQUET}""")
