"""What differs between two versions, or between the newest and a download that is held back."""

from typing import Any

from flask import Blueprint, request

from siipipe.console.context import (
    asked_view,
    find_process,
    or_not_found,
    page_number,
    process_page,
)
from siipipe.operations.browsing.pages import KINDS, map_of_changes, page_of_changes
from siipipe.operations.reading.history import version_rows
from siipipe.workspace.history import History

pages = Blueprint("changes", __name__)


@pages.get("/processes/<name>/changes")
def changes(name: str) -> str:
    process = find_process(name)
    if not ((history := History.of(process)) or process.held_back.exists()):
        return process_page("unrun.html", process)
    before, after = _chosen_ends(history)
    page, entries, counts = page_of_changes(before, after, _chosen_kinds(), page_number())
    return process_page(
        "changes.html",
        process,
        versions=version_rows(history),
        before=len(before),
        after=len(after),
        held=after.newest.manifest if after.newest.folder == process.held_back else None,
        counts=counts,
        entries=entries,
        page=page,
    )


@pages.get("/processes/<name>/changes.json")
def places(name: str) -> dict[str, Any]:
    before, after = _chosen_ends(History.of(find_process(name)))
    return map_of_changes(before, after, _chosen_kinds(), asked_view())


def _chosen_ends(history: History) -> tuple[History, History]:
    """Left out, `to` is what the guard holds back or else the newest, and `from` the one before."""
    start, end = request.args.get("from"), request.args.get("to")
    with or_not_found():
        is_held_back = end == "held" or (not end and history.process.held_back.exists())
        after = history.with_held_back() if is_held_back else history.until(end or None)
        if not start:
            return after.first(-1), after
        return history.first(0) if start == "0" else history.until(start), after


def _chosen_kinds() -> list[str]:
    return [kind for kind in KINDS if kind == request.args.get("kind")] or list(KINDS)
