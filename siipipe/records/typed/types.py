"""The types that [publish] gives to fields, and the SQL that reads each."""

import re
from collections.abc import Callable

import msgspec

from siipipe.prefixes import PREFIXES
from siipipe.records.typed import addresses, dates, numbers
from siipipe.records.typed.spelling import Spelling

NUMBERS = ("integer", "decimal", "year")


class Reader(msgspec.Struct, frozen=True):
    """How one field's texts become values."""

    type: str
    format: str | None = None
    spelling: Spelling = Spelling()

    def sql(self, text: str) -> str:
        """The value in XSD's canonical spelling, or an IRI. NULL if the text does not fit."""
        return _READERS[self.type](text, self)

    @property
    def datatype(self) -> str | None:
        """None for plain literals and IRIs."""
        name = {"year": "gYear"}.get(self.type, self.type)
        return None if self.type == "text" or self.is_iri else PREFIXES["xsd"] + name

    @property
    def is_iri(self) -> bool:
        return self.type in ("url", "email", "iri")

    @property
    def decimal_mark(self) -> str:
        return numbers.FORMATS[self.format] if self.format else self.spelling.decimal_mark

    @property
    def date_format(self) -> str | None:
        return self.format or self.spelling.date_format


def _boolean(text: str, reader: Reader) -> str:
    def among(meaning: str, digit: int) -> str:
        words = [*map(re.escape, reader.spelling.words(meaning)), f"{digit}([.,]0+)?"]
        return numbers.matches(f"nfc_normalize(lower({text}))", "|".join(words))

    return f"CASE WHEN {among('yes', 1)} THEN 'true' WHEN {among('no', 0)} THEN 'false' END"


_READERS: dict[str, Callable[[str, Reader], str]] = {
    "text": lambda text, _: text,
    "integer": lambda text, reader: numbers.integer(text, reader.decimal_mark),
    "decimal": lambda text, reader: numbers.decimal(text, reader.decimal_mark),
    "boolean": _boolean,
    "date": lambda text, reader: dates.date(text, reader.date_format, reader.spelling.months),
    "dateTime": lambda text, reader: dates.date_time(
        text, reader.date_format, reader.spelling.months
    ),
    "time": lambda text, reader: dates.time(text, reader.format),
    "year": lambda text, reader: numbers.year(text, reader.decimal_mark),
    "url": lambda text, _: addresses.url(text),
    "email": lambda text, _: addresses.email(text),
    "iri": lambda text, _: addresses.iri(text),
}
TYPES = tuple(_READERS)
