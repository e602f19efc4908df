"""Adding datasets from a portal's catalogue."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from siipipe.console.context import console
from siipipe.console.form_rules import check_address
from siipipe.errors import SiipipeError, explained
from siipipe.fetch.catalog import Listed

MOST_LISTED = 200
MOST_ADDED = 20  # each is downloaded while the browser waits

pages = Blueprint("portal", __name__)


# By POST, so that no link on another site can make the console fetch an address.
@pages.route("/add/portal", methods=["GET", "POST"])
def search() -> ResponseReturnValue:
    datasets, additions, fault = [], [], None
    try:
        with explained():
            datasets = _listed() if request.method == "POST" else []
            additions = list(console().city.add_from_catalog(_chosen(datasets)))
    except SiipipeError as error:
        fault = str(error)
    shown = {"datasets": datasets[:MOST_LISTED], "total": len(datasets), "additions": additions}
    return render_template("add/catalog.html", **shown, fault=fault), 422 if fault else 200


def _listed() -> list[Listed]:
    portal = request.form.get("portal", "").strip()
    check_address(portal)
    return console().city.catalog(portal, *request.form.get("words", "").split())


def _chosen(datasets: list[Listed]) -> list[Listed]:
    chosen = [one for one in datasets if one.source in request.form.getlist("source")]
    if len(chosen) > MOST_ADDED:
        raise SiipipeError(
            f"Choose at most {MOST_ADDED} at a time. `siipipe catalog --add` takes all."
        )
    for dataset in chosen:
        check_address(dataset.source or "")
    return chosen
