"""Street review, one process at a time."""

from contextlib import suppress
from functools import lru_cache

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from siipipe.build.recipe import todays_recipe
from siipipe.console.context import asked_text, console, find_process, page_number
from siipipe.errors import SiipipeError
from siipipe.operations.browsing.pages import Page
from siipipe.operations.streets import decided as decisions
from siipipe.operations.streets.review import Choice, Doubt
from siipipe.workspace.history import History

_PROBLEM = "streets to review"
_CHOICES: dict[Choice, str] = {
    "accept": "“{street}” is now linked to {code}.",
    "refuse": "“{street}” will never be linked to {code}.",
    "forget": "The decision about “{street}” is undone.",
}

pages = Blueprint("streets", __name__)


@pages.get("/streets")
def review() -> str:
    behind = decisions.awaiting_decisions(console().city.folder)
    waiting = _waiting_records(behind)
    name = request.args.get("process") or max(
        waiting, key=lambda one: waiting[one] > 0, default=None
    )
    found, fault = [], None
    try:
        found = _doubts(name) if name else []
    except SiipipeError as error:  # the other processes can still be chosen
        fault = str(error)
    page = Page.nearest(page_number(), len(found))
    return render_template(
        "review/streets.html",
        waiting=waiting,
        name=name,
        doubts=found[page.start : page.end],
        page=page,
        behind=behind,
        fault=fault,
    )


def _waiting_records(behind: list[str]) -> dict[str, int]:
    """By process. A version's own count does not know of later decisions."""
    waiting = {
        status.process: problem.count
        for status in console().health.statuses()
        for problem in status.problems
        if problem.what == _PROBLEM
    }
    for name in waiting.keys() & behind:
        with suppress(SiipipeError):
            waiting[name] = sum(doubt.records for doubt in _doubts(name))
    return waiting


def _doubts(name: str) -> list[Doubt]:
    if not (history := History.of(find_process(name))):
        return []
    return _doubts_in(str(history.newest.folder), todays_recipe(history.process).digest, name)


@lru_cache(maxsize=64)
def _doubts_in(_version: str, _recipe: str, name: str) -> list[Doubt]:
    """They depend on the records and the recipe alone, and decisions are part of the recipe."""
    return console().city.doubtful_streets(name)


@pages.get("/streets/decided")
def decided() -> str:
    workspace = console().city.folder
    found, behind = decisions.decisions(workspace), decisions.awaiting_decisions(workspace)
    page = Page.nearest(page_number(), len(found))
    return render_template("review/decided.html", decisions=found, page=page, behind=behind)


@pages.post("/processes/<name>/streets/undo")
def undo(name: str) -> Response:
    decisions.undo(find_process(name), request.form["street"], request.form["code"])
    flash(_CHOICES["forget"].format(street=request.form["street"][:200]), "good")
    return redirect(url_for("streets.decided"), 303)


@pages.get("/processes/<name>/register")
def register(name: str) -> str:
    street = asked_text("street")
    found = decisions.search_register(find_process(name), asked_text(), street)
    return render_template("review/register.html", name=name, street=street, found=found)


@pages.post("/processes/<name>/streets")
def settle(name: str) -> Response:
    process, street = find_process(name), request.form["street"]
    choice = next((choice for choice in _CHOICES if request.form.get(choice)), None)
    if not choice:
        abort(400, "Choose a street to accept or refuse.")
    codes = request.form[choice].splitlines()
    for code in codes:
        console().city.decide_street(street, choice, code, process.name)
    text = _CHOICES[choice].format(street=street[:200], code=", ".join(codes))
    flash(text, "good")
    to_undo = None if choice == "forget" else "\n".join(codes)
    page, at = (request.form.get(part, type=int) for part in ("page", "at"))
    address = url_for(
        "streets.review", process=name, page=page, at=at, street=street, codes=to_undo
    )
    return redirect(address, 303)
