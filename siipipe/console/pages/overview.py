"""The first page: every process, problems first."""

from collections import Counter

from flask import Blueprint, g, render_template, request

from siipipe.console.context import asked_text, console, page_number
from siipipe.console.jobs import ALL_DUE
from siipipe.operations.browsing.pages import Page
from siipipe.operations.reading.status import NEEDS_ATTENTION, STATES
from siipipe.runs.recovery import recover_killed

pages = Blueprint("overview", __name__)


@pages.get("/")
def overview() -> str:
    g.activity = console().jobs.activity()
    every = console().health.statuses()
    counts = Counter(status.state for status in every)
    state, words = request.args.get("state"), asked_text().strip().casefold()
    found = [
        status
        for status in every
        if (state == status.state or state not in STATES) and words in status.process.casefold()
    ]
    page = Page.nearest(page_number(), len(found))
    return render_template(
        "overview.html",
        every=every,
        STATES=STATES,
        counts={state: counts[state] for state in STATES if counts[state]},
        troubled=sum(counts[state] for state in NEEDS_ATTENTION),
        shown=found[page.start : page.end],
        page=page,
        outcome=None if ALL_DUE in g.activity else console().jobs.outcomes.pop(ALL_DUE, None),
    )


@pages.get("/activity.json")
def activity() -> dict[str, str]:
    recover_killed(console().city.folder)
    return console().jobs.activity()
