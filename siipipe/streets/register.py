"""A street register as a city publishes it, brought to one shape."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from siipipe.errors import SiipipeError


class RegisterRow(NamedTuple):
    """A street or, where the register lists them, one of its house numbers."""

    code: str
    name: str
    town: str | None
    house_number: str | None
    lon: float | None
    lat: float | None


def register_rows(labels: list[str], rows: Iterable[Sequence[str | None]]) -> list[RegisterRow]:
    """Each row holds the values of `labels`, then longitude and latitude."""
    code = next((i for i, label in enumerate(labels) if re.search("(?i)cod", label)), None)
    name = next((i for i, label in enumerate(labels) if re.search("(?i)name|nom", label)), None)
    if code is None or name is None:
        raise SiipipeError("a street register needs a column of codes and one of names")
    return [
        RegisterRow(str(row[code]), str(row[name]), None, None, None, None)
        for row in rows
        if row[code] and row[name]
    ]
