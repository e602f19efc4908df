"""Find the fields that an exporter makes up, and which say nothing about a record."""

import re

from msgspec.structs import replace

from siipipe import sql
from siipipe.readers.contract import Reading, numbered_fields
from siipipe.table import Table

GENERATED_NAME = "generated_name"

_ALWAYS_GENERATED = re.compile(
    r"gml[_:]id|_socrataid|:(?:id|version|created_at|updated_at)", re.IGNORECASE
)
_ROW_NUMBER = re.compile(
    r"(?:ogc_|ogr_|esri_)?(?:fid|oid|objectid)(?:_\d*)*|cartodb_id|_id", re.IGNORECASE
)
_RANDOM_ID = r"\S+\.fid-[\w-]+"  # GeoServer's, for a layer with no primary key
_ANY_ID = r"\d+|[\pL\w:-]+\..+"
_STOCK_NAME = r"kml_\d+|ID_\d{5,}|(?:Untitled )?Placemark|Segnaposto senza titolo"
# A layer's name, unlike the start of a real one (`Lotto.2`, `SS.67`, `km.12`).
_LAYER = r"[a-z][\pL\w:-]{2,}|[A-Z][A-Z0-9]{3,}|\pL[\pL\w-]*[_:][\pL\w:-]+|(?:[A-Z][a-z]+){2,}"
# Any longer word is a layer's name too, if every record has it.
# Its length is a pattern of its own, since each repeat of \pL is slow to compile.
_LIKELY_ID, _LONG_WORD = r"\pL[\pL\w-]+\.\d+", r"[^.]{6,}\.\d+"


def mark_generated(reading: Reading) -> Reading:
    """List the generated fields; generated names among real ones move to a field of their own."""
    table, labels = reading.table, reading.labels
    numbered = [n for n, label in enumerate(labels) if _is_row_number(table, n, label)]
    generated = [labels[number] for number in numbered]
    for number, label in enumerate(reading.labels):
        if label.casefold() == "name":
            condition = _generated_name_condition(table, number, reading.title, numbered)
            generated = _separate_names(table, labels, number, condition) + generated
    generated = list(dict.fromkeys(reading.generated + generated))
    same = {label for label, now in zip(reading.labels, labels, strict=False) if label == now}
    types = {label: kind for label, kind in reading.declared_types.items() if label in same}
    table = table.with_fields(numbered_fields(labels))
    return replace(reading, table=table, generated=generated, declared_types=types)


def _is_row_number(table: Table, number: int, label: str) -> bool:
    if _ROW_NUMBER.fullmatch(label):
        return _always(table, number, _matches(number, _ANY_ID))
    if label == "id":
        return _always(table, number, _matches(number, _RANDOM_ID))
    return bool(_ALWAYS_GENERATED.fullmatch(label))


def _generated_name_condition(
    table: Table, number: int, title: str | None, numbered: list[int]
) -> str:
    is_likely_id = f"{_matches(number, _LIKELY_ID)} AND {_matches(number, _LONG_WORD)}"
    # ArcGIS names placemarks by their row number when no field is chosen.
    for condition in (*(f"f{number} = f{n}" for n in numbered), is_likely_id):
        if _always(table, number, condition):
            return f"f{number} IS NOT NULL"
    layer = (title or "").rpartition(":")[2]
    layers = f"{_LAYER}|(?i:{layer})" if re.fullmatch(r"[\w-]+", layer) else _LAYER
    return _matches(number, rf"(?:{layers})\.\d+|{_RANDOM_ID}|{_STOCK_NAME}")


def _always(table: Table, number: int, condition: str) -> bool:
    filled, matching = _count(table, number, condition)
    return matching == filled > 0


def _count(table: Table, number: int, condition: str) -> tuple[int, int]:
    filled, matching = table.con.execute(
        f"SELECT count(f{number}), count(*) FILTER ({condition}) FROM {table}"
    ).fetchall()[0]
    return filled, matching


def _matches(number: int, pattern: str) -> str:
    return f"regexp_full_match(f{number}, {sql.literal(pattern)})"


def _separate_names(table: Table, labels: list[str], number: int, condition: str) -> list[str]:
    filled, matching = _count(table, number, condition)
    label = labels[number]
    # The record's own field `name` was kept as `name_2`, beside the generated one.
    real = labels.index(f"{label}_2") if f"{label}_2" in labels else None
    if not matching:
        return []
    if matching == filled and real is None:
        return [label]
    moved = GENERATED_NAME
    while moved in labels:
        moved += "_"
    if matching == filled and real is not None:
        labels[number], labels[real] = moved, label
        return [moved]
    table.con.execute(f"ALTER TABLE {table} ADD COLUMN f{len(labels)} VARCHAR")
    table.con.execute(
        f"UPDATE {table} SET f{len(labels)} = f{number}, "
        f"f{number} = {'NULL' if real is None else f'f{real}'} WHERE {condition}"
    )
    labels.append(moved)
    return [moved]
