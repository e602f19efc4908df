"""What differs between two versions, or between the newest and the download that is held."""

from typing import Any

from flask import Blueprint, request

from siipipe import sql
from siipipe.console.context import Page, find_process, or_not_found, process_page
from siipipe.console.maps import map_view
from siipipe.records.stored import VALUE_COLUMNS, changes_sql
from siipipe.sql import Connection
from siipipe.workspace.history import (
    Row,
    change_entry,
    held_history,
    history_until,
    records_sql,
    rows_of,
    version_rows,
)
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, newest_edition

KINDS = ("added", "modified", "moved", "removed")

pages = Blueprint("changes", __name__)


@pages.get("/processes/<name>/changes")
def changes(name: str) -> str:
    process = find_process(name)
    if not (newest_edition(process) or process.held.exists()):
        return process_page("unrun.html", process)
    before, after = _histories(process)
    with sql.connect() as con:
        con.execute(f"CREATE TABLE kinds AS SELECT key, kind FROM ({_changed_sql(before, after)})")
        counts = dict(con.execute("SELECT kind, count(*) FROM kinds GROUP BY kind").fetchall())
        page = Page.of(sum(counts.get(kind, 0) for kind in _chosen_kinds()))
        shown = con.execute(f"FROM kinds WHERE {_kind_sql()} ORDER BY kind, key {page.sql}")
        entries = _entries(con, before, after, dict(shown.fetchall()))
    return process_page(
        "changes.html",
        process,
        versions=version_rows(process),
        before=len(before),
        after=len(after),
        held=after[-1].manifest if after[-1].folder == process.held else None,
        counts={kind: counts.get(kind, 0) for kind in KINDS},
        entries=entries,
        page=page,
    )


@pages.get("/processes/<name>/changes.json")
def places(name: str) -> dict[str, Any]:
    before, after = _histories(find_process(name))
    with sql.connect() as con:
        con.execute(
            f"CREATE TABLE kinds AS FROM ({_changed_sql(before, after)}) WHERE {_kind_sql()}"
        )
        captions = f"SELECT key, file, name, fullAddress, wkt FROM ({_rows_sql(before, after)})"
        return map_view(con, "FROM kinds", captions)


def _histories(process: Process) -> tuple[list[Edition], list[Edition]]:
    """Left out, `to` is what the guard holds or else the newest, and `from` the one before."""
    start, end = request.args.get("from"), request.args.get("to")
    with or_not_found():
        is_held = end == "held" or (not end and process.held.exists())
        after = held_history(process) if is_held else history_until(process, end or None)
        if not start:
            return after[:-1], after
        return [] if start == "0" else history_until(process, start), after


def _chosen_kinds() -> list[str]:
    return [kind for kind in KINDS if kind == request.args.get("kind")] or list(KINDS)


def _kind_sql() -> str:
    return f"kind IN ({', '.join(map(sql.literal, _chosen_kinds()))})"


def _rows_sql(before: list[Edition], after: list[Edition]) -> str:
    """Every row of either history. `file` counts through `before`, then the rest of `after`."""
    files = ", ".join(sql.literal(one.changes) for one in dict.fromkeys([*before, *after]))
    return f"SELECT *, file_index AS file FROM read_parquet([{files}], hive_partitioning = false)"


def _changed_sql(before: list[Edition], after: list[Edition]) -> str:
    """Each changed record's `kind`, and the `file`, `lon` and `lat` of the row that shows it."""
    if before != after[:-1]:
        return _net_changes_sql(before, after)
    # A version lists its own changes.
    return f"""
        SELECT key, {len(before)} AS file, new.lon, new.lat,
            if(new.lon <> old.lon OR new.lat <> old.lat, 'moved', new.change) AS kind,
            if(kind = 'moved', [old.lat::DOUBLE, old.lon::DOUBLE], NULL) AS moved_from
        FROM ({changes_sql([after[-1].changes])}) AS new
        LEFT JOIN ({records_sql(before)}) AS old USING (key)"""


def _net_changes_sql(before: list[Edition], after: list[Edition]) -> str:
    """One pass finds each key's last row on either side. Joining whole records is far slower."""
    between = [edition.changes for edition in {*before} ^ {*after}]
    # hash() collides on similar texts, and would hide an edit.
    digest = f"md5_number(to_json([{', '.join(VALUE_COLUMNS)}]))"
    return f"""
        WITH numbers AS (
            SELECT key, file, lon::DOUBLE AS lon, lat::DOUBLE AS lat,
                file < {len(before)} AS is_old,
                file < {len({*before} & {*after})} OR NOT is_old AS is_new,
                if(change = 'removed', NULL, {digest}) AS digest
            FROM ({_rows_sql(before, after)}) SEMI JOIN ({changes_sql(between)}) USING (key)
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


def _entries(
    con: Connection, before: list[Edition], after: list[Edition], kinds: dict[str, str]
) -> list[Row]:
    listed = ", ".join(map(sql.literal, [*kinds, None]))
    rows = rows_of(con, f"FROM ({_rows_sql(before, after)}) WHERE key IN ({listed})")
    olds, news = _live_rows(rows, before), _live_rows(rows, after)
    return [
        change_entry(olds.get(key), news.get(key))
        | {"kind": kind, "address": (news.get(key) or olds[key])["fullAddress"]}
        for key, kind in kinds.items()
    ]


def _live_rows(rows: list[Row], history: list[Edition]) -> dict[str, Row]:
    versions = {edition.manifest.version for edition in history}
    in_order = sorted(rows, key=lambda row: row["version"])
    last = {row["key"]: row for row in in_order if row["version"] in versions}
    return {key: row for key, row in last.items() if row["change"] != "removed"}
