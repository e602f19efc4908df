"""Reads GeoJSON, ArcGIS JSON and plain lists of objects."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.fetch.services.extent import USE_THE_SERVICE, json_extent
from siipipe.readers.contract import ReadOptions
from siipipe.readers.declared import types_of_values
from siipipe.readers.layers import Layer
from siipipe.readers.raw import (
    RawReading,
    check_width,
    clean,
    cut_short,
    raw_table,
    usable_labels,
)
from siipipe.readers.tables import esri_json
from siipipe.readers.text import text_encoding
from siipipe.sql import Connection
from siipipe.table import Table

_Record = tuple[dict[str, Any], str | None]  # its fields, and its geometry as GeoJSON

_NULL = Raw(b"null")
# Some exporters put quotes around each coordinate.
_GEOMETRY = r"""coalesce(
    try(st_geomfromgeojson(geometry)),
    try(st_geomfromgeojson(regexp_replace(geometry, '"(-?[\d.]+)"', '\1', 'g')))
)"""
_EXPORTERS_ID = re.compile(r"\d+|.+\.(\d+|fid-.*)")
# Overpass and Opendatasoft keep a record's own fields, or a way's position, in these members.
_ENVELOPES = ("tags", "center", "fields")
_MAX_WRAPPERS = 3  # as in {"result": {"records": [...]}}


class _Feature(msgspec.Struct, gc=False):
    properties: dict[str, Any] | list[Any] | None = None  # PHP writes an empty object as []
    geometry: Raw = _NULL
    id: Any = None


# A number with decimals is left as it was written, so that 1.10 does not become 1.1.
_ANY = msgspec.json.Decoder(float_hook=Raw)
_FEATURE = msgspec.json.Decoder(_Feature, float_hook=Raw)
_OBJECT = msgspec.json.Decoder(dict[str, Raw])
_LIST = msgspec.json.Decoder(list[Raw])


def json_layers(path: Path, options: ReadOptions) -> list[Layer]:
    data = _standard_json(path.read_bytes(), options.encoding)
    with _json_errors():
        lists = list(_record_lists(data, path.name, {}, _MAX_WRAPPERS))
        if lists and _opens(data, "{"):
            extent = json_extent(_OBJECT.decode(data))[1]
            extent.refuse_part(max(len(items) for _, items, _ in lists), USE_THE_SERVICE)
    return [
        Layer(
            name,
            partial(_read, items=items, holder=holder, limits=options.limits),
            size=sum(map(len, items)),
            has_positions="features" in holder,
        )
        for name, items, holder in lists
    ]


@contextmanager
def _json_errors() -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise SiipipeError(f"a record has the wrong form ({error}). Tell its publisher.") from None
    except msgspec.DecodeError as error:
        raise cut_short(str(error)) from None
    except RecursionError:
        raise _too_deep() from None


def _too_deep() -> SiipipeError:
    return SiipipeError("the JSON is nested deeper than `max_nesting` allows. Check the source.")


def _standard_json(data: bytes, encoding: str | None) -> bytes:
    """One value in UTF-8, from what exporters write: NaN for null, or an object to a line."""
    data = data.decode(text_encoding(data, encoding)).encode().strip()
    if b"NaN" in data:
        data = re.sub(rb'("(?:[^"\\]|\\.)*+")|NaN', lambda found: found[1] or b"null", data)
    if re.match(rb"\{[^\n]*\}\s*\n\s*\{", data):
        data = b"[%s]" % b",".join(line for line in data.splitlines() if line.strip())
    return data


def _record_lists(
    value: bytes | Raw, name: str, holder: dict[str, Raw], depth: int
) -> Iterator[tuple[str, list[Raw], dict[str, Raw]]]:
    """Each list that may be the records: its name, its items, and the object that holds it."""
    if _opens(value, "["):
        items = _LIST.decode(value)
        if not items or _opens(items[0], "{") or (name == "records" and "fields" in holder):
            yield name, items, holder
    elif _opens(value, "{") and depth:
        members = _OBJECT.decode(value)
        if "features" in members:
            yield name, _LIST.decode(members["features"]), members
        elif {"geometry", "properties"} <= members.keys():
            yield name, [Raw(bytes(value))], members
        elif columns := _socrata_columns(members):
            yield name, _LIST.decode(members["data"]), {"fields": columns}
        else:
            for key, member in members.items():
                if key not in ("fields", "links"):
                    yield from _record_lists(member, key, members, depth - 1)


def _socrata_columns(members: dict[str, Raw]) -> Raw | None:
    """Socrata's rows.json describes its columns apart, and gives each record as a list."""
    if members.keys() != {"meta", "data"}:
        return None
    try:
        columns = msgspec.json.decode(members["meta"])["view"]["columns"]
        # Its own columns, such as `:id`, would clash with the publisher's by their names.
        names = [one["fieldName" if one["id"] == -1 else "name"] for one in columns]
    except (KeyError, TypeError):
        return None
    return Raw(msgspec.json.encode(names))


