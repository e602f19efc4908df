"""Records and changes, a page or a map's view at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from siipipe import sql
from siipipe.operations.browsing.map_view import View, map_view
from siipipe.operations.browsing.search import (
    folded_sql,
    matches_sql,
    natural_order_sql,
    phrase_sql,
    word_patterns,
)
from siipipe.operations.reading.history import change_entry, public_record, rows_on_each_side
from siipipe.records.diff import rows_of_both_sql
from siipipe.records.labels import squash
from siipipe.records.stored import changes_sql
from siipipe.table import Row, new_table, rows_of
from siipipe.workspace.history import History

PAGE_SIZE = 25
KINDS = ("added", "modified", "moved", "removed")
_ORDER = ", ".join(map(natural_order_sql, ("name", "fullAddress", "key")))


class Page(NamedTuple):
    total: int
    number: int

    @classmethod
    def nearest(cls, wanted: int, total: int) -> "Page":
        return cls(total, max(1, min(wanted, -(-total // PAGE_SIZE))))

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def end(self) -> int:
        return min(self.start + PAGE_SIZE, self.total)

    @property
    def sql(self) -> str:
        return f"LIMIT {PAGE_SIZE} OFFSET {self.start}"


class Search(NamedTuple):
    words: str = ""  # each must be in a value, the name or the address; or be the whole key
    doubtful_street: str = ""


def page_of_records(history: History, search: Search, number: int) -> tuple[Page, list[Row]]:
    caption = folded_sql("concat_ws(' | ', name, fullAddress)")
    order = f"ORDER BY NOT {phrase_sql(caption, word_patterns(search.words))}, {_ORDER}"
    with sql.connect() as con:
        found = new_table(
            con, f"SELECT key, name, fullAddress FROM ({_found_sql(history, search)})"
        )
        page = Page.nearest(number, found.count())
        shown = con.execute(f"SELECT key FROM {found} {order} {page.sql}").fetchall()
        # Choosing the keys first spares finding the last row of every record.
        rows = f"""
            FROM ({changes_sql(history.change_files)})
            WHERE key IN ({_listed(key for (key,) in shown)})
            QUALIFY version = max(version) OVER (PARTITION BY key) {order}"""
        return page, [listed_record(row) for row in rows_of(con, rows)]


def listed_record(row: Row) -> Row:
    return public_record(row) | {"address": row["fullAddress"]}


def map_of_records(history: History, search: Search, view: View) -> Row:
    with sql.connect() as con:
        return map_view(
            con, f"SELECT *, 'record' AS kind FROM ({_found_sql(history, search)})", view
        )


def _found_sql(history: History, search: Search) -> str:
    conditions, labels = ["true"], history.newest.manifest.all_labels if history else []
    if street := search.doubtful_street:
        conditions.append(f"streetStatus = 'review' AND streetAddress = {sql.literal(street)}")
    shown = "name, fullAddress, address_syn"
    as_stored = folded_sql(f"concat_ws(' | ', {shown}, fields, edits)")
    values = (
        "json_extract_string(fields, '$.*') || json_extract_string(coalesce(edits, '{}'), '$.*')"
    )
    as_values = folded_sql(f"concat_ws(' | ', {shown}, array_to_string({values}, ' | '))")
    for pattern in word_patterns(search.words):
        # The JSON's own text is quicker to search, and is enough unless a label has the word too.
        found = matches_sql(as_stored, pattern)
        if not pattern.isalnum() or any(pattern in squash(label) for label in [*labels, "null"]):
            found = f"CASE WHEN {found} THEN {matches_sql(as_values, pattern)} ELSE false END"
        conditions.append(found)
    wanted = " AND ".join(conditions)
    if search.words and not search.doubtful_street:
        wanted += f" OR key = {sql.literal(search.words.strip())}"
    return f"FROM ({history.live_sql()}) WHERE {wanted}"


def page_of_changes(
    before: History, after: History, kinds: list[str], number: int
) -> tuple[Page, list[Row], dict[str, int]]:
    """The page, its entries, and how many changes there are of every kind."""
    with sql.connect() as con:
        changed = new_table(con, f"SELECT key, kind FROM ({after.diff_sql(before)})")
        counts = dict.fromkeys(KINDS, 0)
        counts |= con.execute(f"SELECT kind, count(*) FROM {changed} GROUP BY kind").fetchall()
        page = Page.nearest(number, sum(counts[kind] for kind in kinds))
        chosen = f"FROM {changed} WHERE kind IN ({_listed(kinds)})"
        order = f"ORDER BY kind, {natural_order_sql('key')}"
        shown = dict(con.execute(f"{chosen} {order} {page.sql}").fetchall())
        olds, news = rows_on_each_side(con, before, after, _listed(shown))
    entries = [
        change_entry(olds.get(key), news.get(key))
        | {"kind": kind, "address": (news.get(key) or olds[key])["fullAddress"]}
        for key, kind in shown.items()
    ]
    return page, entries, counts


def map_of_changes(before: History, after: History, kinds: list[str], view: View) -> Row:
    rows = rows_of_both_sql(before.change_files, after.change_files)
    with sql.connect() as con:
        changed = new_table(
            con, f"FROM ({after.diff_sql(before)}) WHERE kind IN ({_listed(kinds)})"
        )
        captions = f"SELECT key, file, name, fullAddress, wkt FROM ({rows})"
        return map_view(con, f"FROM {changed} JOIN ({captions}) USING (key, file)", view)


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(sql.literal, [*texts, None]))
