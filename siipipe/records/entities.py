"""Text that was copied from a web page, such as `Caff&egrave;`, is used as the page showed it."""

import re
from collections.abc import Collection
from html import unescape
from html.entities import html5
from itertools import compress

from siipipe.records.labels import find_label
from siipipe.records.sheet import Sheet
from siipipe.table import table_of_rows

# Only with its semicolon: `&copy=2` in an address is not a copyright sign.
_ENTITY = r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w+);"


def decode_entities(sheet: Sheet, identifying: Collection[str]) -> None:
    """The `identifying` fields stay as published, since IRIs are made of them."""
    kept = {find_label(label, sheet.values) for label in identifying}
    values = {label: value for label, value in sheet.values.items() if label not in kept}
    checks = "".join(f", bool_or(contains({value}, '&'))" for value in values.values())
    con = sheet.table.con
    found = con.execute(f"SELECT count(*){checks} FROM {sheet.table}").fetchall()[0]
    for label in compress(values, found[1:]):
        value = values[label]
        texts = con.execute(
            f"SELECT DISTINCT {value} FROM {sheet.table} WHERE regexp_matches({value}, '{_ENTITY}')"
        ).fetchall()
        if texts:
            rows = ((text, re.sub(_ENTITY, _character, text).strip()) for (text,) in texts)
            decoded = table_of_rows(con, {"written": "VARCHAR", "shown": "VARCHAR"}, rows)
            sheet.values[label] = sheet.add_column(
                f"SELECT ordinal, nullif(coalesce(shown, {value}), '') AS value"
                f" FROM {sheet.table} LEFT JOIN {decoded} ON written = {value}"
            )


def _character(entity: re.Match[str]) -> str:
    return unescape(entity[0]) if entity[1][0] == "#" else html5.get(f"{entity[1]};", entity[0])
