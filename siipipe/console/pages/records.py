"""A process's records, on a map and in a table, and the page of one record."""

import json
from typing import Any

from flask import Blueprint, request

from siipipe import sql
from siipipe.build.triples import map_version
from siipipe.console.context import Page, find_process, or_not_found, process_page, search_text
from siipipe.console.maps import map_view, markers
from siipipe.errors import SiipipeError
from siipipe.records.stored import changes_sql, latest_sql
from siipipe.workspace.history import (
    Row,
    history_until,
    public_record,
    record_life,
    records_sql,
    rows_of,
    version_rows,
)
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, editions

_ORDER = "ORDER BY name, fullAddress, key"

pages = Blueprint("records", __name__)


@pages.get("/processes/<name>")
def records(name: str) -> str:
    process = find_process(name)
    history = _chosen_history(process)
    if not history:
        return process_page("unrun.html", process)
    found, manifest = _found_sql(history), history[-1].manifest
    with sql.connect() as con:
        con.execute(f"CREATE TABLE found AS SELECT key, name, fullAddress FROM ({found})")
        page = Page.of(sql.scalar(con, "SELECT count(*) FROM found"))
        shown = con.execute(f"SELECT key FROM found {_ORDER} {page.sql}").fetchall()
        rows = rows_of(con, f"{_with_keys(history, [key for (key,) in shown])} {_ORDER}")
    return process_page(
        "records.html",
        process,
        manifest=manifest,
        number=len(history),
        versions=version_rows(process),
        labels=[label for label in manifest.labels if manifest.outline.filled.get(label)],
        rows=[public_record(row) for row in rows],
        page=page,
    )


@pages.get("/processes/<name>/map.json")
def places(name: str) -> dict[str, Any]:
    found = _found_sql(_chosen_history(find_process(name)))
    with sql.connect() as con:
        return map_view(con, f"SELECT *, 'record' AS kind FROM ({found})")


@pages.get("/processes/<name>/record")
def record(name: str) -> str:
    process = find_process(name)
    with or_not_found():
        life = record_life(process, request.args.get("key", "").replace("\0", ""))
    row, triples, fault = _stored_record(process, life[-1]["key"])
    return process_page(
        "record.html",
        process,
        row=row,
        fields=public_record(row)["fields"],
        life=life[::-1],
        markers=markers([row | ({"kind": "removed"} if row["change"] == "removed" else {})]),
        triples=triples,
        fault=fault,
    )


def _with_keys(history: list[Edition], keys: list[str]) -> str:
    listed = ", ".join(map(sql.literal, [*keys, None]))
    # Choosing the keys first spares finding the last row of every record.
    return f"""
        FROM ({changes_sql([edition.changes for edition in history])}) WHERE key IN ({listed})
        QUALIFY version = max(version) OVER (PARTITION BY key) AND change <> 'removed'"""


def _chosen_history(process: Process) -> list[Edition]:
    with or_not_found():
        version = request.args.get("version")
        return history_until(process, version) if version else editions(process)


def _found_sql(history: list[Edition]) -> str:
    """The records that have every word of the search, in a value, the name or the key."""
    conditions, labels = ["true"], " ".join(history[-1].manifest.labels if history else [])
    if street := request.args.get("street", "").replace("\0", ""):
        conditions.append(f"streetStatus = 'review' AND streetAddress = {sql.literal(street)}")
    for word in search_text().lower().split()[:10]:
        # The JSON's own text is enough, unless the word could be part of a label or its syntax.
        text = sql.literal(json.dumps(word, ensure_ascii=False)[1:-1])
        in_fields = f"contains(lower(fields), {text})"
        if word in labels.lower() or not word.isalnum():
            values = "array_to_string(json_extract_string(fields, '$.*'), ' ')"
            in_values = f"contains(lower({values}), {sql.literal(word)})"
            in_fields = f"CASE WHEN {in_fields} THEN {in_values} ELSE false END"
        in_name = f"contains(lower(concat_ws(' ', key, name)), {sql.literal(word)})"
        conditions.append(f"({in_name} OR {in_fields})")
    return f"FROM ({records_sql(history)}) WHERE {' AND '.join(conditions)}"


def _stored_record(process: Process, key: str) -> tuple[Row, list[str], str | None]:
    """Its last row, and its triples or why it has none. Mapping it spares the triple store."""
    history = editions(process)
    with sql.connect() as con:
        latest = latest_sql([edition.changes for edition in history])
        con.execute(f"CREATE TABLE stored AS FROM ({latest}) WHERE key = {sql.literal(key)}")
        [row], out = rows_of(con, "FROM stored"), sql.scratch_folder(con) / "record.nt"
        try:
            map_version(con, process, history, out)
        except SiipipeError as error:
            return row, [], str(error)
        return row, sorted(line.decode() for line in out.read_bytes().splitlines()), None
