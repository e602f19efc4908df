"""The difference between a download's records and the stored ones."""

from pathlib import Path

import msgspec

from siipipe.records.stored import SOURCE_COLUMNS, VALUE_COLUMNS
from siipipe.sql import PARQUET, literal
from siipipe.table import Table, new_table


class Counts(msgspec.Struct, frozen=True):
    added: int = 0
    modified: int = 0
    removed: int = 0

    def __bool__(self) -> bool:
        return bool(self.added or self.modified or self.removed)

    def __str__(self) -> str:
        counts = msgspec.structs.asdict(self).items()
        return ", ".join(f"{count} {change}" for change, count in counts if count) or "no change"


class Changes(msgspec.Struct, frozen=True):
    before: Table
    after: Table
    changed: Table  # the `key` and `change` of each record that differs
    counts: Counts
    is_at_source: bool  # if not, only what the recipe makes of the source differs


def compare(before: Table, after: Table) -> Changes:
    changed = new_table(
        after.con,
        f"""SELECT key, {differs_sql(SOURCE_COLUMNS)} AS at_source, CASE
            WHEN old.fields IS NULL THEN 'added'
            WHEN new.fields IS NULL THEN 'removed' ELSE 'modified' END AS change
        FROM {before} AS old FULL JOIN {after} AS new USING (key)
        WHERE {differs_sql(VALUE_COLUMNS)}""",
    )
    query = f"SELECT change, count(*), bool_or(at_source) FROM {changed} GROUP BY change"
    rows = after.con.execute(query).fetchall()
    counts = Counts(**{change: count for change, count, _ in rows})
    return Changes(before, after, changed, counts, any(row[2] for row in rows))


def differs_sql(columns: tuple[str, ...]) -> str:
    return " OR ".join(f"old.{column} IS DISTINCT FROM new.{column}" for column in columns)


def write_changes(changes: Changes, version: str, out: Path) -> None:
    columns = f"key, changed.change, {literal(version)} AS version, {', '.join(VALUE_COLUMNS)}"
    changed = f"JOIN {changes.changed} AS changed USING (key)"
    changes.after.con.execute(f"""
        COPY (
            SELECT {columns} FROM {changes.after} {changed} UNION ALL
            SELECT {columns} FROM {changes.before} {changed} WHERE changed.change = 'removed'
        ) TO {literal(out)} {PARQUET}""")
