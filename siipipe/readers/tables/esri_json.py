"""Turns the features of ArcGIS's own JSON into fields and a GeoJSON geometry."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import msgspec

_Line = list[list[float | None]]
_Ring = list[tuple[float, float]]
_Names = dict[str, dict[str, Any]]  # for each field, the name of each code
_LAST_EPSG_CODE = 32767
_MAX_DATE_MS = 6e13  # 1,900 years either side of 1970
_TYPES = {"String": "text", "Double": "decimal", "Single": "decimal", "Date": "dateTime"}
_TYPES |= {"DateOnly": "date", "TimeOnly": "time", "TimestampOffset": "dateTime"}


class _System(msgspec.Struct, rename="camel"):
    wkid: int | None = None
    latest_wkid: int | None = None
    wkt: str | None = None


class _CodedValue(msgspec.Struct):
    code: Any = None
    name: Any = None


class _Domain(msgspec.Struct, rename="camel"):
    coded_values: list[_CodedValue] | None = None


class _Field(msgspec.Struct):
    name: str
    type: str = ""
    domain: _Domain | None = None


class _Type(msgspec.Struct):
    """One of `types`, which has an `id`, or of `subtypes`, which has a `code`."""

    id: Any = None
    code: Any = None
    name: Any = None
    domains: dict[str, _Domain | None] | None = None


class _Definition(msgspec.Struct, rename="camel"):
    fields: list[_Field] = []
    type_id_field: str = ""
    types: list[_Type] = []
    subtype_field: str = ""
    subtypes: list[_Type] = []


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
    names_of_codes: _Names
    type_field: str | None
    names_by_type: dict[str, _Names]  # a record's type can give its other codes another meaning

    def record(self, item: msgspec.Raw) -> tuple[dict[str, Any], str | None]:
        feature = _FEATURE.decode(item)
        self.spell_out(feature.attributes)
        geometry = feature.geometry and _geojson(feature.geometry)
        return feature.attributes, msgspec.json.encode(geometry).decode() if geometry else None

    def spell_out(self, fields: dict[str, Any]) -> None:
        """Puts dates in place of milliseconds, and names in place of codes."""
        for name in self.date_fields:
            if isinstance(ms := fields.get(name), int) and abs(ms) < _MAX_DATE_MS:
                fields[name] = (datetime(1970, 1, 1) + timedelta(milliseconds=ms)).isoformat() + "Z"
        kind = _code(fields.get(self.type_field)) if self.type_field else ""
        for name, names in self.names_by_type.get(kind, self.names_of_codes).items():
            if fields.get(name) is not None:
                fields[name] = names.get(_code(fields[name])) or fields[name]


def declared_types(about: dict[str, Any], of_values: dict[str, str]) -> dict[str, str]:
    """Numbers go by the values, since a code may have given way to its name."""
    types = dict(of_values)
    for field in msgspec.convert(about.get("fields") or [], list[_Field]):
        kind = _TYPES.get(field.type.removeprefix("esriFieldType"))
        if kind and (kind == "decimal") == (field.name in of_values):
            types[field.name] = kind
    return types


def describe(about: dict[str, Any]) -> EsriLayer:
    """From a reply's own members, and from the layer's definition if the download added it."""
    fields = msgspec.convert(about.get("fields") or [], list[_Field])
    system = msgspec.convert(about.get("spatialReference") or {}, _System)
    layer = msgspec.convert(about.get("layerDefinition") or {}, _Definition)
    crs = system.wkt
    if code := system.latest_wkid or system.wkid:
        crs = f"{'EPSG' if code <= _LAST_EPSG_CODE else 'ESRI'}:{code}"
    known = fields + layer.fields
    dates = list({field.name for field in known if field.type == "esriFieldTypeDate"})
    names = _names({field.name: field.domain for field in known if field.domain})
    # The definition may spell the type's field in another case.
    wanted = (layer.subtype_field or layer.type_id_field).casefold()
    type_field = next((field.name for field in known if field.name.casefold() == wanted), None)
    types = {
        _code(one.id if one.code is None else one.code): one
        for one in layer.subtypes or layer.types
    }
    if type_field and type_field not in names:
        # Types that are text are only the classes of a map's legend.
        names[type_field] = {
            code: one.name for code, one in types.items() if not isinstance(one.id, str)
        }
    by_type = {code: names | _names(one.domains or {}) for code, one in types.items()}
    return EsriLayer(crs, [field.name for field in fields], dates, names, type_field, by_type)


def _names(domains: Mapping[str, _Domain | None]) -> _Names:
    return {
        field: {_code(value.code): value.name for value in domain.coded_values}
        for field, domain in domains.items()
        if domain and domain.coded_values
    }


def _code(value: Any) -> str:
    """A number is the same code whether it is written 1 or 1.0."""
    if isinstance(value, msgspec.Raw):
        value = msgspec.json.decode(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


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


def _polygons(rings: list[_Line]) -> list[list[_Ring]]:
    """A clockwise ring is an area. Any other is a hole in the smallest area that contains it."""
    flat = [
        [(vertex[0] or 0, vertex[1] or 0) for vertex in ring if len(vertex) > 1] for ring in rings
    ]
    sizes = [sum((x2 - x1) * (y2 + y1) for (x1, y1), (x2, y2) in pairwise(ring)) for ring in flat]
    if len(flat) == 1 or min(sizes) > 0:
        return [[ring] for ring in flat]
    import shapely

    shapes = [shapely.Polygon(ring if len(ring) > 3 else None) for ring in flat]
    holes = [number for number, size in enumerate(sizes) if size <= 0]
    inside = shapely.point_on_surface([shapes[number] for number in holes])
    around: dict[int, int] = {}
    for at, area in shapely.STRtree(shapes).query(inside, predicate="within").T.tolist():
        hole = holes[at]
        if -sizes[hole] < sizes[area] <= sizes[around.get(hole, area)]:
            around[hole] = area
    polygons = {number: [ring] for number, ring in enumerate(flat) if number not in around}
    for hole, area in sorted(around.items()):
        polygons[area].append(flat[hole])
    return list(polygons.values())
