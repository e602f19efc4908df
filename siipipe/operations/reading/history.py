"""Reading the past: versions, their differences, and one record's life."""

import json
from urllib.parse import unquote

from msgspec.structs import asdict

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.records.diff import rows_of_both_sql
from siipipe.records.distance import distance_m
from siipipe.records.stored import DERIVED_COLUMNS, changes_sql
from siipipe.sql import Connection
from siipipe.table import Row, new_table, rows_of
from siipipe.workspace.history import History
from siipipe.workspace.versions import iso_time, version_time


def version_rows(history: History) -> list[Row]:
    return [
        {
            "number": number,
            "version": version.name,
            "time": iso_time(version_time(version.name)),
            "cause": version.manifest.cause,
            "records": version.manifest.outline.records,
            **asdict(version.manifest.counts),
            "sha256": version.manifest.download.sha256,
        }
        for number, version in enumerate(history.versions, 1)
    ]


def difference(before: History, after: History) -> Row:
    """The net change from one history's end to another's, in the shape of `diff --json`."""
    found: dict[str, list[Row]] = {"added": [], "modified": [], "removed": []}
    with sql.connect() as con:
        changed = new_table(con, f"SELECT key FROM ({after.diff_sql(before)})")
        olds, news = rows_on_each_side(con, before, after, f"FROM {changed}")
    for key in sorted(olds.keys() | news.keys()):
        change = "added" if key not in olds else "modified" if key in news else "removed"
        found[change].append(change_entry(olds.get(key), news.get(key)))
    return {"from": before.newest_name, "to": after.newest_name} | found


def rows_on_each_side(
    con: Connection, before: History, after: History, keys: str
) -> list[dict[str, Row]]:
    """The live rows of `before` and of `after`, by key. `keys` is a query or a list in SQL."""
    both = rows_of_both_sql(before.change_files, after.change_files)
    rows = rows_of(con, f"FROM ({both}) WHERE key IN ({keys}) ORDER BY version")
    sides = []
    for history in (before, after):
        names = {version.name for version in history.versions}
        last = {row["key"]: row for row in rows if row["version"] in names}
        sides.append({key: row for key, row in last.items() if row["change"] != "removed"})
    return sides


def record_life(history: History, key: str) -> list[Row]:
    """`key` may also be the record's IRI."""
    changes = changes_sql(history.until(None).change_files)
    with sql.connect() as con:
        for spelling in (key, unquote(key.rpartition("/")[2])):
            query = f"FROM ({changes}) WHERE key = {sql.literal(spelling)} ORDER BY version"
            if rows := rows_of(con, query):
                break
        else:
            near = f"ORDER BY jaro_similarity(key, {sql.literal(key)}) DESC LIMIT 3"
            keys = con.execute(f"SELECT DISTINCT key FROM ({changes}) {near}").fetchall()
            raise SiipipeError(
                f"{history.process.name} has never had a record `{key}`."
                f" The nearest keys are: {', '.join(known for (known,) in keys)}."
            )
    return [
        {"version": row["version"], "change": row["change"]}
        | change_entry(old if row["change"] == "modified" else None, row)
        for old, row in zip([None, *rows], rows, strict=False)
    ]


def public_record(row: Row) -> Row:
    """A stored row in the shape that `inspect --json` has, with its key and name."""
    lon, lat = (None if row[axis] is None else float(row[axis]) for axis in ("lon", "lat"))
    fields = json.loads(row["fields"])
    return {
        "key": row["key"],
        "name": row["name"],
        "fields": fields,
        "lon": lon,
        "lat": lat,
        "wkt": row["wkt"],
    }


def change_entry(old: Row | None, new: Row | None) -> Row:
    if not (old and new):
        return public_record(old or new or {})
    entry = public_record(new)
    # What the recipe made is shown only when the source does not explain the change.
    entry["changes"] = _differing(_published(old), _published(new)) or _differing(
        _made(old), _made(new)
    )
    places = [row[axis] for row in (old, new) for axis in ("lon", "lat")]
    has_moved = None not in places and places[:2] != places[2:]
    entry["moved_m"] = round(distance_m(*map(float, places)), 1) if has_moved else None
    entry["moved_from"] = [float(place) for place in places[:2]] if has_moved else None
    return entry


def _published(row: Row) -> Row:
    place = {"lon": row["source_lon"], "lat": row["source_lat"], "wkt": row["wkt"]}
    return place | dict(json.loads(row["fields"]))


def _made(row: Row) -> Row:
    fields: Row = json.loads(row["fields"]) | json.loads(row["edits"] or "{}")
    return fields | {name: row[name] for name in DERIVED_COLUMNS}


def _differing(old: Row, new: Row) -> Row:
    return {
        label: {"old": old.get(label), "new": new.get(label)}
        for label in old | new
        if old.get(label) != new.get(label)
    }
