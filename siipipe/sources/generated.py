"""Find the fields that an exporter makes up, and which say nothing about a record."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from siipipe import sql
from siipipe.sources.contract import SOURCE_TABLE, Reading

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

GENERATED_NAME = "generated_name"

_ALWAYS_GENERATED = re.compile(r"gml[_:]id|_socrataid", re.IGNORECASE)
_ROW_NUMBER = re.compile(
    r"(?:ogc_|ogr_|esri_)?(?:fid|oid|objectid)(?:_\d*)*|cartodb_id|_id", re.IGNORECASE
)
_RANDOM_ID = r"\S+\.fid-[\w-]+"  # GeoServer's, for a layer with no primary key
_ANY_ID = rf"\d+|\S+\.\d+|{_RANDOM_ID}"
# A layer's name, unlike the start of a real one (`Lotto.2`, `SS.67`, `km.12`).
_LAYER = r"[a-z][\w:-]{2,}|[A-Z][A-Z0-9]{3,}|[A-Za-z][\w-]*[_:][\w:-]+|(?:[A-Z][a-z]+){2,}"


def mark_generated(con: DuckDBPyConnection, reading: Reading) -> Reading:
    """List the generated fields; generated names among real ones move to a field of their own."""
    labels, generated = list(reading.labels), list(reading.generated)
    for number, label in enumerate(reading.labels):
        if _ALWAYS_GENERATED.fullmatch(label):
            generated.append(label)
        elif (is_row_number := _ROW_NUMBER.fullmatch(label)) or label == "id":
            filled, matching = _count(con, number, _ANY_ID if is_row_number else _RANDOM_ID)
            generated += [label] if matching == filled > 0 else []
        elif label.casefold() == "name":
            generated += _separate_names(con, labels, number, _name_pattern(reading.title))
    return replace(reading, labels=labels, generated=list(dict.fromkeys(generated)))


def _name_pattern(title: str | None) -> str:
    layer = (title or "").rpartition(":")[2]
    layers = f"{_LAYER}|(?i:{layer})" if re.fullmatch(r"[\w-]+", layer) else _LAYER
    return rf"(?:{layers})\.\d+|{_RANDOM_ID}|kml_\d+|ID_\d{{5,}}"


def _count(con: DuckDBPyConnection, number: int, pattern: str) -> tuple[int, int]:
    filled, matching = con.execute(
        f"SELECT count(f{number}), count(*) FILTER ({_matches(number, pattern)}) "
        f"FROM {SOURCE_TABLE}"
    ).fetchall()[0]
    return filled, matching


def _matches(number: int, pattern: str) -> str:
    return f"regexp_full_match(f{number}, {sql.literal(pattern)})"


def _separate_names(
    con: DuckDBPyConnection, labels: list[str], number: int, pattern: str
) -> list[str]:
    filled, matching = _count(con, number, pattern)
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
    con.execute(f"ALTER TABLE {SOURCE_TABLE} ADD COLUMN f{len(labels)} VARCHAR")
    con.execute(
        f"UPDATE {SOURCE_TABLE} SET f{len(labels)} = f{number}, "
        f"f{number} = {'NULL' if real is None else f'f{real}'} WHERE {_matches(number, pattern)}"
    )
    labels.append(moved)
    return [moved]
