"""What a map draws: each record when few are in view, and counts on a grid when many are."""

import math
from typing import Any, NamedTuple

from siipipe.sql import Connection
from siipipe.table import Row, Table, new_table, rows_of

MAX_MARKERS = 500
_CELLS_ACROSS_A_TILE = 4
_MAX_ZOOM = 22
# An outline keeps the detail that shows when it is this many pixels wide.
_OUTLINE_PIXELS = 2000


class View(NamedTuple):
    box: tuple[float, ...] | None  # west, south, east, north; None before the map has a place
    zoom: float


def map_view(con: Connection, records: str, view: View, captions: str | None = None) -> Row:
    """`records` is a query of the stored shape, with a `kind`.

    What only markers need may be left to the query `captions`, by `key` and `file`.
    """
    placed = f"(SELECT *, lon::DOUBLE AS x, lat::DOUBLE AS y FROM ({records}))"
    edges = [f"'{edge}'::DOUBLE" for edge in view.box or (-180, -90, 180, 90)]
    inside = "x BETWEEN {0} AND {2} AND y BETWEEN {1} AND {3}".format(*edges)
    points = new_table(con, f"SELECT x, y, kind FROM {placed} WHERE {inside}")
    [(count, south, west, north, east)] = con.execute(
        f"SELECT count(*), min(y), min(x), max(y), max(x) FROM {points}"
    ).fetchall()
    found = {"count": count, "bounds": [[south, west], [north, east]] if count else None}
    if count <= MAX_MARKERS:
        joined = f"JOIN ({captions}) USING (key, file)" if captions else ""
        return found | {"markers": markers(rows_of(con, f"FROM {placed} {joined} WHERE {inside}"))}
    return found | {"cells": _cells(points, (south + north) / 2, view.zoom) if view.box else []}


def markers(rows: list[Row]) -> list[Row]:
    return [
        {
            "key": row["key"],
            "name": row["name"],
            "address": row["fullAddress"],
            "at": [float(row["lat"]), float(row["lon"])],
            "kind": row.get("kind", "record"),
            "from": row.get("moved_from"),
            "shape": row["wkt"] and _outline(row["wkt"]),
        }
        for row in rows
        if row["lon"] is not None
    ]


def _outline(wkt: str) -> Any:
    import shapely

    shape = shapely.from_wkt(wkt, on_invalid="ignore")
    if shape is None or shape.is_empty:
        return None
    west, south, east, north = shape.bounds
    return shape.simplify(max(east - west, north - south) / _OUTLINE_PIXELS).__geo_interface__


def _cells(points: Table, latitude: float, zoom: float) -> list[tuple[Any, ...]]:
    """The grid is fixed for each zoom, so that it stays put while the map is dragged."""
    zoom = min(_MAX_ZOOM, max(0.0, zoom))
    width = 360 / 2**zoom / _CELLS_ACROSS_A_TILE
    height = width * max(math.cos(math.radians(round(latitude))), 0.1)
    return points.con.execute(f"""
        SELECT round(avg(y), 6), round(avg(x), 6),
            if(min(kind) = max(kind), min(kind), 'record'), count(*) AS records
        FROM {points}
        GROUP BY floor(x / {width}), floor(y / {height})
        ORDER BY records DESC LIMIT {4 * MAX_MARKERS}""").fetchall()
