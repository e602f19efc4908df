"""The entries of [publish] and [properties], as a process file writes them."""

import re
import unicodedata
from typing import Any

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.prefixes import PREFIXES, expand
from siipipe.records.typed.numbers import FORMATS
from siipipe.records.typed.types import NUMBERS, TYPES

_MOMENTS = ("date", "dateTime", "time")
_DIRECTIVES = r"([^%]|%-?[dmyHIMS]|%[YbBaApfzZj%])*"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of [publish]. With `link`, the field holds that process's key, or its field `by`."""

    type: str = "text"
    format: str | None = None
    property: str | None = None
    link: str | None = None
    by: str | None = None


class TypedTemplate(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of [properties], where a bare template would give text."""

    value: str
    type: str = "text"
    format: str | None = None


def typed_template(name: str, entry: str | TypedTemplate) -> TypedTemplate:
    """A bare template gives text, except that a class is always an IRI."""
    if isinstance(entry, str):
        is_class = name.strip("<>") in ("rdf:type", expand("rdf:type"))
        entry = TypedTemplate(entry, "iri" if is_class else "text")
    if entry.type == "iri" and entry.value.partition(":")[0] in PREFIXES:
        return TypedTemplate(expand(entry.value), "iri")
    return entry


def local_name(label: str) -> str:
    """What follows `#` in a field's own property: its label in lower case, with `_`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", label).lower()).strip("_") or "_"


def spelt_out(publish: Any) -> dict[str, Any]:
    """[publish] with each bare type as a table, and checked as far as it can be without data."""
    if not isinstance(publish, dict):
        raise SiipipeError(
            '`publish` is a table: [publish], then lines such as n_posti = "integer"'
        )
    entries = {}
    for label, entry in publish.items():
        entries[label] = {"type": entry} if isinstance(entry, str) else entry
        check_entry(entries[label], Entry, f"`{label}` under [publish]")
    return entries


def check_entry(entry: Any, shape: type[msgspec.Struct], where: str) -> None:
    if not isinstance(entry, dict) or not all(isinstance(one, str) for one in entry.values()):
        raise SiipipeError(
            f'{where} must be a type, such as "text". The process\'s own keys go above the first'
            ' [table], and a label with a dot goes in "quotes"'
        )
    for key in entry.keys() - set(shape.__struct_fields__):
        hint = did_you_mean(key, shape.__struct_fields__)
        raise SiipipeError(f"{where} has the unknown key `{key}`. {hint}")
    type = entry.get("type", "text")
    if type not in TYPES:
        raise SiipipeError(
            f"{where}: `{type}` is not a type. {did_you_mean(type, TYPES)}"
            " The process's own keys go above the first [table]"
        )
    if "by" in entry and "link" not in entry:
        raise SiipipeError(f'{where}: `by` needs `link = "PROCESS"` beside it')
    if "format" in entry:
        _check_format(type, entry["format"], where)


def _check_format(type: str, format: str, where: str) -> None:
    if type in NUMBERS and format not in FORMATS:
        raise SiipipeError(f'{where}: a number\'s `format` is "1,234.5" or "1.234,5"')
    if type not in (*NUMBERS, *_MOMENTS):
        raise SiipipeError(f"{where}: only numbers, dates and times have a `format`")
    needed = ["[HI]"] if type == "time" else ["[Yy]", "[mbBj]", "[dj]"]
    is_whole = all(re.search(f"%-?{part}", format) for part in needed)
    if type in _MOMENTS and not (is_whole and re.fullmatch(_DIRECTIVES, format)):
        example = "%H.%M" if type == "time" else "%d/%m/%Y"
        raise SiipipeError(
            f'{where}: `{format}` is not the format of a whole {type}, as "{example}" is'
        )
