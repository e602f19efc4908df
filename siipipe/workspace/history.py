"""Reading the past: versions, their differences, and one record's life."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.records.changes import compare
from siipipe.records.distance import distance_m
from siipipe.records.stored import DERIVED_COLUMNS, changes_sql, live_sql
from siipipe.sql import Connection
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, editions, iso_time, unbroken_editions, version_time

Row = dict[str, Any]
CHANGES = ("added", "modified", "removed")


def versions_of(process: Process) -> list[Edition]:
    if history := unbroken_editions(process):
        return history
    raise SiipipeError(f"{process.name} has no version yet. Run `siipipe run {process.name}`.")


def history_until(process: Process, moment: str | None) -> list[Edition]:
    """The versions up to a moment: a version's name, its number from 1, or an ISO date or time."""
    history = versions_of(process)
    names = [edition.name for edition in history]
    if moment is None or moment in names:
        return history[: names.index(moment) + 1] if moment else history
    if moment.isdecimal() and 0 < int(moment) <= len(history):
        return history[: int(moment)]
    time = _parse_time(moment, process)
    if earlier := [edition for edition in history if version_time(edition.name) <= time]:
        return earlier
    raise SiipipeError(f"{process.name} had no version at {moment}. Its first is {names[0]}.")


def held_history(process: Process) -> list[Edition]:
    """The history as it would be with the download that the guard holds."""
    held = Edition(process.held)
    if not held.manifest_file.exists():
        raise SiipipeError(f"The guard holds nothing for {process.name}.")
    return [one for one in editions(process) if one.name <= (held.manifest.previous or "")] + [held]


def _parse_time(moment: str, process: Process) -> datetime:
    try:
        time = datetime.fromisoformat(moment)
    except ValueError:
        raise SiipipeError(
            f"`{moment}` is not a version or a time. Give a name or number from `siipipe history"
            f" {process.name}`, or a time such as 2027-01-03 or 2027-01-03T13:55Z."
        ) from None
    if len(moment) <= len("2027-01-03"):  # a day includes all of it
        time += timedelta(days=1, microseconds=-1)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def version_rows(process: Process) -> list[Row]:
    return [
        {
            "number": number,
            "version": edition.name,
            "time": iso_time(version_time(edition.name)),
            "cause": edition.manifest.cause,
            "records": edition.manifest.outline.records,
            **{change: getattr(edition.manifest.counts, change) for change in CHANGES},
            "sha256": edition.manifest.download.sha256,
        }
        for number, edition in enumerate(editions(process), 1)
    ]


def records_sql(history: list[Edition]) -> str:
    """The records that are live after these versions."""
    return live_sql([edition.changes for edition in history])


def difference(before: list[Edition], after: list[Edition]) -> dict[str, list[Row]]:
    """The net change from one history's end to another's."""
    found: dict[str, list[Row]] = {change: [] for change in CHANGES}
    with sql.connect() as con:
        # Only a record that changed between the two can differ.
        between = changes_sql(
            [edition.changes for edition in sorted({*before} ^ {*after}, key=str)]
        )
        con.execute(f"CREATE TABLE touched AS SELECT DISTINCT key FROM ({between})")
        for table, history in (("earlier", before), ("later", after)):
            con.execute(
                f"CREATE TABLE {table} AS FROM ({records_sql(history)})"
                " SEMI JOIN touched USING (key)"
            )
        compare(con, "earlier", "later")
        olds, news = (
            {row["key"]: row for row in rows_of(con, f"FROM {table} SEMI JOIN changed USING (key)")}
            for table in ("earlier", "later")
        )
    for key in sorted(olds.keys() | news.keys()):
        change = "added" if key not in olds else "modified" if key in news else "removed"
        found[change].append(change_entry(olds.get(key), news.get(key)))
    return found


def record_life(process: Process, key: str) -> list[Row]:
    """`key` may also be the record's IRI."""
    from urllib.parse import unquote

    changes = changes_sql([edition.changes for edition in versions_of(process)])
    with sql.connect() as con:
        for spelling in (key, unquote(key.rpartition("/")[2])):
            query = f"FROM ({changes}) WHERE key = {sql.literal(spelling)} ORDER BY version"
            if rows := rows_of(con, query):
                break
        else:
            near = f"ORDER BY jaro_similarity(key, {sql.literal(key)}) DESC LIMIT 3"
            keys = con.execute(f"SELECT DISTINCT key FROM ({changes}) {near}").fetchall()
            raise SiipipeError(
                f"{process.name} has never had a record `{key}`."
                f" The nearest keys are: {', '.join(known for (known,) in keys)}."
            )
    return [
        {"version": row["version"], "change": row["change"]}
        | change_entry(old if row["change"] == "modified" else None, row)
        for old, row in zip([None, *rows], rows, strict=False)
    ]


def rows_of(con: Connection, query: str) -> list[Row]:
    result = con.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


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
