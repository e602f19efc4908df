"""Split addresses into street, house number and the rest.

SQL cuts each record's address before its house number. What is left, the lead, is shared by many
records, so Python works on each distinct lead only once.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from siipipe.sql import literal
from siipipe.streets.names import has_type, spelling_key, split_type, tokens_of
from siipipe.streets.words import StreetWords, any_of
from siipipe.table import Table, new_table

MAX_ADDRESS_CHARS = 300

_SUFFIX = r"(?:{number_suffixes}|[A-Z])\b"
# After a space, a letter may be a word: `1 E 3`.
_SPACED_SUFFIX = r"(?:{number_suffixes}\b|R\b|[A-Z](?: R\b|$| ?[,()]| -))"
_HOUSE_NUMBER = rf"^\d{{1,4}}(?:\b|{_SUFFIX})(?: ?/ ?(?:\d+|{_SUFFIX})| {_SPACED_SUFFIX})*"
_LAST_WORDS = r"[,(-] *([A-Z][A-ZÀ-Ù'’. ]{3,})\)?$"
_NAME_END = (
    r"[,;:(\[^?]|\s-|-\s|-$|(?:\b{before_directions}[ '’]+)?\b{directions}\b"
    r"|\b(?:{number_markers}|N[°º])\W*$"
)


class Lead(NamedTuple):
    street: str
    owns_number: bool  # not so in `VIA ROMA ANGOLO VIA VERDI 3`
    no_number: str | None  # SNC, where the address says so


def split_addresses(addresses: Table, words: StreetWords) -> Table:
    """A town written in the address counts as its town. `ending` is any words after the number."""
    # A number that opens the address, or follows its type, is not where the street ends.
    opening = rf"(?:{any_of(set(words.types.values()))} +)?\d+[°º]?[ ,]+"
    lead = words.pattern("lead", rf"^(?:{opening}(?:{{months}} {{year}}|[A-Z]{{3}}))?")
    lead += rf"(?:[^\d,(]*{words.pattern('number_in_name')})*\D*"
    number, town = words.pattern("house_number", _HOUSE_NUMBER), words.pattern("town")
    query = f"""
        SELECT ordinal, lead, lon, lat,
            nullif(rtrim(regexp_extract(tail, {literal(number)}), ' ,()-'), '') AS number,
            coalesce(nullif(trim(town), ''), CASE WHEN length(tail) > 8 OR suffix(lead, ')')
                THEN regexp_extract(text, {literal(town)}) END, '') AS town,
            if(length(tail) > 5, regexp_extract(tail, {literal(_LAST_WORDS)}, 1), NULL) AS ending
        FROM (
            SELECT *, regexp_extract(text, {literal(lead)}) AS lead, text[length(lead) + 1:] AS tail
            FROM (
                SELECT ordinal, town, lon, lat, upper(left(address, {MAX_ADDRESS_CHARS})) AS text
                FROM {addresses} WHERE address IS NOT NULL))"""
    return new_table(addresses.con, query)


def adopt_trailing_towns(
    parts: Table, is_home: Callable[[str], bool], words: StreetWords
) -> list[str]:
    """Words after the number are towns if they are mostly the register's: `VIA PO 1 - FIRENZE`.

    If they are not, gives those that may still name another town.
    """
    counts = parts.con.execute(
        f"SELECT ending, count(*) FROM {parts} WHERE town = '' AND ending <> '' GROUP BY 1"
    ).fetchall()
    places = {ending: n for ending, n in counts if is_home(ending) or _is_place(ending, words)}
    if places and sum(n if is_home(ending) else -n for ending, n in places.items()) >= 0:
        is_town = f"town = '' AND ending IN ({', '.join(map(literal, places))})"
        parts.con.execute(f"UPDATE {parts} SET town = ending WHERE {is_town}")
        return []
    return [ending for ending in places if not is_home(ending)]


def _is_place(ending: str, words: StreetWords) -> bool:
    """A bare name, and not directions or a part of a building."""
    parts = spelling_key(ending).split()
    others = words.lists["directions"] | words.lists["number_suffixes"] | words.lists["premises"]
    return len(parts) <= 5 and not has_type(ending, words) and others.isdisjoint(parts)


class LeadParser:
    def __init__(self, words: StreetWords) -> None:
        self._words, lists = words, words.lists
        self._no_number = re.compile(words.pattern("no_number"))
        self._name_end = re.compile(words.pattern("name_end", _NAME_END, self._no_number.pattern))
        self._street_start = re.compile(words.pattern("street_start", r"[,:;(]|\s-\s"))
        fillers = lists["directions"] | lists["number_markers"] | words.particles
        self._before_own_number = fillers - lists["other_numbers"]

    def parse(self, lead: str) -> Lead:
        text = self._from_street_type(" ".join(lead.split()))
        ends = (found.start() for found in self._name_end.finditer(text))
        end = next((end for end in ends if self._has_name(text[:end])), len(text))
        if end == len(text):
            return Lead(text.strip(" ,"), True, None)
        street, rest = text[:end].strip(" ,/"), text[end:]
        if self._no_number.search(rest):
            return Lead(street, False, "SNC")
        parts = spelling_key(rest).split()
        return Lead(street, not parts or parts[-1] in self._before_own_number, None)

    def _from_street_type(self, text: str) -> str:
        """Drop what comes before the street: `OSPEDALE, VIA ROMA`."""
        street_type = split_type(tokens_of(text), self._words)[0]
        if street_type and street_type not in self._words.lists["district_types"]:
            return text
        later = (text[start.end() :].strip() for start in self._street_start.finditer(text))
        return next((part for part in later if has_type(part, self._words)), text)

    def _has_name(self, text: str) -> bool:
        """Whether a street's name can end here: not in `VIA DELL'` before `ANGOLO`."""
        tokens = split_type(tokens_of(text), self._words)[1]
        return any(token.rstrip("'") not in self._words.particles for token in tokens)
