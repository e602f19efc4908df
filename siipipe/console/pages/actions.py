"""The buttons that run, hold, release and approve."""

from collections.abc import Iterable

from flask import Blueprint, flash, redirect, request, url_for
from werkzeug import Response

from siipipe.console.context import console, find_process
from siipipe.console.jobs import ALL_DUE
from siipipe.errors import SiipipeError
from siipipe.workspace.layout import Process

pages = Blueprint("actions", __name__)


def start(process: Process, *command: str, others: Iterable[str] = ()) -> Response:
    """Start a command on the process, and go to the page that shows its progress."""
    try:
        console().jobs.start(process.name, *command, "--", process.name, *others)
    except SiipipeError as error:
        flash(str(error), "warning")
    return to_process(process)


def to_process(process: Process) -> Response:
    return redirect(url_for("records.records", name=process.name), 303)


@pages.post("/run-due")
def run_due() -> Response:
    console().jobs.start(ALL_DUE, "run", "--due")
    return redirect(url_for("overview.overview"), 303)


@pages.post("/processes/<name>/run")
def run(name: str) -> Response:
    return start(find_process(name), "run", *(["--offline"] if "offline" in request.form else []))


@pages.post("/apply")
def apply() -> Response:
    """Take decisions to the graph, without asking any source."""
    first, *others = map(find_process, request.form["names"].split(" "))
    return start(first, "run", "--offline", others=[process.name for process in others])


@pages.post("/processes/<name>/hold")
def hold(name: str) -> Response:
    process = find_process(name)
    console().city.hold(name)
    return to_process(process)


@pages.post("/processes/<name>/release")
def release(name: str) -> Response:
    return start(find_process(name), "release")


@pages.post("/processes/<name>/approve")
def approve(name: str) -> Response:
    process = find_process(name)
    # Never empty, which would approve whatever is held back by now.
    manifest = console().city.approve(name, request.form.get("version") or "unseen")
    flash(f"Approved: {manifest.counts}.", "good")
    if name in console().jobs.activity():  # as after a double click
        return to_process(process)
    return start(process, "approve", "--load", "--version", manifest.version)
