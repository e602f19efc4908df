"""Street review, one process at a time."""

from functools import lru_cache

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from siipipe.build.recipe import todays_recipe
from siipipe.console.context import console, find_process, page_number
from siipipe.errors import SiipipeError
from siipipe.operations.reading.browse import Page
from siipipe.operations.streets.review import Choice, Doubt
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe

_PROBLEM = "streets to review"
_CHOICES: dict[Choice, str] = {
    "accept": "“{street}” is now linked to {code}.",
    "refuse": "“{street}” will never be linked to {code}.",
    "forget": "The decision about “{street}” is undone.",
}

pages = Blueprint("streets", __name__)


@pages.get("/streets")
def review() -> str:
    waiting = {
        status.process: problem.count
        for status in console().health.statuses()
        for problem in status.problems
        if problem.what == _PROBLEM
    }
    name = request.args.get("process") or next(iter(waiting), None)
    found: list[Doubt] = []
    is_behind, fault = False, None
    try:
        if name and (history := History.of(process := find_process(name))):
            newest = history.newest
            digest = todays_recipe(process).digest
            found = _doubts(str(newest.folder), digest, name)
            is_behind = digest != Recipe.of_version(process, newest).digest
    except SiipipeError as error:  # the other processes can still be chosen
        fault = str(error)
    page = Page.nearest(page_number(), len(found))
    return render_template(
        "streets.html",
        waiting=waiting,
        name=name,
        doubts=found[page.start : page.end],
        page=page,
        is_behind=is_behind,
        fault=fault,
    )


@lru_cache(maxsize=16)
def _doubts(_version: str, _recipe: str, name: str) -> list[Doubt]:
    """They depend on the records and the recipe alone, and decisions are part of the recipe."""
    return console().city.doubtful_streets(name)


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
    undo = None if choice == "forget" else "\n".join(codes)
    page = request.form.get("page", type=int)
    address = url_for("streets.review", process=name, page=page, street=street, codes=undo)
    return redirect(address, 303)
