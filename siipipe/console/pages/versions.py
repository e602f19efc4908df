"""A process's lists: its versions and its errors, newest first."""

from flask import Blueprint

from siipipe.console.context import console, find_process, page_number, process_page
from siipipe.operations.reading.browse import Page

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