def _opens(value: bytes | Raw, bracket: str) -> bool:
    return memoryview(value)[:1] == bracket.encode()


def _read(con: Connection, items: list[Raw], holder: dict[str, Raw], limits: Limits) -> RawReading:
    with _json_errors():
        about: dict[str, Any] = {
            key: msgspec.json.decode(holder[key])
            for key in ("name", "crs", "fields", "spatialReference", "layerDefinition")
            if key in holder
        }
        first = _OBJECT.decode(items[0]) if items and _opens(items[0], "{") else {}
        if "features" in holder and ("attributes" in first or "spatialReference" in about):
            layer = esri_json.describe(about)
            table, types = _store(con, map(layer.record, items), limits, layer.field_names)
            types = esri_json.declared_types(about, types)
            return RawReading(
                table, "ArcGIS JSON", "feature", _GEOMETRY, layer.crs, declared_types=types
            )
        if "features" in holder or {"geometry", "properties"} <= first.keys():
            return _read_geojson(con, items, about, limits)
        table, types = _store(con, _plain_records(items, about.get("fields"), limits), limits)
        is_socrata = ":sid" in table.fields
        generated = [label for label in table.fields if is_socrata and label.startswith(":")]
        return RawReading(table, "JSON", "record", generated=generated, declared_types=types)


def _read_geojson(
    con: Connection, items: list[Raw], about: dict[str, Any], limits: Limits
) -> RawReading:
    has_generated_ids = False
    layer = esri_json.describe(about) if "layerDefinition" in about else None

    def records() -> Iterator[_Record]:
        nonlocal has_generated_ids
        for feature in map(_FEATURE.decode, items):
            fields = feature.properties if isinstance(feature.properties, dict) else {}
            if layer:
                layer.spell_out(fields)
            if feature.id is not None and "id" not in fields:
                fields["id"] = feature.id
                has_generated_ids |= bool(_EXPORTERS_ID.fullmatch(str(feature.id)))
            yield fields, None if feature.geometry == _NULL else str(feature.geometry, "utf-8")

    table, types = _store(con, records(), limits)
    code = re.search(r"EPSG\D+(?:[\d.]+[:/])?(\d{4,6})", str(about.get("crs")), re.IGNORECASE)
    return RawReading(
        table,
        "GeoJSON",
        "feature",
        _GEOMETRY,
        crs=f"EPSG:{code[1]}" if code else None,
        title=about["name"] if isinstance(about.get("name"), str) else None,
        generated=["id"] if has_generated_ids else [],
        declared_types=types,
    )


def _plain_records(items: list[Raw], declared: Any, limits: Limits) -> Iterator[_Record]:
    for number, item in enumerate(map(_ANY.decode, items), 1):
        if isinstance(item, list) and isinstance(declared, list) and len(item) == len(declared):
            # CKAN's datastore dump names its fields once, and gives each record as a list.
            names = [field.get("id") if isinstance(field, dict) else field for field in declared]
            item = dict(zip(map(str, names), item, strict=True))
        if not isinstance(item, dict):
            raise SiipipeError(f"record {number} is not a JSON object. Tell its publisher.")
        yield dict(_flattened(_unwrapped(item), "", limits.max_nesting)), None


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    if "recordid" not in item and item.get("type") not in ("node", "way", "relation"):
        return item
    for envelope in _ENVELOPES:
        if isinstance(inner := item.get(envelope), dict):
            item |= {key: inner.pop(key) for key in list(inner) if key not in item}
    return item


def _flattened(item: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    """An inner object's members become fields such as `location.latitude`; a geometry stays."""
    if not depth:
        raise _too_deep()
    for key, value in item.items():
        if isinstance(value, dict) and not {"type", "coordinates"} <= value.keys():
            yield from _flattened(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, value


def _store(
    con: Connection, records: Iterable[_Record], limits: Limits, known: Iterable[str] = ()
) -> tuple[Table, dict[str, str]]:
    """A column for every key that any record has; and those of numbers and of booleans."""
    keys = dict.fromkeys(known)
    rows, kinds = [], set()
    for ordinal, (fields, geometry) in enumerate(records, 1):
        if not fields.keys() <= keys.keys():
            keys |= dict.fromkeys(fields)
            check_width(len(keys), limits)
        values = list(map(fields.get, keys))
        kinds.add(tuple(map(type, values)))
        rows.append(
            (ordinal, None, geometry, *[clean(v) if type(v) is str else _text(v) for v in values])
        )
    labels = usable_labels(list(keys), limits)
    types = types_of_values(labels, zip_longest(*kinds, fillvalue=type(None)))
    # A string declares nothing, since JSON has no other way to write a date.
    return raw_table(con, labels, rows), {
        label: kind for label, kind in types.items() if kind != "text"
    }


def _text(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
