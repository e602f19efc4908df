"""What the graph says of a street besides its name."""

from collections import defaultdict
from typing import NamedTuple

from siipipe.streets.register import Streets


class Details(NamedTuple):
    town: str | None
    wkt: str | None


def details_by_code(streets: Streets) -> dict[str, Details]:
    """A street's geometry is its lines or areas, or else the points of its houses."""
    towns = {row.code: row.town for row in streets.rows}
    points = defaultdict(set)
    for row in streets.rows:
        if row.lon is not None and row.code not in streets.shapes:
            points[row.code].add(f"POINT ({row.lon} {row.lat})")
    shapes = points | streets.shapes
    return {code: Details(towns[code], _joined(sorted(shapes.get(code, ())))) for code in towns}


def _joined(wkts: list[str]) -> str | None:
    if len(wkts) < 2:
        return wkts[0] if wkts else None
    import shapely

    parts = shapely.get_parts(shapely.from_wkt(wkts))
    collect = {0: shapely.multipoints, 1: shapely.multilinestrings, 3: shapely.multipolygons}
    kinds = set(shapely.get_type_id(parts).tolist())
    whole = collect.get(kinds.pop() if len(kinds) == 1 else -1, shapely.geometrycollections)(parts)
    return str(shapely.to_wkt(whole, rounding_precision=7))
