"""Recovers the fields of a table that was converted from KML, or has HTML descriptions."""

import re

from siipipe import sql
from siipipe.fetch.contract import Limits
from siipipe.readers.raw import check_width, usable_labels
from siipipe.table import Fields, Table, new_table, table_of_rows

_DESCRIPTION = re.compile(r"descri(ption?|zione?)?|popup_?(info|content)?", re.IGNORECASE)
_TAG = r"</[a-zA-Z]\w*>|<(?i:br) ?/?>"
# What GDAL adds to each placemark. A Shapefile cuts the names to ten letters.
_DRAWING = re.compile(r"altitudemo(de)?|tessellate|extrude|visibility|draworder|icon")
_OFTEN_EMPTY = {"timestamp", "begin", "end", "snippet"}


def without_kml_leftovers(table: Table) -> Table:
    fields = table.fields
    if not {"tessellate", "extrude"} <= {label.lower() for label in fields}:
        return table
    kept = {}
    for label, column in fields.items():
        folded = label.lower()
        if _DRAWING.fullmatch(folded) or (folded in _OFTEN_EMPTY and is_empty(table, column)):
            continue
        renamed = {"Name": "name", "Description": "description", "descriptio": "description"}
        new_label = renamed.get(label, label)
        kept[label if new_label in fields else new_label] = column
    return table.with_fields(kept)


def with_description_fields(table: Table, limits: Limits) -> Table:
    """Add the fields inside an HTML description, which keeps only its unlabelled text."""
    fields = table.fields
    column = next((fields[label] for label in fields if _DESCRIPTION.fullmatch(label)), None)
    if column is None:
        return table
    pages = table.con.execute(
        f"SELECT ordinal, {column} FROM {table} WHERE regexp_matches({column}, '{_TAG}')"
    ).fetchall()
    if not pages:
        return table
    table, inner = _split_into_columns(table, pages, column, limits)
    new = {
        label: added
        for label, added in inner.items()
        if label not in fields or _differs_after_merge(table, fields[label], added)
    }
    labels = usable_labels([*fields, *new], limits)
    merged = dict(zip(labels, [*fields.values(), *new.values()], strict=True))
    if is_empty(table, column):
        merged = {label: kept for label, kept in merged.items() if kept != column}
    return table.with_fields(merged)


def is_empty(table: Table, column: str) -> bool:
    return not sql.scalar(table.con, f"SELECT EXISTS (FROM {table} WHERE {column} <> '')")


def _differs_after_merge(table: Table, own: str, added: str) -> bool:
    """Exporters often repeat a field in the description. Only other values stay in `added`."""
    merged = f"coalesce(nullif({own}, ''), {added})"
    table.con.execute(f"UPDATE {table} SET {own} = {merged}, {added} = nullif({added}, {merged})")
    return not is_empty(table, added)


def _split_into_columns(
    table: Table, pages: list[tuple[int, str]], column: str, limits: Limits
) -> tuple[Table, Fields]:
    from siipipe.readers.html.description import split_description

    inner: dict[str, str] = {}
    rows = []
    for ordinal, page in pages:
        values, text = split_description(page)
        for label in values:
            if label not in inner:
                inner[label] = f"d{len(inner)}"
        check_width(len(inner), limits)
        rows.append((ordinal, text or "", *map(values.get, inner)))
    columns = {"ordinal": "BIGINT", "text": "VARCHAR"} | dict.fromkeys(inner.values(), "VARCHAR")
    described = table_of_rows(table.con, columns, rows)
    query = f"""SELECT * EXCLUDE (text) REPLACE (coalesce(text, {column}) AS {column})
        FROM {table} LEFT JOIN {described} USING (ordinal) ORDER BY ordinal"""
    joined = new_table(table.con, query)
    described.drop()
    return joined, inner
