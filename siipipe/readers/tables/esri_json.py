"""Turns the features of ArcGIS's own JSON into fields and a GeoJSON geometry."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import msgspec

_Line = list[list[float | None]]
_LAST_EPSG_CODE = 32767
_MAX_DATE_MS = 6e13  # 1,900 years either side of 1970


class _System(msgspec.Struct, rename="camel"):
    wkid: int | None = None
    latest_wkid: int | None = None
    wkt: str | None = None


class _Field(msgspec.Struct):
    name: str
    type: str = ""


class _Geometry(msgspec.Struct, gc=False):
    x: float | str | None = None  # an empty point has "NaN"
    y: float | str | None = None
    points: _Line = []
    paths: list[_Line] = []
    rings: list[_Line] = []


class _Feature(msgspec.Struct, gc=False):
    attributes: dict[str, Any] = {}
    geometry: _Geometry | None = None


_FEATURE = msgspec.json.Decoder(_Feature, float_hook=msgspec.Raw)


class EsriLayer(msgspec.Struct, frozen=True):
    crs: str | None
    field_names: list[str]
    date_fields: list[str]

    def record(self, item: msgspec.Raw) -> tuple[dict[str, Any], str | None]:
        feature = _FEATURE.decode(item)
        fields = feature.attributes
        for name in self.date_fields:
            if isinstance(ms := fields.get(name), int) and abs(ms) < _MAX_DATE_MS:
                fields[name] = (datetime(1970, 1, 1) + timedelta(milliseconds=ms)).isoformat() + "Z"
        geometry = feature.geometry and _geojson(feature.geometry)
        return fields, msgspec.json.encode(geometry).decode() if geometry else None


def describe(about: dict[str, Any]) -> EsriLayer:
    fields = msgspec.convert(about.get("fields") or [], list[_Field])
    system = msgspec.convert(about.get("spatialReference") or {}, _System)
    crs = system.wkt
    if code := system.latest_wkid or system.wkid:
        crs = f"{'EPSG' if code <= _LAST_EPSG_CODE else 'ESRI'}:{code}"
    dates = [field.name for field in fields if field.type == "esriFieldTypeDate"]
    return EsriLayer(crs, [field.name for field in fields], dates)


def _geojson(geometry: _Geometry) -> dict[str, Any] | None:
    if isinstance(geometry.x, float):
        return {"type": "Point", "coordinates": [geometry.x, geometry.y]}
    parts: list[Any]
    if geometry.rings:
        kind, parts = "Polygon", _polygons(geometry.rings)
    elif geometry.paths:
        kind, parts = "LineString", [[vertex[:2] for vertex in path] for path in geometry.paths]
    elif geometry.points:
        kind, parts = "Point", [vertex[:2] for vertex in geometry.points]
    else:
        return None
    if len(parts) == 1:
        return {"type": kind, "coordinates": parts[0]}
    return {"type": f"Multi{kind}", "coordinates": parts}


def _polygons(rings: list[_Line]) -> list[list[Any]]:
    """A clockwise ring starts an area, and the others are holes in the one before."""
    polygons: list[list[Any]] = []
    for ring in rings:
        flat = [(vertex[0] or 0, vertex[1] or 0) for vertex in ring if len(vertex) > 1]
        is_clockwise = sum((x2 - x1) * (y2 + y1) for (x1, y1), (x2, y2) in pairwise(flat)) > 0
        if is_clockwise or not polygons:
            polygons.append([])
        polygons[-1].append(flat)
    return polygons
