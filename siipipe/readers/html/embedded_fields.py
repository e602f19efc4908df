"""Recovers the fields of a table that was converted from KML, or has HTML descriptions."""

import re

from siipipe import sql
from siipipe.fetch.contract import Limits
from siipipe.readers.raw import RAW_TABLE, Fields, check_width, usable_labels
from siipipe.sql import Connection

_DESCRIPTION = re.compile(r"descri(ption?|zione?)?|popup_?(info|content)?", re.IGNORECASE)
_TAG = r"</[a-zA-Z]\w*>|<(?i:br) ?/?>"
# What GDAL adds to each placemark. A Shapefile cuts the names to ten letters.
_DRAWING = {
    "altitudemode",
    "altitudemo",
    "tessellate",
    "extrude",
    "visibility",
    "draworder",
    "icon",
}
_OFTEN_EMPTY = {"timestamp", "begin", "end", "snippet"}


def without_kml_leftovers(con: Connection, fields: Fields) -> Fields:
    if not {"tessellate", "extrude"} <= {label.lower() for label in fields}:
        return fields
    kept = {}
    for label, column in fields.items():
        folded = label.lower()
        if folded in _DRAWING or (folded in _OFTEN_EMPTY and is_empty(con, column)):
            continue
        renamed = {"Name": "name", "Description": "description", "descriptio": "description"}
        new_label = renamed.get(label, label)
        kept[label if new_label in fields else new_label] = column
    return kept


def with_description_fields(con: Connection, fields: Fields, limits: Limits) -> Fields:
    """Add the fields inside an HTML description, which keeps only its unlabelled text."""
    column = next((fields[label] for label in fields if _DESCRIPTION.fullmatch(label)), None)
    if column is None:
        return fields
    pages = con.execute(
        f"SELECT ordinal, {column} FROM {RAW_TABLE} WHERE regexp_matches({column}, '{_TAG}')"
    ).fetchall()
    if not pages:
        return fields
    inner = _split_into_columns(con, pages, column, limits)
    new = {
        label: added
        for label, added in inner.items()
        if label not in fields or _differs_after_merge(con, fields[label], added)
    }
    labels = usable_labels([*fields, *new], limits)
    merged = dict(zip(labels, [*fields.values(), *new.values()], strict=True))
    if is_empty(con, column):
        return {label: kept for label, kept in merged.items() if kept != column}
    return merged


def is_empty(con: Connection, column: str) -> bool:
    return not sql.scalar(con, f"SELECT EXISTS (FROM {RAW_TABLE} WHERE {column} <> '')")


def _differs_after_merge(con: Connection, own: str, added: str) -> bool:
    """Exporters often repeat a field in the description. Only other values stay in `added`."""
    merged = f"coalesce(nullif({own}, ''), {added})"
    con.execute(f"UPDATE {RAW_TABLE} SET {own} = {merged}, {added} = nullif({added}, {merged})")
    return not is_empty(con, added)


def _split_into_columns(
    con: Connection, pages: list[tuple[int, str]], column: str, limits: Limits
) -> Fields:
    from siipipe.readers.html.description import split_description

    inner: Fields = {}
    rows = []
    for ordinal, page in pages:
        values, text = split_description(page)
        for label in values:
            if label not in inner:
                inner[label] = f"d{len(inner)}"
        check_width(len(inner), limits)
        rows.append((ordinal, text or "", *map(values.get, inner)))
    columns = {"ordinal": "BIGINT", "text": "VARCHAR"} | dict.fromkeys(inner.values(), "VARCHAR")
    sql.create_table(con, "described", columns, rows)
    con.execute(f"""
        CREATE OR REPLACE TABLE {RAW_TABLE} AS
        SELECT * EXCLUDE (text) REPLACE (coalesce(text, {column}) AS {column})
        FROM {RAW_TABLE} LEFT JOIN described USING (ordinal) ORDER BY ordinal;
        DROP TABLE described""")
    return inner
