"""A process's records, on a map and in a table, and the page of one record."""

import json
from typing import Any

from flask import Blueprint, request

from siipipe.console.context import (
    asked_text,
    asked_view,
    console,
    find_process,
    or_not_found,
    page_number,
    process_page,
)
from siipipe.graphs.feed import live_graph
from siipipe.operations.browsing.map_view import markers
from siipipe.operations.browsing.pages import (
    Search,
    map_of_records,
    page_of_records,
)
from siipipe.operations.browsing.record import links_of, record_of
from siipipe.operations.reading.history import public_record, record_life
from siipipe.table import Row
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Version

pages = Blueprint("records", __name__)


@pages.get("/processes/<name>")
def records(name: str) -> str:
    history = _chosen_history(name)
    if not history:
        return process_page("unrun.html", history.process)
    page, rows = page_of_records(history, _search(), page_number())
    manifest = history.newest.manifest
    return process_page(
        "records.html",
        history.process,
        manifest=manifest,
        live=_live_figures(history.process),
        number=len(history),
        versions=console().city.versions(name),
        labels=[label for label in manifest.labels if manifest.outline.filled.get(label)],
        rows=rows,
        page=page,
    )


@pages.get("/processes/<name>/map.json")
def places(name: str) -> dict[str, Any]:
    return map_of_records(_chosen_history(name), _search(), asked_view())


@pages.get("/processes/<name>/record")
def record(name: str) -> str:
    history = _chosen_history(name)
    with or_not_found():
        life = record_life(history, asked_text("key"))
    process, is_newest = history.process, len(history) == len(History.of(history.process))
    row, values, triples, fault = record_of(history, life[-1]["key"])
    return process_page(
        "record.html",
        process,
        row=row,
        old_version=None if is_newest else len(history),
        edits=json.loads(row["edits"] or "{}"),
        fields=public_record(row)["fields"],
        life=life[::-1],
        markers=markers([row | ({"kind": "removed"} if row["change"] == "removed" else {})]),
        values=values,
        links=links_of(process, row["key"], console().city_map) if is_newest else [],
        triples=triples,
        fault=fault,
    )


def _chosen_history(name: str) -> History:
    history, version = History.of(find_process(name)), request.args.get("version")
    with or_not_found():
        return history.until(version) if version else history


def _live_figures(process: Process) -> Row | None:
    """Of the version that is in the graph, which is not the newest while a process is on hold."""
    if not (live := live_graph(process)):
        return None
    records = Version(process.downloads / live.name).manifest.outline.records
    return {"version": live.name, "records": records, "triples": live.manifest.triples}


def _search() -> Search:
    return Search(asked_text(), asked_text("street"))
