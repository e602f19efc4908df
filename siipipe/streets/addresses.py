"""Split addresses into street, house number and the rest.

SQL takes off each address's house number. The text with the street in it, the lead, is shared by
many records, so Python works on each distinct lead only once.
"""

from collections.abc import Callable

from siipipe.errors import SiipipeError
from siipipe.sql import literal
from siipipe.streets.names.parsing import has_type, spelling_key
from siipipe.streets.names.words import NOTHING, StreetWords, any_of
from siipipe.table import Table, new_table

MAX_ADDRESS_CHARS = 300

_SUFFIX = r"(?:{number_suffixes}|[A-Z])\b"
# After a space, a letter may be a word: `1 E 3`.
_SPACED_SUFFIX = r"(?:{number_suffixes}\b|R\b|[A-Z](?: R\b|$| ?[,()]| -))"
_HOUSE_NUMBER = rf"^\d{{1,4}}(?:\b|{_SUFFIX})(?: ?/ ?(?:\d+|{_SUFFIX})| {_SPACED_SUFFIX})*"
_LAST_WORDS = r"[,(-] *([A-Z][A-ZÀ-Ù'’. ]{3,})\)?$"
_AFTER_COMMA = r", *([A-Z][A-ZÀ-Ù'’. -]{3,})$"
_ESCAPE = "&(?:AMP;)?([A-Z])(?:ACUTE|CEDIL|CIRC|GRAVE|TILDE|UML);"  # left by a web page


def split_addresses(addresses: Table, words: StreetWords) -> Table:
    """A town written in the address counts as its town. `ending` is any words after the number."""
    import duckdb

    # A number that opens the address, or follows its type, is not where the street ends.
    opening = rf"(?:{any_of(set(words.types.values()))} +)?\d+[°º]?[ ,]+"
    lead = words.pattern("lead", rf"^(?:{opening}(?:{{months}} {{year}}|[A-Z]{{3}}))?")
    lead += rf"(?:[^\d,(]*{words.pattern('number_in_name')})*\D*"
    number, town = words.pattern("house_number", _HOUSE_NUMBER), words.pattern("town")
    query = f"""
        SELECT ordinal, lead, lon, lat, front,
            nullif(rtrim(regexp_extract(tail, {literal(number)}), ' ,()-'), '') AS number,
            coalesce(nullif(trim(town), ''),
                CASE WHEN length(tail) > 8 OR suffix(lead, ')') OR front IS NOT NULL
                THEN regexp_extract(text, {literal(town)}) END, '') AS town,
            CASE WHEN length(tail) > 5 THEN regexp_extract(tail, {literal(_LAST_WORDS)}, 1)
                WHEN front IS NOT NULL THEN regexp_extract(text, {literal(_AFTER_COMMA)}, 1)
                END AS ending
        FROM (
            SELECT *, regexp_extract(text, {literal(lead)}) AS lead, text[length(lead) + 1:] AS tail
            FROM ({_without_front_number(addresses, words)}))"""
    try:
        return new_table(addresses.con, query)
    except duckdb.InvalidInputException as error:
        raise SiipipeError(f"A language file has a wrong pattern: {error}") from error


def _without_front_number(addresses: Table, words: StreetWords) -> str:
    text = f"upper(left(address, {MAX_ADDRESS_CHARS}))"
    text = rf"if(contains(address, '&'), regexp_replace({text}, '{_ESCAPE}', '\1', 'g'), {text})"
    for pattern, replacement in words.rewrites:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
    rows = f"{addresses} WHERE address IS NOT NULL"
    if (front := words.pattern("front_number")) == f"(?:{NOTHING})":
        return f"SELECT ordinal, town, lon, lat, {text} AS text, NULL::VARCHAR AS front FROM {rows}"
    return f"""
        SELECT ordinal, town, lon, lat,
            nullif(regexp_extract(whole, {literal("^" + front)}), '') AS front,
            ltrim(whole[coalesce(length(front), 0) + 1:], ' ,.') AS text
        FROM (SELECT *, trim({text}) AS whole FROM {rows})"""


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
