"""Writes records as GeoJSON and KML."""

import re
from collections.abc import Iterable, Sequence
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

import msgspec

Record = dict[str, Any]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def geometry_of(record: Record) -> dict[str, Any] | None:
    """In GeoJSON's shape. Both formats want outer rings anticlockwise, and holes clockwise."""
    if record["wkt"]:
        import shapely

        return dict(shapely.orient_polygons(shapely.from_wkt(record["wkt"])).__geo_interface__)
    if record["lon"] is None:
        return None
    return {"type": "Point", "coordinates": (record["lon"], record["lat"])}


def write_geojson(records: Iterable[Record], out: IO[bytes]) -> None:
    out.write(b'{"type":"FeatureCollection","features":[')
    for number, record in enumerate(records):
        feature = {"type": "Feature", "id": record["key"], "properties": record["fields"]}
        out.write(b",\n" if number else b"\n")
        out.write(msgspec.json.encode(feature | {"geometry": geometry_of(record)}))
    out.write(b"\n]}\n")


def write_kml(records: Iterable[Record], title: str, out: IO[bytes]) -> None:
    out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    out.write(b'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>')
    out.write(f"<name>{escape(title)}</name>\n".encode())
    for record in records:
        out.write(_NOT_IN_XML.sub(" ", _placemark(record)).encode())
    out.write(b"</Document></kml>\n")


def _placemark(record: Record) -> str:
    fields = dict(record["fields"])
    name = fields.pop("name", record["name"])
    data = "".join(
        f"<Data name={quoteattr(label)}><value>{escape(text)}</value></Data>"
        for label, text in fields.items()
    )
    geometry = geometry_of(record)
    return (
        f'<Placemark id="{_xml_id(record["key"])}">'
        f"{f'<name>{escape(name)}</name>' if name else ''}"
        f"<ExtendedData>{data}</ExtendedData>{_kml(geometry) if geometry else ''}</Placemark>\n"
    )


def _xml_id(key: str) -> str:
    """A key that XML does not take for a name gets a `_` before it, and `.20.` for a space."""
    if re.fullmatch(r"[A-Za-z][\w.-]*", key, re.ASCII):
        return key
    return "_" + re.sub(r"[^\w-]", lambda odd: f".{ord(odd[0]):X}.", key, flags=re.ASCII)


def _kml(geometry: dict[str, Any]) -> str:
    kind, points = geometry["type"], geometry.get("coordinates", ())
    if kind in ("Point", "LineString"):
        return f"<{kind}>{_coordinates([points] if kind == 'Point' else points)}</{kind}>"
    if kind == "Polygon":
        sides = ["outerBoundaryIs"] + ["innerBoundaryIs"] * len(points)
        rings = (
            f"<{side}><LinearRing>{_coordinates(ring)}</LinearRing></{side}>"
            for side, ring in zip(sides, points, strict=False)
        )
        return f"<Polygon>{''.join(rings)}</Polygon>"
    parts = geometry.get("geometries") or [
        {"type": kind.removeprefix("Multi"), "coordinates": part} for part in points
    ]
    return f"<MultiGeometry>{''.join(map(_kml, parts))}</MultiGeometry>"


def _coordinates(points: Iterable[Sequence[float]]) -> str:
    return f"<coordinates>{' '.join(f'{point[0]},{point[1]}' for point in points)}</coordinates>"
