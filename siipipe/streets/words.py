"""The `[streets]` tables of a city's languages, in the shapes that words are looked up in."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import msgspec

from siipipe.languages.language import Language

_MARKS = str.maketrans({"’": "'", "‘": "'", "`": "'", "´": "'", "–": "-", "—": "-", "º": " "})
_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_ROMANS = {"X" * (number // 10) + _UNITS[number % 10]: str(number) for number in range(1, 40)}


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    words: dict[str, str] = {}
    patterns: dict[str, list[str]] = {}
    types: dict[str, str] = {}
    spellings: dict[str, str] = {}


class StreetWords:
    def __init__(self, languages: tuple[Language, ...]) -> None:
        self.lists: dict[str, set[str]] = defaultdict(set)
        self.types: dict[str, str] = {}
        self.spellings = {word: digits for word, digits in _ROMANS.items() if len(word) > 1}
        # PRIMO and V are numbers only at the end of a name or before a month: not in PRIMO LEVI.
        self.ordinals = dict(_ROMANS)
        self._tables = [language.table("streets", _Table) for language in languages]
        for table in reversed(self._tables):
            for name, words in table.words.items():
                self.lists[name].update(words.split())
            self.types |= {word: word for word in table.types} | _by_variant(table.types)
            self.spellings |= _by_variant(table.spellings) | _counted(table, "cardinals")
            self.ordinals |= _counted(table, "ordinals")
        self.particles = self.lists["particles"]

    def pattern(self, name: str, *general: str) -> str:
        """A regular expression for any of the languages' patterns, or of the general ones."""
        own = [one for table in self._tables for one in table.patterns.get(name, [])]
        whole = "|".join([*general, *own]).replace("{year}", r"(?:1[5-9]|20)\d\d\b")
        return re.sub(r"\{([a-z_]+)\}", lambda found: any_of(self.lists[found[1]]), f"(?:{whole})")


street_words = cache(StreetWords)


def any_of(words: set[str]) -> str:
    return "(?:" + "|".join(sorted(words, reverse=True)) + ")"


def fold(text: str) -> str:
    """Capitals without accents."""
    if text.isascii():
        return text.upper().replace("`", "'")
    letters = unicodedata.normalize("NFKD", text.translate(_MARKS).upper())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _by_variant(table: dict[str, str]) -> dict[str, str]:
    return {variant: word for word, variants in table.items() for variant in variants.split()}


def _counted(table: _Table, name: str) -> dict[str, str]:
    return {word: str(number) for number, word in enumerate(table.words.get(name, "").split(), 1)}
