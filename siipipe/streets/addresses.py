"""Split addresses into street, house number and the rest.

SQL cuts each record's address before its house number. What is left, the lead, is shared by many
records, so Python works on each distinct lead only once.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from siipipe.sql import Connection, literal
from siipipe.streets.language import PARTICLES, TYPES, listed
from siipipe.streets.names import has_type, split_type, tokens_of
from siipipe.table import Table

MAX_ADDRESS_CHARS = 300


def _any_of(name: str) -> str:
    return "(?:" + "|".join(listed(name)) + ")"


_MONTH = _any_of("months")
_YEAR = r"(?:1[5-9]|20)\d\d\b"
_NUMBER_IN_NAME = "|".join(
    [
        rf"\d\d?[°º^ ]*{_MONTH}\b(?: {_YEAR})?",
        rf"\b{_MONTH} {_YEAR}",
        rf"{_YEAR} ?[-/] ?{_YEAR}",
        r"\bDEL ['’]?\d+",
        r"^[A-Z.]+ (?:DEI|DEGLI|DELLE) \d+",
        rf"\b(?:{_any_of('numbered_roads')}|S\.[SPR])[. ]*(?:N[. °]*)?\d+",
        r"[A-Z] \d\d?[°º]",
    ]
)
# A number that opens the address, or follows its type, is not where the street ends either.
_LEAD = (
    rf"^(?:(?:(?:{'|'.join(sorted(set(TYPES.values())))}) +)?\d+[°º]?[ ,]+"
    rf"(?:{_MONTH} {_YEAR}|[A-Z]{{3}}))?"
    rf"(?:[^\d,(]*(?:{_NUMBER_IN_NAME}))*\D*"
)
_SUFFIX = rf"(?:{_any_of('number_suffixes')}|[A-Z])\b"
# After a space, a letter may be a word: `1 E 3`.
_SPACED_SUFFIX = rf"(?:{_any_of('number_suffixes')}\b|R\b|[A-Z](?: R\b|$| ?[,()]| -))"
_HOUSE_NUMBER = rf"^\d{{1,4}}(?:\b|{_SUFFIX})(?: ?/ ?(?:\d+|{_SUFFIX})| {_SPACED_SUFFIX})*"
_TOWN = r"\b\d{5}[ ,-]+[A-Z][A-ZÀ-Ù'’. ]{2,}|[,-] *[A-Z][A-ZÀ-Ù'’. ]+\([A-Z]{2}\)"
_ENDING = r"[,(-] *([A-Z][A-ZÀ-Ù'’. ]{3,})\)?$"

_NO_NUMBER = re.compile(rf"\b{_any_of('no_number')}\b|\bS\.N\b")
_REST = re.compile(
    rf"[,;:(\[^?]|\s-|-\s|-$|{_NO_NUMBER.pattern}"
    rf"|(?:\b{_any_of('before_directions')}[ '’]+)?\b{_any_of('directions')}\b"
    rf"|\b(?:{_any_of('number_markers')}|N[°º])\W*$|\b(?:DAL|AL)(?: CIV\w*)?\W*$"
    r"|(?:\sE\s|[\s/-])(?=(?:VIA|VIALE|PIAZZA)\s)"
)
_OWN_NUMBER_FILLERS = frozenset([*listed("directions"), *listed("number_markers"), *PARTICLES])
_NOT_IN_TOWNS = frozenset([*listed("directions"), *listed("number_suffixes"), *listed("premises")])
_PART = re.compile(r"[,:;(]|\s-\s|\b(?=(?:VIA|VIALE|PIAZZA|CORSO)\s)")


class Lead(NamedTuple):
    street: str
    owns_number: bool  # not so in `VIA ROMA ANGOLO VIA VERDI 3`
    no_number: str | None  # SNC, where the address says so


def split_addresses(addresses: Table) -> None:
    """Make `address_parts` from `addresses`. A town written in the address counts as its town."""
    addresses.con.execute(rf"""
        CREATE OR REPLACE TABLE address_parts AS
        SELECT ordinal, lead, lon, lat,
            nullif(rtrim(regexp_extract(tail, {literal(_HOUSE_NUMBER)}), ' ,()-'), '') AS number,
            coalesce(nullif(trim(town), ''), CASE WHEN length(tail) > 8 OR suffix(lead, ')')
                THEN regexp_extract(text, {literal(_TOWN)}) END, '') AS town,
            CASE WHEN length(tail) > 5 THEN regexp_extract(tail, {literal(_ENDING)}, 1) END
                AS ending
        FROM (
            SELECT *, text[length(lead) + 1:] AS tail
            FROM (
                SELECT *, regexp_extract(text, {literal(_LEAD)}) AS lead
                FROM (
                    SELECT ordinal, town, lon, lat,
                        upper(left(address, {MAX_ADDRESS_CHARS})) AS text
                    FROM {addresses} WHERE address IS NOT NULL)))""")


def adopt_trailing_towns(con: Connection, is_home: Callable[[str], bool]) -> list[str]:
    """Words after the number are towns if they are mostly the register's: `VIA PO 1 - FIRENZE`.

    If they are not, gives those that may still name another town.
    """
    counts = con.execute(
        "SELECT ending, count(*) FROM address_parts WHERE town = '' AND ending <> '' GROUP BY 1"
    ).fetchall()
    places = [(ending, count) for ending, count in counts if is_home(ending) or _is_place(ending)]
    if places and sum(count if is_home(ending) else -count for ending, count in places) >= 0:
        towns = ", ".join(literal(ending) for ending, _ in places)
        con.execute(
            f"UPDATE address_parts SET town = ending WHERE town = '' AND ending IN ({towns})"
        )
        return []
    return [ending for ending, _ in places if not is_home(ending)]


def _is_place(ending: str) -> bool:
    """A bare name, and not directions or a part of a building."""
    words = [token.rstrip(".'") for token in tokens_of(ending)]
    return len(words) <= 5 and not has_type(ending) and _NOT_IN_TOWNS.isdisjoint(words)


def parse_lead(lead: str) -> Lead:
    text = _from_street_type(" ".join(lead.split()))
    end = next(
        (rest.start() for rest in _REST.finditer(text) if _has_name(text[: rest.start()])),
        len(text),
    )
    if end == len(text):
        return Lead(text.strip(" ,"), True, None)
    street, rest = text[:end].strip(" ,/"), text[end:]
    if _NO_NUMBER.search(rest):
        return Lead(street, False, "SNC")
    words = [token.rstrip(".'") for token in tokens_of(rest)]
    owns_number = not words or words[-1] in _OWN_NUMBER_FILLERS - {"KM", "INT", "INTERNO"}
    return Lead(street, owns_number, None)


def _from_street_type(text: str) -> str:
    """Drop what comes before the street: `OSPEDALE, VIA ROMA`."""
    if split_type(tokens_of(text))[0] not in (None, "LOCALITA", "FRAZIONE"):
        return text
    later = (text[part.end() :].strip() for part in _PART.finditer(text))
    return next((part for part in later if has_type(part)), text)


def _has_name(text: str) -> bool:
    """Whether a street's name can end here: not in `VIA DELL'` before `ANGOLO`."""
    tokens = split_type(tokens_of(text))[1]
    return any(token.rstrip("'") not in PARTICLES for token in tokens)
