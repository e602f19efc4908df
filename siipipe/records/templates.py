"""Templates such as `{VIA} {NCIVICO}`, compiled to SQL."""

import re
from collections.abc import Callable

from siipipe.sql import literal

FIELD = re.compile(r"\{([^{}]+)\}")
# Brackets right around a field go when it goes.
_SLOT = re.compile(r"(\(\{[^{}]+\}\)|\{[^{}]+\})")


def template_fields(template: str | None) -> list[str]:
    return FIELD.findall(template or "")


def template_sql(template: str | None, value_of: Callable[[str], str]) -> str:
    """An empty field drops out with its separator. With every field empty, the result is NULL."""
    opening, *rest = _SLOT.split(template or "")
    if not rest:
        return f"{literal(opening or None)}::VARCHAR"
    values = [_slot_sql(slot, value_of) for slot in rest[::2]]
    separators = ["", *rest[1:-1:2]]
    values[-1] = f"({values[-1]} || {literal(rest[-1])})" if rest[-1] else values[-1]
    if len(values) == 1:
        return f"({literal(opening)} || {values[0]})" if opening else values[0]
    parts = [values[0]] + [
        f"CASE WHEN coalesce({', '.join(values[:index])}) IS NULL THEN ''"
        f" ELSE {_separator_sql(index, separators, values)} END || {values[index]}"
        for index in range(1, len(values))
    ]
    return f"({literal(opening)} || nullif(concat({', '.join(parts)}), ''))"


def _slot_sql(slot: str, value_of: Callable[[str], str]) -> str:
    value = value_of(template_fields(slot)[0])
    return f"('(' || {value} || ')')" if slot.startswith("(") else value


def _separator_sql(index: int, separators: list[str], values: list[str]) -> str:
    # In `{A} {B}{C}` with B empty, C must not run into A.
    if not separators[index] and " " in separators[index - 1]:
        dropped = literal(separators[index - 1])
        return f"CASE WHEN {values[index - 1]} IS NULL THEN {dropped} ELSE '' END"
    return literal(separators[index])
