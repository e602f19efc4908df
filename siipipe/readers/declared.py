"""The types that a source declares for its fields, and the one way to write each."""

from collections.abc import Iterable
from datetime import date, datetime, time

import msgspec

from siipipe.table import Table

# By the Python types of a column's values. JSON's decimals stay as written, in `Raw`.
_TYPES: list[tuple[set[type], str]] = [
    ({str}, "text"),
    ({bool}, "boolean"),
    ({int}, "integer"),
    ({int, msgspec.Raw}, "decimal"),
    ({int, float}, "number"),  # a sheet does not tell 4 from 4.0
    ({date}, "date"),
    ({date, datetime}, "dateTime"),
    ({time}, "time"),
]


def types_of_values(labels: Iterable[str], columns: Iterable[Iterable[type]]) -> dict[str, str]:
    """A column that is empty, or that mixes types, declares none."""
    found = {}
    for label, column in zip(labels, columns, strict=False):
        if kinds := set(column) - {type(None)}:
            found[label] = next((name for allowed, name in _TYPES if kinds <= allowed), "")
    return {label: name for label, name in found.items() if name}


def settled_types(table: Table, declared: dict[str, str]) -> dict[str, str]:
    """Those of the table's fields. A sheet's numbers are integers if none has a fraction."""
    types = {label: declared[label] for label in table.fields if label in declared}
    if numbers := [label for label, name in types.items() if name == "number"]:
        checks = ", ".join(f"bool_or(contains({table.fields[label]}, '.'))" for label in numbers)
        found = table.con.execute(f"SELECT {checks} FROM {table}").fetchall()[0]
        for label, has_fraction in zip(numbers, found, strict=True):
            types[label] = "decimal" if has_fraction else "integer"
    return types


def canonical_sql(column: str, kind: str | None) -> str:
    """A decimal has no exponent, and midnight has its time like any other."""
    if kind == "decimal":
        plain = f"rtrim(rtrim(try_cast({column} AS DECIMAL(38, 20))::VARCHAR, '0'), '.')"
        has_exponent = f"contains({column}, 'e') OR contains({column}, 'E')"
        return f"if({has_exponent}, coalesce(nullif({plain}, '0'), {column}), {column})"
    if kind == "dateTime":
        return f"if(length({column}) = 10, {column} || 'T00:00:00', {column})"
    return column
