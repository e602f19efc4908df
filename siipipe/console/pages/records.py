"""A process's records, on a map and in a table, and the page of one record."""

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
from siipipe.operations.reading import browse
from siipipe.operations.reading.history import public_record
from siipipe.operations.reading.map_view import markers
from siipipe.workspace.accepted import current_remarks
from siipipe.workspace.history import History

pages = Blueprint("records", __name__)


@pages.get("/processes/<name>")
def records(name: str) -> str:
    history = _chosen_history(name)
    if not history:
        return process_page("unrun.html", history.process)
    page, rows = browse.page_of_records(history, _search(), page_number())
    manifest = history.newest.manifest
    return process_page(
        "records.html",
        history.process,
        manifest=manifest,
        remarks=current_remarks(history),
        number=len(history),
        versions=console().city.versions(name),
        labels=[label for label in manifest.labels if manifest.outline.filled.get(label)],
        rows=rows,
        page=page,
    )


@pages.get("/processes/<name>/map.json")
def places(name: str) -> dict[str, Any]:
    return browse.map_of_records(_chosen_history(name), _search(), asked_view())


@pages.get("/processes/<name>/record")
def record(name: str) -> str:
    process = find_process(name)
    with or_not_found():
        life = console().city.history(name, asked_text("key"))
    row, triples, fault = browse.record_with_triples(History.of(process), life[-1]["key"])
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


def _chosen_history(name: str) -> History:
    history, version = History.of(find_process(name)), request.args.get("version")
    with or_not_found():
        return history.until(version) if version else history


def _search() -> browse.Search:
    return browse.Search(asked_text(), asked_text("street"))
