"""Review of the pairs of records that may be one place."""

from collections import Counter
from urllib.parse import urlencode

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from siipipe.console.context import console, page_number
from siipipe.links.decisions import Choice
from siipipe.operations.browsing.pages import Page
from siipipe.operations.links.decided import awaiting_decisions, decisions

_CHOICES: dict[Choice, str] = {
    "accept": "They are now one place.",
    "refuse": "They will never be linked.",
    "forget": "The decision is undone.",
}

pages = Blueprint("pairs", __name__)


@pages.get("/pairs")
def review() -> str:
    every = console().city.doubtful_links()
    waiting = Counter(doubt.process for doubt in every)
    name = request.args.get("process") or next(iter(waiting), None)
    found = [doubt for doubt in every if name in (doubt.process, doubt.target)]
    page = Page.nearest(page_number(), len(found))
    doubts = found[page.start : page.end]
    ends = [((one.process, one.key), (one.target, one.target_key)) for one in doubts]
    places = console().city_map.keyed([end for pair in ends for end in pair]) if ends else {}
    return render_template(
        "review/pairs.html",
        waiting=waiting,
        name=name,
        pairs=[
            (doubt, [places[end] for end in pair])
            for doubt, pair in zip(doubts, ends, strict=True)
            if all(end in places for end in pair)
        ],
        markers=[place for place in places.values() if "at" in place],
        page=page,
        behind=awaiting_decisions(console().city.folder),
    )


@pages.get("/pairs/decided")
def decided() -> str:
    workspace = console().city.folder
    found, behind = decisions(workspace), awaiting_decisions(workspace)
    page = Page.nearest(page_number(), len(found))
    return render_template("review/decided_pairs.html", decisions=found, page=page, behind=behind)


@pages.post("/pairs")
def settle() -> Response:
    choice = next((choice for choice in _CHOICES if choice in request.form), None)
    if not choice:
        abort(400, "Say whether they are one place.")
    pair = {side: request.form[side] for side in ("one", "other")}
    console().city.decide_link(pair["one"], pair["other"], choice)
    flash(_CHOICES[choice], "good")
    if "from_list" in request.form:
        return redirect(url_for("pairs.decided"), 303)
    place = {name: request.form.get(name) for name in ("process", "page", "at")}
    to_undo = {} if choice == "forget" else pair
    return redirect(
        f"{url_for('pairs.review')}?{urlencode({k: v for k, v in (place | to_undo).items() if v})}",
        303,
    )
