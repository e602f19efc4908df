"""The net change between two points of a history, each given as its list of change files."""

from pathlib import Path

from siipipe.records.stored import VALUE_COLUMNS, changes_sql, live_sql
from siipipe.sql import literal


def diff_sql(before: list[Path], after: list[Path]) -> str:
    """Each changed record's `key` and `kind`: added, modified, moved or removed.

    `file`, `lon` and `lat` are of the row that shows it, and `moved_from` is where it was.
    """
    if before != after[:-1]:
        return _over_several_versions_sql(before, after)
    # A version lists its own changes.
    return f"""
        SELECT key, {len(before)} AS file, new.lon, new.lat,
            if(new.lon <> old.lon OR new.lat <> old.lat, 'moved', new.change) AS kind,
            if(kind = 'moved', [old.lat::DOUBLE, old.lon::DOUBLE], NULL) AS moved_from
        FROM ({changes_sql(after[-1:])}) AS new LEFT JOIN ({live_sql(before)}) AS old USING (key)"""


def rows_of_both_sql(before: list[Path], after: list[Path]) -> str:
    """Every row of either side. `file` counts through `before`, then the rest of `after`."""
    files = ", ".join(map(literal, dict.fromkeys([*before, *after])))
    return f"SELECT *, file_index AS file FROM read_parquet([{files}], hive_partitioning = false)"


def _over_several_versions_sql(before: list[Path], after: list[Path]) -> str:
    """One pass finds each key's last row on either side. Joining whole records is far slower."""
    between = sorted({*before} ^ {*after})
    # hash() collides on similar texts, and would hide an edit.
    digest = f"md5_number(to_json([{', '.join(VALUE_COLUMNS)}]))"
    return f"""
        WITH numbers AS (
            SELECT key, file, lon::DOUBLE AS lon, lat::DOUBLE AS lat,
                file < {len(before)} AS is_old,
                file < {len({*before} & {*after})} OR NOT is_old AS is_new,
                if(change = 'removed', NULL, {digest}) AS digest
            FROM ({rows_of_both_sql(before, after)})
            SEMI JOIN ({changes_sql(between)}) USING (key)
        ), ends AS (
            SELECT key, {_last_sql("old")}, {_last_sql("new")} FROM numbers GROUP BY key)
        SELECT key,
            CASE WHEN old_digest IS NULL THEN 'added' WHEN new_digest IS NULL THEN 'removed'
                WHEN new_lon <> old_lon OR new_lat <> old_lat THEN 'moved'
                ELSE 'modified' END AS kind,
            if(kind = 'removed', old_file, new_file) AS file,
            if(kind = 'removed', old_lon, new_lon) AS lon,
            if(kind = 'removed', old_lat, new_lat) AS lat,
            if(kind = 'moved', [old_lat, old_lon], NULL) AS moved_from
        FROM ends WHERE old_digest IS DISTINCT FROM new_digest"""


def _last_sql(side: str) -> str:
    return ", ".join(
        f"arg_max_null({column}, file) FILTER (is_{side}) AS {side}_{column}"
        for column in ("digest", "file", "lon", "lat")
    )
