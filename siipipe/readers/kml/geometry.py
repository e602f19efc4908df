"""A placemark's coordinates as a position and, for lines and areas, as WKT."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

from siipipe.readers.positions.geometries import cut_at_antimeridian
from siipipe.readers.positions.projections import WORLD, Projection

# A kind of shape, and how many lists of coordinates it has: a polygon has one for each ring.
Part = tuple[str, int]
# lon, lat, wkt, problem
Position = tuple[str | None, str | None, str | None, str | None]
# A kind of shape, and its rings as WKT writes them: `11.2 43.7, 11.3 43.8`.
_Shape = tuple[str, list[str]]

ONE_POINT = (("POINT", 1),)
_FRACTION = r"\.[0-9]*[1-9])0*+"
# Nearly every point: plain decimals that are in range. The groups leave out trailing zeros.
_PLAIN_POINT = re.compile(
    rf"\s*+(-?(?:1[0-7]\d|[1-9]?\d){_FRACTION},(-?[1-8]?\d{_FRACTION}(?:,[-\d.]*+)?\s*+", re.ASCII
)
_SPACED_COMMA = re.compile(r" , ?|, ")
_WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.+-eE")
_NOT_PAIRS = "are not longitude,latitude pairs"
_OUT_OF_RANGE = "are out of range; if they are not degrees, set `crs`"


def locate(
    parts: Sequence[Part], coordinates: Sequence[str], projection: Projection | None = None
) -> Position:
    if parts == ONE_POINT and not projection and (point := _PLAIN_POINT.fullmatch(coordinates[0])):
        return point[1], point[2], None, None
    try:
        shapes = _shapes(parts, coordinates)
        if not shapes:
            return None, None, None, "has no position"
        kind, rings = shapes[0]
        if len(shapes) == 1 and kind == "POINT":
            return _point(rings[0], projection)
        return _point_on(_wkt(shapes), projection)
    except ValueError as error:
        sample = " ".join(" ".join(coordinates).split(maxsplit=5)[:5])[:60]
        return None, None, None, f"the coordinates `{sample}` {error}"


def _shapes(parts: Sequence[Part], coordinates: Sequence[str]) -> list[_Shape]:
    all_rings = map(_ring, coordinates)
    shapes = []
    for kind, count in parts:
        if rings := [ring for ring in islice(all_rings, count) if ring]:
            shapes.append(_repaired(kind, rings))
    # Exporters add one point to a shape, to hang its label on.
    if len(shapes) > 1 and sum(kind == "POINT" for kind, _ in shapes) == 1:
        return [shape for shape in shapes if shape[0] != "POINT"]
    return shapes


def _repaired(kind: str, rings: list[str]) -> _Shape:
    """Close open rings; a shape with too few vertices is the simpler shape that it draws."""
    if kind == "POLYGON":
        closed = [_closed(ring) for ring in rings]
        if closed[0].count(",") >= 3:
            return kind, [ring for ring in closed if ring.count(",") >= 3]
    if kind == "POINT" or "," not in rings[0]:
        return "POINT", [rings[0].partition(",")[0]]
    return "LINESTRING", rings[:1]


def _closed(ring: str) -> str:
    first = ring.partition(",")[0]
    return ring if ring.endswith(f", {first}") else f"{ring}, {first}"


def _ring(text: str) -> str:
    """Whole-string operations, since a boundary can have a million vertices."""
    text = " ".join(text.split()).rstrip(", ")
    if not text:
        return ""
    if ", " in text and all("," in vertex for vertex in text.split(", ")):
        text = text.replace(", ", " ")  # these commas are between the vertices
    if ", " in text or " ," in text:
        text = _SPACED_COMMA.sub(",", text)
    # What is left without the numbers shows each vertex's size, and any stray character.
    punctuation = text.translate(_WITHOUT_NUMBERS)
    sizes = set(punctuation.split(" "))
    if sizes == {","}:
        return text.replace(" ", ";").replace(",", " ").replace(";", ", ")
    if sizes == {",,"}:
        level = f"{text} ".replace(f",{text.rpartition(',')[2]} ", ";")
        if " " not in level:  # all at one altitude
            return level[:-1].replace(",", " ").replace(";", ", ")
    # A fourth number is a measure. `11,25,43,77` has four too, but no decimal point.
    if sizes <= {",", ",,"} or (sizes <= {",", ",,", ",,,"} and _is_measured(text)):
        return ", ".join([" ".join(vertex.split(",")[:2]) for vertex in text.split()])
    raise ValueError(_NOT_PAIRS)


def _is_measured(text: str) -> bool:
    """Not two vertices with a comma between them, which would lie close together."""
    x, y, z, *_ = f"{text.split(maxsplit=1)[0]},".split(",")
    return "." in x and "." in y and z.partition(".")[0] != x.partition(".")[0]


def _wkt(shapes: list[_Shape]) -> str:
    kinds, bodies = [kind for kind, _ in shapes], []
    for kind, rings in shapes:
        body = f"({'), ('.join(rings)})"
        bodies.append(f"({body})" if kind == "POLYGON" else body)
    if len(shapes) == 1:
        return f"{kinds[0]} {bodies[0]}"
    if len(set(kinds)) == 1:
        return f"MULTI{kinds[0]} ({', '.join(bodies)})"
    members = (f"{kind} {body}" for kind, body in zip(kinds, bodies, strict=True))
    return f"GEOMETRYCOLLECTION ({', '.join(members)})"


def _point(vertex: str, projection: Projection | None) -> Position:
    try:
        lon, lat = map(float, vertex.split())
    except ValueError:
        raise ValueError(_NOT_PAIRS) from None
    if lon == lat == 0:
        raise ValueError("stand for no position")
    if projection:
        lon, lat = map(float, projection.to_degrees(lon, lat))
    _check_range(lon, lat, projection)
    return _decimal(lon), _decimal(lat), None, None


def _point_on(wkt: str, projection: Projection | None) -> Position:
    import shapely

    try:
        shape = shapely.from_wkt(wkt)
        if projection:
            shape = shapely.transform(shape, projection.to_degrees, interleaved=False)
            wkt = shapely.to_wkt(shape, rounding_precision=-1)
        west, south, east, north = shapely.bounds(shape).tolist()
        _check_range(west, south, projection)
        _check_range(east, north, projection)
        if east - west > 180 and (cut := cut_at_antimeridian(shape)) is not shape:
            shape, wkt = cut, shapely.to_wkt(cut, rounding_precision=-1)
        lon, lat, _, _ = shapely.bounds(shapely.point_on_surface(shape)).tolist()
    except shapely.errors.GEOSException:
        raise ValueError("are not a valid shape") from None
    if west == south == east == north == 0:
        raise ValueError("stand for no position")
    return _decimal(lon), _decimal(lat), wkt, None


def _check_range(lon: float, lat: float, projection: Projection | None) -> None:
    if projection and not projection.area.holds(lon, lat):
        raise ValueError(f"do not fit the system {projection.name}")
    if not WORLD.holds(lon, lat):
        raise ValueError(_OUT_OF_RANGE)


def _decimal(degrees: float) -> str:
    text = repr(degrees + 0.0)  # the addition turns -0.0 into 0.0
    return f"{Decimal(text):f}" if "e" in text else text.removesuffix(".0")
