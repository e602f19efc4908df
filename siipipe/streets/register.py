"""A street register as a city publishes it, brought to one shape."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.languages.language import DEFAULT_LANGUAGES
from siipipe.records.labels import with_role
from siipipe.streets.names import split_type, tokens_of
from siipipe.streets.words import StreetWords, fold, street_words

_MAX_TYPES = 1000

Row = Sequence[str | None]


class RegisterRow(NamedTuple):
    """A street or, where the register lists them, one of its house numbers."""

    code: str
    name: str
    town: str | None
    house_number: str | None
    lon: float | None
    lat: float | None


def find_label(labels: Iterable[str], *roles: str) -> str | None:
    """The label that best fits the first of the roles that any fits."""
    return next((label for role in roles for label in with_role(role, labels)), None)


def register_rows(labels: list[str], rows: Iterable[Row]) -> list[RegisterRow]:
    """Each row holds the values of `labels`, then longitude and latitude. Sorted, no repeats."""
    table = list(rows)
    columns = {label: [row[at] for row in table] for at, label in enumerate(labels)}
    columns = {label: values for label, values in columns.items() if any(values)}

    def take(label: str | None) -> list[str | None]:
        return columns.pop(label) if label else [None] * len(table)

    words = street_words(DEFAULT_LANGUAGES)
    types = take(_type_label(columns, words))
    codes, names, towns, town_codes = (
        take(find_label(columns, role))
        for role in ("street_code", "street_name", "city", "town_code")
    )
    numbers, suffixes, colours = (
        take(find_label(columns, f"house_{part}", f"register_{part}"))
        for part in ("number", "letter", "colour")
    )
    if not any(codes) or not any(names):
        raise SiipipeError(
            "a street register needs a column of street codes (such as `code`, `COD_TOP` or"
            " `CODVIA`) and one of names (such as `name`, `EXT_NAME` or `DENOMINAZIONE`), both with"
            f" values. This one has: {', '.join(labels)}."
        )
    register = {
        RegisterRow(
            code,
            _full_name(kind, name),
            town or town_code,
            _house_number(number, suffix, fold(colour or "") in words.lists["red_numbers"]),
            float(lon) if (lon := row[-2]) else None,
            float(lat) if (lat := row[-1]) else None,
        )
        for code, kind, name, town, town_code, number, suffix, colour, row in zip(
            codes, types, names, towns, town_codes, numbers, suffixes, colours, table, strict=True
        )
        if code and name
    }
    return sorted(_with_unique_codes(register), key=repr)


def _house_number(number: str | None, suffix: str | None, is_red: bool) -> str | None:
    """In Florence and Genoa, red 12 is another door than black 12, and may be far from it."""
    whole = f"{number}/{suffix}" if number and suffix else number
    return f"{whole} R" if whole and is_red else whole


def _type_label(columns: dict[str, list[str | None]], words: StreetWords) -> str | None:
    """The column of street types is known by its values: TIPO may hold anything."""
    for label, values in columns.items():
        counts = Counter(filter(None, values))
        typed = (count for value, count in counts.items() if _is_type(value, words))
        if len(counts) <= _MAX_TYPES and sum(typed) > counts.total() / 2:
            return label
    return None


def _is_type(value: str, words: StreetWords) -> bool:
    street_type, rest = split_type(tokens_of(value), words)
    return street_type is not None and all(token.rstrip("'") in words.particles for token in rest)


def _full_name(street_type: str | None, name: str) -> str:
    if street_type and not fold(name).startswith(fold(street_type) + " "):
        name = (
            street_type + ("" if street_type.endswith("'") and " " in street_type else " ") + name
        )
    return " ".join(name.split())


def _with_unique_codes(register: set[RegisterRow]) -> Iterable[RegisterRow]:
    """Towns that each number their streets from 1 would share IRIs, so the town goes in front."""
    streets = {row[:3] for row in register}
    towns_by_code = Counter(code for code, _ in {(code, town) for code, _, town in streets})
    if max(towns_by_code.values(), default=0) < 2:
        return register
    return (row._replace(code=f"{row.town}-{row.code}") if row.town else row for row in register)
