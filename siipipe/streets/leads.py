"""Find the street in a lead: the text of an address up to, or after, its house number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from siipipe.streets.names.fit import OTHER_ARTICLES, SHORTER, SURE_SCORE
from siipipe.streets.names.index import StreetIndex
from siipipe.streets.names.parsing import name_tokens, spelling_key, split_type
from siipipe.streets.names.words import StreetWords, fold

_NAME_END = (
    r"[,;:(\[^?|]|\s-|-\s|-$|(?:\b{before_directions}[ '’]+)?\b{directions}\b"
    r"|\b(?:{number_markers}|N[°º])\W*$"
)
# A closing type with what may follow it in a name.
_CLOSING = r"(?:\s{%s}|\w{joined_types})\b\.?(?: (?:{compass}|[NS]\. ?[EW])\b\.?(?![/-]))?"
# Letter for letter, so that a place in the plain text is the same place in the written one.
_PLAIN = {code: fold(chr(code))[0] for code in range(0xC0, 0x180)}


class Lead(NamedTuple):
    street: str
    owns_number: bool  # not so in `VIA ROMA ANGOLO VIA VERDI 3`
    no_number: str | None = None  # SNC, where the address says so
    letter: str = ""  # of a house number that stands first: `25 B RUE BLANCHE`


class LeadParser:
    def __init__(
        self, words: StreetWords, index: StreetIndex | None = None, town: str = ""
    ) -> None:
        """With a register's index, a lead that can be read in several ways is read as it fits."""
        self._words, self._index, lists = words, index, words.lists
        own_town = [rf"\s{re.escape(fold(town))}$"] if town else []
        no_number = words.pattern("no_number")
        self._no_number = words.regex(no_number)
        self._name_end = words.regex(words.pattern("name_end", _NAME_END, no_number))
        self._possible_end = words.regex(words.pattern("possible_end", *own_town))
        self._street_start = words.regex(words.pattern("street_start", r"[,:;(|]|\s-\s"))
        self._letter = words.regex(words.pattern("front_letter"))
        self._closing = words.regex(_CLOSING % "closing_types")
        self._common_closing = words.regex(_CLOSING % "common_types")
        fillers = lists["directions"] | lists["number_markers"] | words.particles
        self._before_own_number = fillers - lists["other_numbers"]

    def parse(self, lead: str) -> Lead:
        text = " ".join(lead.split())
        if not (letter := self._letter.match(_plain(text))):
            return self._best_reading(text)
        whole = self._best_reading(text)
        if text.startswith(whole.street) and self._fits(whole, OTHER_ARTICLES.score):
            return whole
        own = re.fullmatch(r"\W*([A-Z])\W*", letter[0])
        return self._best_reading(text[letter.end() :])._replace(letter=f" {own[1]}" if own else "")

    def _best_reading(self, text: str) -> Lead:
        usual = self._cut(self._from_street_type(text))
        whole = Lead(text.strip(" ,"), True)
        # What looks like directions may be part of a name: `VIA CAPPONI, GINO`.
        is_cut = (self._words.number_first or not usual.owns_number) and not usual.no_number
        if is_cut and text.startswith(usual.street) and self._fits(whole, SHORTER.score):
            return whole
        # Where a name may have no type, a later type may belong to directions.
        may_lack_type = self._words.lists["implied_types"] or self._words.closing_types
        if may_lack_type and not text.startswith(usual.street):
            first = self._cut(text)
            usual = first if self._fits(first, OTHER_ARTICLES.score) else usual
        shorter = [self._cut(usual.street, end) for end in self._other_ends(usual.street)]
        if not shorter or self._fits(usual, SURE_SCORE):
            return usual
        found = next((one for one in shorter if self._fits(one, SURE_SCORE)), usual)
        return found._replace(owns_number=found.owns_number and usual.owns_number)

    def _fits(self, reading: Lead, score: int) -> bool:
        found = self._index.candidates(reading.street) if self._index else []
        return bool(found) and found[0].fit.score >= score

    def _cut(self, text: str, end: int | None = None) -> Lead:
        plain = _plain(text)
        if end is None:
            ends = (found.start() for found in self._name_end.finditer(plain))
            end = next((end for end in ends if self._has_name(text[:end])), len(text))
            end = self._after_closing_type(plain[:end]) or end
        if end == len(text):
            return Lead(text.strip(" ,"), True)
        street, rest = text[:end].strip(" ,/"), plain[end:]
        if self._no_number.search(rest):
            return Lead(street, False, min(self._words.lists["no_number_mark"], default=None))
        parts = spelling_key(rest).split()
        return Lead(street, not parts or parts[-1] in self._before_own_number)

    def _after_closing_type(self, plain: str) -> int | None:
        """The name ends with its last type: `MARKET ST KIOSK`."""
        if not self._words.closing_types or self._opens_with_type(plain):
            return None
        ends = [found.end() for found in self._closing.finditer(plain)]
        is_continued = ends and spelling_key(plain[ends[-1] :]).partition(" ")[0]
        return ends[-1] if ends and is_continued not in self._words.lists["name_endings"] else None

    def _opens_with_type(self, text: str) -> bool:
        return spelling_key(text).partition(" ")[0] in self._words.types

    def _other_ends(self, street: str) -> Iterator[int]:
        """Where a remark may start, the latest first."""
        plain = _plain(street)
        ends = [found.start() for found in self._possible_end.finditer(plain)]
        if self._words.closing_types:  # `MARKET ST FOOD COURT`, but not `MARKET ST RAMP`
            ends += [
                found.end()
                for found in self._common_closing.finditer(plain)
                if len(rest := spelling_key(plain[found.end() :]).split()) > 1
                and self._words.lists["name_endings"].isdisjoint(rest)
            ]
        return (end for end in sorted(ends, reverse=True) if self._has_name(street[:end]))

    def _from_street_type(self, text: str) -> str:
        """Drop what comes before the street: `OSPEDALE, VIA ROMA`."""
        street_type = self._type_of(text)
        if street_type and street_type not in self._words.lists["district_types"]:
            return text
        later = (text[start.end() :].strip() for start in self._street_start.finditer(_plain(text)))
        return next(filter(self._type_of, later), text)

    def _type_of(self, text: str) -> str | None:
        name = self._cut(text).street if self._words.closing_types else text
        return split_type(name_tokens(name, self._words), self._words)[0]

    def _has_name(self, text: str) -> bool:
        """Whether a street's name can end here: not in `VIA DELL'` before `ANGOLO`."""
        tokens = split_type(name_tokens(text, self._words), self._words)[1]
        return any(token.rstrip("'") not in self._words.particles for token in tokens)


def _plain(text: str) -> str:
    return text if text.isascii() else text.translate(_PLAIN)
