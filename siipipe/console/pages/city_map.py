"""/map: every live dataset as a layer. It changes nothing, so public mode has it too."""

from flask import Blueprint, abort, render_template, request, url_for

from siipipe.console.context import asked_text, asked_view, console
from siipipe.console.display import counted
from siipipe.console.public.resource import local_address
from siipipe.operations.browsing.city_map import Found
from siipipe.table import Row

NEAR_METRES = 300

pages = Blueprint("city_map", __name__)


@pages.get("/map")
def city_map() -> str:
    layers, bounds = console().city_map.layers()
    return render_template("city_map.html", layers=layers, bounds=bounds)


@pages.get("/map/view.json")
def view() -> Row:
    seen = console().city_map.view(asked_view(), _hidden())
    return seen | {"markers": [_linked(place) for place in seen["markers"]]}


@pages.get("/map/search.json")
def search() -> Row:
    return _answer(console().city_map.search(asked_text(), _hidden()), f"with “{asked_text()}”")


@pages.get("/map/inside.json")
def inside() -> Row:
    name, found = console().city_map.inside(asked_text("process"), asked_text("key"), _hidden())
    return _answer(found, f"in {name}")


@pages.get("/map/near.json")
def near() -> Row:
    lon, lat = (request.args.get(axis, type=float) for axis in ("lon", "lat"))
    if lon is None or lat is None or not (abs(lon) <= 180 and abs(lat) <= 90):
        abort(400, "`lon` and `lat` must be degrees.")
    found = console().city_map.near(console().city.near(lon, lat, NEAR_METRES), _hidden())
    return _answer(found, f"within {NEAR_METRES} m")


def _hidden() -> list[str]:
    return asked_text("hidden").split(",")


def _answer(found: Found, where: str) -> Row:
    return {
        "title": f"{counted(sum(found.counts.values()), 'record')} {where}",
        "counts": found.counts,
        "places": [_linked(place) for place in found.places],
    }


def _linked(place: Row) -> Row:
    if console().is_public:
        return place | {"href": local_address(place["iri"])}
    return place | {"href": url_for("records.record", name=place["process"], key=place["key"])}
