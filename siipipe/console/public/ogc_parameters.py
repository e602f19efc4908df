"""The parameters of a request for features. The standard has an unknown one refused."""

import math
from contextlib import suppress
from datetime import datetime

from flask import abort, request

from siipipe.errors import did_you_mean
from siipipe.operations.publishing.features import Box, Selection

CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
DEFAULT_LIMIT = 100
MAX_LIMIT = 10_000
_OWN = ("f", "limit", "offset", "after", "bbox", "datetime", "crs", "bbox-crs")


def asked_selection(types: dict[str, str]) -> Selection:
    """`types` has the type of each property."""
    arguments = request.args
    for name in arguments.keys() - {*_OWN, *types}:
        abort(400, f"There is no parameter `{name}`. {did_you_mean(name, [*_OWN, *types])}")
    if {arguments.get("crs", CRS84), arguments.get("bbox-crs", CRS84)} != {CRS84}:
        abort(400, f"The only coordinate system here is {CRS84}.")
    if "datetime" in arguments:
        _check_time(arguments["datetime"])
    return Selection(
        _boxes(arguments["bbox"]) if "bbox" in arguments else [],
        {name: _value(name, types[name]) for name in arguments if name not in _OWN},
        arguments.get("after"),
        _count("offset", default=0, least=0),
        min(_count("limit", default=DEFAULT_LIMIT, least=1), MAX_LIMIT),
    )


def _count(name: str, default: int, least: int) -> int:
    with suppress(ValueError):
        if (number := int(request.args.get(name, default))) >= least:
            return min(number, 2**40)
    return abort(400, f"`{name}` must be a whole number, {least} or more.")


def _value(name: str, type: str) -> object:
    text = request.args[name]
    try:
        if type == "boolean":
            return {"true": True, "false": False}[text.lower()]
        return {"integer": int, "year": int, "decimal": float}.get(type, str)(text)
    except (KeyError, ValueError):
        return abort(400, f"`{name}` takes a value of type {type}.")


def _boxes(text: str) -> list[Box]:
    """Two, if it crosses the antimeridian. Heights are left out."""
    with suppress(ValueError):
        numbers = list(map(float, text.split(",")))
        west, south, east, north = numbers[:2] + numbers[3:5] if len(numbers) == 6 else numbers
        if south <= north and all(map(math.isfinite, numbers)):
            spans = [(west, east)] if west <= east else [(west, 180.0), (-180.0, east)]
            return [(start, south, end, north) for start, end in spans]
    return abort(400, "`bbox` must be four numbers: west,south,east,north.")


def _check_time(text: str) -> None:
    """A feature has no time of its own, so by the standard any time selects them all."""
    ends = text.upper().split("/")
    with suppress(ValueError):
        if [datetime.fromisoformat(one) for one in ends if one not in ("", "..")] and len(ends) < 3:
            return
    abort(400, "`datetime` must be a time such as 2027-01-03T13:55:00Z, or two with / between.")
