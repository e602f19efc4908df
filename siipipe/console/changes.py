"""What differs between two versions, or between the newest and the download that is held."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from flask import Blueprint, request

from siipipe import sql
from siipipe.console.context import Page, find_process, or_not_found, process_page
from siipipe.console.places import map_view
from siipipe.console.records import with_keys
from siipipe.pipeline.history import (
    Row,
    change_entry,
    held_history,
    history_until,
    records_sql,
    rows_of,
    version_rows,
)
from siipipe.record_table import changes_sql
from siipipe.records.changes import compare
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, newest_edition

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

KINDS = ("added", "modified", "moved", "removed")
_PLACE = "key, name, fullAddress, lon, lat, wkt"

pages = Blueprint("changes", __name__)


@pages.get("/processes/<name>/changes")
def changes(name: str) -> str:
    process = find_process(name)
    if not (newest_edition(process) or process.held.exists()):
        return process_page("unrun.html", process)
    before, after = _histories(process)
    with sql.connect() as con:
        con.execute(f"CREATE TABLE kinds AS SELECT key, kind FROM ({_changed(con, before, after)})")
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
        return map_view(con, f"FROM ({_changed(con, before, after)}) WHERE {_kind_sql()}")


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
    return [kind for kind in KINDS if request.args.get("kind") in (None, kind)]


def _kind_sql() -> str:
    return f"kind IN ({', '.join(map(sql.literal, [*_chosen_kinds(), None]))})"


def _changed(con: DuckDBPyConnection, before: list[Edition], after: list[Edition]) -> str:
    """A query of the changed records' places, each with its `kind`."""
    between = changes_sql([edition.changes for edition in sorted({*before} ^ {*after}, key=str)])
    changed = between  # a version lists its own changes
    if before != after[:-1]:
        for table, history in (("earlier", before), ("later", after)):
            con.execute(
                f"CREATE TABLE {table} AS FROM ({records_sql(history)})"
                f" SEMI JOIN ({between}) USING (key)"
            )
        compare(con, "earlier", "later")
        changed = f"""
            SELECT {_PLACE}, changed.change FROM changed JOIN later USING (key) UNION ALL
            SELECT {_PLACE}, 'removed' FROM earlier ANTI JOIN later USING (key)"""
    return f"""
        SELECT new.*, if(new.lon <> old.lon OR new.lat <> old.lat, 'moved', new.change) AS kind,
            if(kind = 'moved', [old.lat::DOUBLE, old.lon::DOUBLE], NULL) AS moved_from
        FROM (SELECT {_PLACE}, change FROM ({changed})) AS new
        LEFT JOIN ({records_sql(before)}) AS old USING (key)"""


def _entries(
    con: DuckDBPyConnection, before: list[Edition], after: list[Edition], kinds: dict[str, str]
) -> list[Row]:
    olds, news = (
        {row["key"]: row for row in rows_of(con, with_keys(history, list(kinds)))}
        for history in (before, after)
    )
    return [
        change_entry(olds.get(key), news.get(key))
        | {"kind": kind, "address": (news.get(key) or olds[key])["fullAddress"]}
        for key, kind in kinds.items()
    ]
