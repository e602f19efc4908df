"""Records and changes, a page or a map's view at a time."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from siipipe import sql
from siipipe.build.triples import map_version
from siipipe.errors import SiipipeError
from siipipe.operations.reading.history import change_entry, public_record, rows_on_each_side
from siipipe.operations.reading.map_view import View, map_view
from siipipe.records.diff import rows_of_both_sql
from siipipe.records.stored import changes_sql, latest_sql
from siipipe.table import Row, new_table, rows_of
from siipipe.workspace.history import History

PAGE_SIZE = 25
KINDS = ("added", "modified", "moved", "removed")
_ORDER = "ORDER BY name, fullAddress, key"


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
    words: str = ""  # each must be in a value, the name or the key
    doubtful_street: str = ""


def page_of_records(history: History, search: Search, number: int) -> tuple[Page, list[Row]]:
    with sql.connect() as con:
        found = new_table(
            con, f"SELECT key, name, fullAddress FROM ({_found_sql(history, search)})"
        )
        page = Page.nearest(number, found.count())
        shown = con.execute(f"SELECT key FROM {found} {_ORDER} {page.sql}").fetchall()
        # Choosing the keys first spares finding the last row of every record.
        rows = f"""
            FROM ({changes_sql(history.change_files)})
            WHERE key IN ({_listed(key for (key,) in shown)})
            QUALIFY version = max(version) OVER (PARTITION BY key) {_ORDER}"""
        return page, [public_record(row) for row in rows_of(con, rows)]


def map_of_records(history: History, search: Search, view: View) -> Row:
    with sql.connect() as con:
        return map_view(
            con, f"SELECT *, 'record' AS kind FROM ({_found_sql(history, search)})", view
        )


def _found_sql(history: History, search: Search) -> str:
    conditions, labels = ["true"], " ".join(history.newest.manifest.labels if history else [])
    if street := search.doubtful_street:
        conditions.append(f"streetStatus = 'review' AND streetAddress = {sql.literal(street)}")
    for word in search.words.lower().split()[:10]:
        # The JSON's own text is enough, unless the word could be part of a label or its syntax.
        text = sql.literal(json.dumps(word, ensure_ascii=False)[1:-1])
        in_fields = f"contains(lower(fields), {text})"
        if word in labels.lower() or not word.isalnum():
            values = "array_to_string(json_extract_string(fields, '$.*'), ' ')"
            in_values = f"contains(lower({values}), {sql.literal(word)})"
            in_fields = f"CASE WHEN {in_fields} THEN {in_values} ELSE false END"
        in_name = f"contains(lower(concat_ws(' ', key, name)), {sql.literal(word)})"
        conditions.append(f"({in_name} OR {in_fields})")
    return f"FROM ({history.live_sql()}) WHERE {' AND '.join(conditions)}"


def record_with_triples(history: History, key: str) -> tuple[Row, list[str], str | None]:
    """Its last row, and its triples or why it has none. Mapping it spares the triple store."""
    with sql.connect() as con:
        latest = latest_sql(history.change_files)
        stored = new_table(con, f"FROM ({latest}) WHERE key = {sql.literal(key)}")
        [row], out = rows_of(con, f"FROM {stored}"), sql.scratch_folder(con) / "record.nt"
        try:
            map_version(stored, history, out)
        except SiipipeError as error:
            return row, [], str(error)
        return row, sorted(line.decode() for line in out.read_bytes().splitlines()), None


def page_of_changes(
    before: History, after: History, kinds: list[str], number: int
) -> tuple[Page, list[Row], dict[str, int]]:
    """The page, its entries, and how many changes there are of every kind."""
    with sql.connect() as con:
        changed = new_table(con, f"SELECT key, kind FROM ({after.diff_sql(before)})")
        counts = dict.fromkeys(KINDS, 0)
        counts |= con.execute(f"SELECT kind, count(*) FROM {changed} GROUP BY kind").fetchall()
        page = Page.nearest(number, sum(counts[kind] for kind in kinds))
        chosen = f"FROM {changed} WHERE kind IN ({_listed(kinds)}) ORDER BY kind, key {page.sql}"
        shown = dict(con.execute(chosen).fetchall())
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
        return map_view(con, f"FROM {changed}", view, captions)


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(sql.literal, [*texts, None]))
