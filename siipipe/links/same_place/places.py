"""Turns records into what is compared: the words of a name and of a street, and their rarity."""

from siipipe.links.same_place.identifiers import codes_sql
from siipipe.links.words import known_words
from siipipe.table import Table, new_table

RAREST = 12  # a word's weight is in bits: one in 4,096 names, or fewer, has this
_FEWEST_NAMES = 500  # fewer say too little about which words are common
_MOST_WORDS = 16
_MOST_LETTERS = 200
_INITIALS = r"(^| )([a-z]) (?:& )?([a-z](?: |$))"  # "M J Autos" is "MJ Autos"
_NAME_WORD = r"[\pL\pM]+|\pN+"
_STREET_WORD = r"\pL{3,}|\d+(?:st|nd|rd|th)"


def describe(records: str) -> str:
    """SQL for a row for each of `records`, which have id, side and a place's columns.

    Each row is made from its own record alone.
    """
    known = known_words()
    # The first number that is no ordinal (5th), unit (#02-14) or postcode (75008).
    number = r"^(\d{1,5})[a-z]?\b|(?:[ ,]|n\.|n°)(\d{1,4})[a-z]?\b"
    # "Saint Marks" is "Saint Mark".
    singular = r"regexp_replace(plain_name, '([a-z]{2}[a-rt-z])s\b', '\1', 'g')"
    return rf"""
        SELECT id, side, key, lon, lat, words, {codes_sql("fields")} AS codes,
            coalesce(array_to_string(words, ''), '') AS letters,
            regexp_replace(regexp_replace(plain_name, '(.)(\(| - | @|, |: ).*', '\1'),
                '^the |[^\pL\pN]', '', 'g') AS main_part,
            {_words("plain_address", known.street_kinds + known.fillers, _STREET_WORD)} AS street,
            try_cast(regexp_extract(regexp_extract(plain_address, '{number}'), '\d+') AS INTEGER)
                AS house
        FROM (
            SELECT *,
                regexp_replace({_plain("name")}, '{_INITIALS}', '\1\2\3', 'g') AS plain_name,
                {_plain("address")} AS plain_address,
                {_words(singular, known.fillers, _NAME_WORD)} AS words
            FROM ({records}))"""


def word_weights(places: Table) -> Table:
    """The weight of each word that is not among the rarest, and of each name, as `=name`.

    A pair's own two uses do not count, so that words are rare in small files too. Weights are
    whole numbers, so that a few new records change few of them.
    """
    share = f"(count(*) - 2) / {max(places.count(), _FEWEST_NAMES)}"
    return new_table(
        places.con,
        f"""SELECT word, round(-log2({share} + pow(2, -{RAREST})))::INTEGER AS weight
        FROM (
            SELECT unnest(words) AS word FROM {places}
            UNION ALL SELECT '=' || main_part FROM {places})
        GROUP BY word HAVING count(*) > 2 AND weight < {RAREST}""",
    )


def _plain(column: str) -> str:
    text = f"lower(strip_accents(left(coalesce({column}, ''), {_MOST_LETTERS})))"
    return f"replace(regexp_replace({text}, '[''’`´.]', '', 'g'), 'ß', 'ss')"


def _words(text: str, left_out: list[str], pattern: str) -> str:
    found = f"regexp_extract_all({text}, '{pattern}')[:{_MOST_WORDS}]"
    return f"list_filter({found}, lambda word: word NOT IN {tuple(left_out)})"
