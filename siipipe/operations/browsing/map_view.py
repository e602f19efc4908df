"""What a map draws: each record when few are in view, and counts on a grid when many are."""

import math
from typing import Any, NamedTuple

from siipipe.sql import Connection
from siipipe.table import Row, new_table, rows_of

MAX_MARKERS = 500
_CELLS_ACROSS_A_TILE = 4
_TILE_PIXELS = 256
_MAX_ZOOM = 22
# An outline keeps the detail that shows when it is this many pixels wide.
_OUTLINE_PIXELS = 2000


class View(NamedTuple):
    box: tuple[float, ...] | None  # west, south, east, north; None before the map has a place
    zoom: float

    @property
    def tile_degrees(self) -> float:
        return 360 / 2 ** min(_MAX_ZOOM, max(0.0, self.zoom))

    def holds_sql(self, shape: str) -> str:
        """A line or an area is in view if any of it may be, wherever its dot (`x`, `y`) is."""
        if not self.box:
            return "x IS NOT NULL"
        west, south, east, north = (max(-360.0, min(360.0, edge)) for edge in self.box)
        diagonal = f"'LINESTRING ({west} {south}, {east} {north})'::GEOMETRY"
        return f"""(x BETWEEN {west} AND {east} AND y BETWEEN {south} AND {north}
            OR st_intersects_extent({shape}, {diagonal}))"""


def map_view(con: Connection, records: str, view: View) -> Row:
    """`records` is a query of the stored shape, with a `kind`."""
    placed = f"(SELECT *, lon::DOUBLE AS x, lat::DOUBLE AS y FROM ({records}))"
    seen = f"FROM {placed} WHERE {view.holds_sql('try_cast(wkt AS GEOMETRY)')}"
    points = new_table(con, f"SELECT x, y, kind {seen}")
    [(count, south, west, north, east)] = con.execute(
        f"SELECT count(*), min(y), min(x), max(y), max(x) FROM {points}"
    ).fetchall()
    found = {"count": count, "bounds": [[south, west], [north, east]] if count else None}
    if count <= MAX_MARKERS:
        return found | {"markers": markers(rows_of(con, seen), view)}
    return found | {"cells": cells(con, f"FROM {points}", view)}


def markers(rows: list[Row], view: View | None = None) -> list[Row]:
    pixel = view.tile_degrees / _TILE_PIXELS if view and view.box else 0
    return [
        {
            "key": row["key"],
            "name": row["name"],
            "address": row["fullAddress"],
            "at": [float(row["lat"]), float(row["lon"])],
            "kind": row.get("kind", "record"),
            "from": row.get("moved_from"),
            "shape": row["wkt"] and _outline(row["wkt"], pixel / 2),
        }
        for row in rows
        if row["lon"] is not None
    ]


def _outline(wkt: str, unseen_degrees: float) -> Any:
    import shapely

    shape = shapely.from_wkt(wkt, on_invalid="ignore")
    if shape is None or shape.is_empty:
        return None
    west, south, east, north = shape.bounds
    size = max(east - west, north - south)
    return shape.simplify(max(size / _OUTLINE_PIXELS, unseen_degrees)).__geo_interface__


def cells(con: Connection, points: str, view: View) -> list[tuple[Any, ...]]:
    """The grid is fixed for each zoom, so that it stays put while the map is dragged."""
    if not view.box:
        return []
    width, latitude = view.tile_degrees / _CELLS_ACROSS_A_TILE, (view.box[1] + view.box[3]) / 2
    height = width * max(math.cos(math.radians(round(latitude))), 0.1)
    return con.execute(f"""
        SELECT round(avg(y), 6), round(avg(x), 6),
            if(min(kind) = max(kind), min(kind), 'mixed'), count(*) AS records
        FROM ({points})
        GROUP BY floor(x / {width}), floor(y / {height})
        ORDER BY records DESC LIMIT {4 * MAX_MARKERS}""").fetchall()
