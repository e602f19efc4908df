"""A process's lists: its versions, its errors, and the cases of a problem."""

from flask import Blueprint

from siipipe.console.context import asked_text, console, find_process, page_number, process_page
from siipipe.operations.browsing.pages import Page
from siipipe.operations.browsing.problems import cases_of

pages = Blueprint("versions", __name__)


@pages.get("/processes/<name>/versions")
def versions(name: str) -> str:
    process = find_process(name)
    rows = console().city.versions(name)
    template = "versions.html" if rows else "unrun.html"
    return process_page(
        template, process, versions=rows, page=Page.nearest(page_number(), len(rows))
    )


@pages.get("/processes/<name>/errors")
def errors(name: str) -> str:
    process = find_process(name)
    rows = console().city.errors(name)
    return process_page(
        "errors.html", process, errors=rows[::-1], page=Page.nearest(page_number(), len(rows))
    )


@pages.get("/processes/<name>/problem")
def problem(name: str) -> str:
    process, what = find_process(name), asked_text("what")
    cases = cases_of(process, what)
    page = Page.nearest(page_number(), len(cases))
    return process_page("problem.html", process, what=what, cases=cases, page=page)
