"""A process's lists: its versions and its errors, newest first."""

from flask import Blueprint

from siipipe.console.context import Page, find_process, process_page
from siipipe.operations.reading.status import error_rows
from siipipe.workspace.history import version_rows

pages = Blueprint("versions", __name__)


@pages.get("/processes/<name>/versions")
def versions(name: str) -> str:
    process = find_process(name)
    rows = version_rows(process)
    template = "versions.html" if rows else "unrun.html"
    return process_page(template, process, versions=rows, page=Page.of(len(rows)))


@pages.get("/processes/<name>/errors")
def errors(name: str) -> str:
    process = find_process(name)
    rows, _ = error_rows(process.workspace, name)
    return process_page("errors.html", process, errors=rows[::-1], page=Page.of(len(rows)))
