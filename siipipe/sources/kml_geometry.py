"""A placemark's coordinates as a position and, for lines and areas, as WKT."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

# A kind of shape, and how many lists of coordinates it has: a polygon has one for each ring.
Part = tuple[str, int]
# lon, lat, wkt, problem
Position = tuple[str | None, str | None, str | None, str | None]

ONE_POINT = (("POINT", 1),)
_NO_POSITION: Position = (None, None, None, "it has no position")
_FRACTION = r"\.\d*[1-9])0*"
# Nearly every point: plain decimals that are in range. The groups leave out trailing zeros.
_PLAIN_POINT = re.compile(
    rf"\s*+(-?(?:1[0-7]\d|[1-9]?\d){_FRACTION},(-?[1-8]?\d{_FRACTION}(?:,[-\d.]*+)?\s*+", re.ASCII
)
_SPACED_COMMA = re.compile(r" ,[ ]?|, ")
_NOT_PUNCTUATION = str.maketrans("", "", "0123456789.+-eE")


def locate(parts: Sequence[Part], coordinates: Sequence[str]) -> Position:
    if parts == ONE_POINT and (point := _PLAIN_POINT.fullmatch(coordinates[0])):
        return point[1], point[2], None, None
    try:
        shapes = _shapes(parts, coordinates)
        if not shapes:
            return _NO_POSITION
        kind, rings = shapes[0]
        if len(shapes) == 1 and kind == "POINT":
            return _position(*rings[0][0].split(), wkt=None)
        return _position_on(_wkt(shapes))
    except ValueError as error:
        sample = " ".join(" ".join(coordinates)[:200].split())[:60]
        return None, None, None, f"its coordinates `{sample}` {error}"


def _shapes(parts: Sequence[Part], coordinates: Sequence[str]) -> list[tuple[str, list[list[str]]]]:
    lists = map(_vertices, coordinates)
    shapes = []
    for kind, count in parts:
        if rings := [ring for ring in islice(lists, count) if ring]:
            shapes.append(_repaired(kind, rings))
    # Exporters add one point to a shape, to hang its label on.
    if len(shapes) > 1 and sum(kind == "POINT" for kind, _ in shapes) == 1:
        return [shape for shape in shapes if shape[0] != "POINT"]
    return shapes


def _repaired(kind: str, rings: list[list[str]]) -> tuple[str, list[list[str]]]:
    """Close open rings; a shape with too few vertices is the simpler shape that it draws."""
    if kind == "POLYGON":
        closed = [ring if ring[0] == ring[-1] else [*ring, ring[0]] for ring in rings]
        if len(closed[0]) >= 4:
            return kind, [ring for ring in closed if len(ring) >= 4]
    if kind == "POINT" or len(rings[0]) == 1:
        return "POINT", [rings[0][:1]]
    return "LINESTRING", rings[:1]


def _vertices(text: str) -> list[str]:
    """Each vertex as `lon lat`."""
    text = " ".join(text.split())
    if ", " in text or " ," in text:
        text = _SPACED_COMMA.sub(",", text)
    if not text.strip(","):
        return []
    # What is left without the numbers shows each vertex's size, and any stray character.
    shapes = set(text.translate(_NOT_PUNCTUATION).split(" "))
    if shapes == {","}:
        return text.replace(" ", ";").replace(",", " ").split(";")
    if shapes == {",", ",,"}:
        return [" ".join(vertex.split(",")[:2]) for vertex in text.split()]
    numbers = text.replace(" ", ",").split(",")
    # Some exporters put commas between vertices too. Decimal commas would have no points.
    is_run_of_triples = len(numbers) % 3 == 0 and "." in text and not "".join(shapes).strip(",")
    if shapes == {",,"} or (is_run_of_triples and len(shapes) == 1 and "" not in shapes):
        return list(map(" ".join, zip(numbers[::3], numbers[1::3], strict=True)))
    raise ValueError("are not longitude,latitude pairs")


def _wkt(shapes: list[tuple[str, list[list[str]]]]) -> str:
    kinds, bodies = [kind for kind, _ in shapes], []
    for kind, rings in shapes:
        body = ", ".join(f"({', '.join(ring)})" for ring in rings)
        bodies.append(f"({body})" if kind == "POLYGON" else body)
    if len(shapes) == 1:
        return f"{kinds[0]} {bodies[0]}"
    if len(set(kinds)) == 1:
        return f"MULTI{kinds[0]} ({', '.join(bodies)})"
    members = (f"{kind} {body}" for kind, body in zip(kinds, bodies, strict=True))
    return f"GEOMETRYCOLLECTION ({', '.join(members)})"


def _position_on(wkt: str) -> Position:
    import shapely

    try:
        shape = shapely.from_wkt(wkt)
        point = shapely.point_on_surface(shape)
    except shapely.errors.GEOSException as error:
        raise ValueError("are not a valid shape") from error
    west, south, east, north = shapely.bounds(shape).tolist()
    _check_range(max(-west, east), max(-south, north))
    lon, lat = shapely.bounds(point).tolist()[:2]
    return _position(repr(lon), repr(lat), wkt=wkt)


def _position(*numbers: str, wkt: str | None) -> Position:
    try:
        lon, lat = map(float, numbers)
    except ValueError:
        raise ValueError("are not longitude,latitude pairs") from None
    _check_range(abs(lon), abs(lat))
    if lon == lat == 0 and not wkt:
        raise ValueError("are 0,0, which stands for no position")
    return _decimal(lon), _decimal(lat), wkt, None


def _check_range(largest_lon: float, largest_lat: float) -> None:
    if not (largest_lon <= 180 and largest_lat <= 90):
        raise ValueError("are out of range for longitude and latitude")


def _decimal(degrees: float) -> str:
    return f"{Decimal(repr(degrees + 0.0)).normalize():f}"
