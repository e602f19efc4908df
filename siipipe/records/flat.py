"""Records as a plain table, a column for each field: what models read and what CSV files hold."""

import re
from pathlib import Path

from siipipe.records.labels import column_names
from siipipe.records.stored import DERIVED_COLUMNS
from siipipe.sql import Connection, identifier, literal

_OWN_COLUMNS = {
    "FinalKey": "key",
    **{name: name for name in DERIVED_COLUMNS},
    "geometryWkt": "wkt",
    "dataInserimento": "version",
}
REMOVED_COLUMN = "removedAt"
EDITED_FIELDS = "if(edits IS NULL, fields, json_merge_patch(fields, edits)::VARCHAR)"


def field_columns(labels: list[str]) -> dict[str, str]:
    return column_names(labels, [*_OWN_COLUMNS, REMOVED_COLUMN])


def flat_sql(records: str, labels: list[str], extra: dict[str, str] | None = None) -> str:
    """`records` is a table or subquery of the stored shape; `extra` adds columns made from it."""
    fields = {
        name: f"replace(texts[{number}], chr(10), ' ')"
        for number, name in enumerate(field_columns(labels).values(), 1)
    }
    return _select(_OWN_COLUMNS | (extra or {}) | fields, EDITED_FIELDS, labels, records)


def published_sql(records: str, labels: list[str]) -> str:
    """The fields as the source gave them, between the key and the position."""
    names = column_names(labels).values()
    fields = {name: f"texts[{number}]" for number, name in enumerate(names, 1)}
    taken = {name.casefold() for name in names}

    def own(*columns: str) -> dict[str, str]:
        return {f"siipipe_{name}" if name in taken else name: name for name in columns}

    return _select(own("key") | fields | own("lon", "lat", "wkt"), "fields", labels, records)


def field_sql(json: str, labels: str | list[str]) -> str:
    """One label's value in a JSON object of fields, or a list of several labels' values."""

    def pointer(label: str) -> str:
        return literal("/" + label.replace("~", "~0").replace("/", "~1"))

    paths = pointer(labels) if isinstance(labels, str) else f"[{', '.join(map(pointer, labels))}]"
    return f"json_extract_string({json}, {paths})"


def _select(columns: dict[str, str], json: str, labels: list[str], records: str) -> str:
    """The columns may read `texts`, the list of the labels' values in `json`."""
    texts = f", {field_sql(json, labels)} AS texts" if labels else ""
    selected = ", ".join(f"{value} AS {identifier(name)}" for name, value in columns.items())
    return f"SELECT {selected} FROM (SELECT *{texts} FROM {records})"


def write_csv(con: Connection, query: str, out: Path, *, in_order: bool = True) -> None:
    """A cell that a spreadsheet would take for a formula gets a leading apostrophe."""
    names = [column[0] for column in con.sql(query).description]
    cells = ", ".join(
        f"{_inert_sql(identifier(name))} AS {identifier(_inert_label(name))}" for name in names
    )
    options = f"FORMAT csv, HEADER, PRESERVE_ORDER {in_order}"
    con.execute(f"COPY (SELECT {cells} FROM ({query})) TO {literal(out)} ({options})")


# A negative number is no formula.
_FORMULA = re.compile(r"[=+@\t\r]|-[0-9.,]*[^0-9.,]")


def _inert_label(label: str) -> str:
    return "'" + label if _FORMULA.match(label) else label


def _inert_sql(cell: str) -> str:
    # The ranges spare letters and digits the pattern. DuckDB takes far longer to plan an IN list.
    is_suspect = f"{cell} < '0' OR ({cell} >= '=' AND {cell} < 'A')"
    inert = rf"regexp_replace({cell}, '^({_FORMULA.pattern})', '''\1')"
    return f"CASE WHEN {is_suspect} THEN {inert} ELSE {cell} END"
