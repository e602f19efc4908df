"""The `[streets]` tables of a city's languages, in the shapes that words are looked up in."""

import re
from collections import defaultdict
from functools import cache
from string import ascii_uppercase

import msgspec

from siipipe.accents import without_accents
from siipipe.errors import SiipipeError
from siipipe.languages.language import Language

NOTHING = r"[^\s\S]"  # a pattern that no text fits

_TABLES_OF_VARIANTS = ("types", "closing_types", "compass")
_MARKS = str.maketrans(
    {"’": "'", "‘": "'", "`": "'", "´": "'", "–": "-", "—": "-", "º": " ", "·": None}
    | {"ẞ": "SS", "Œ": "OE", "œ": "OE", "Æ": "AE", "æ": "AE"}
)
_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_ROMANS = {"X" * (number // 10) + _UNITS[number % 10]: str(number) for number in range(1, 40)}


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    """it.toml says what each key means."""

    surnames_alone: bool = False
    type_required: bool = False
    rewrites: list[tuple[str, str]] = []
    respellings: list[tuple[str, str]] = []
    same_letters: dict[str, str] = {}
    words: dict[str, str] = {}
    patterns: dict[str, list[str]] = {}
    types: dict[str, str] = {}
    closing_types: dict[str, str] = {}
    compass: dict[str, str] = {}
    spellings: dict[str, str] = {}


class StreetWords:
    """Where two languages disagree, the first decides."""

    def __init__(self, languages: tuple[Language, ...]) -> None:
        self._tables = tables = [language.table("streets", _Table) for language in languages]
        self.number_first = languages[0].address_order.startswith("{number}")
        self.surnames_alone = tables[0].surnames_alone
        self.type_required = tables[0].type_required
        self.types = _merged_types([table.types for table in tables])
        self.closing_types = _merged_types([table.closing_types for table in tables])
        self.compass = _merged_types([table.compass for table in tables])
        self.lists: dict[str, set[str]] = defaultdict(set)
        self.lists |= {name: set(getattr(self, name)) for name in _TABLES_OF_VARIANTS}
        self.same_letters = [pair for table in tables for pair in table.same_letters.items()]
        self.spellings = {word: digits for word, digits in _ROMANS.items() if len(word) > 1}
        # PRIMO and V are numbers only at the end of a name or before a month: not in PRIMO LEVI.
        self.ordinals = dict(_ROMANS)
        for table in reversed(tables):
            for name, words in table.words.items():
                self.lists[name].update(words.split())
            self.spellings |= _by_variant(table.spellings) | _counted(table, "cardinals")
            self.ordinals |= _counted(table, "ordinals")
        self.particles = self.lists["particles"]
        self.kinds: dict[str, frozenset[str]] = {}
        for name, listed in self.lists.items():
            self.kinds |= {word: self.kinds.get(word, frozenset()) | {name} for word in listed}
        # All other words stand for themselves, which saves most of the work of parsing.
        self.special = {*self.spellings, *self.ordinals, *self.particles, *ascii_uppercase}
        self.special |= {word[at:] for word in self.lists["contractions"] for at in (1, 2, 3)}
        self.joined_types = tuple(sorted(self.lists["joined_types"], key=len, reverse=True))
        self.rewrites = [(self.expand(a), b) for table in tables for a, b in table.rewrites]
        self.respellings = [(self.regex(a), b) for table in tables for a, b in table.respellings]

    def pattern(self, name: str, *general: str) -> str:
        """A regular expression for any of the languages' patterns, or of the general ones."""
        own = [one for table in self._tables for one in table.patterns.get(name, [])]
        return self.expand(f"(?:{'|'.join([*general, *own]) or NOTHING})")

    def expand(self, pattern: str) -> str:
        pattern = pattern.replace("{year}", r"(?:1[5-9]|20)\d\d\b")
        return re.sub(r"\{([a-z_]+)\}", lambda found: any_of(self.lists[found[1]]), pattern)

    def regex(self, pattern: str) -> re.Pattern[str]:
        try:
            return re.compile(self.expand(pattern))
        except re.error as error:
            raise SiipipeError(
                f"a language file has a wrong pattern, {pattern}: {error}"
            ) from error


street_words = cache(StreetWords)


def any_of(words: set[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, reverse=True))) or NOTHING})"


def fold(text: str) -> str:
    """Capitals without accents."""
    if text.isascii():
        return text.upper().replace("`", "'")
    return without_accents(text.translate(_MARKS).upper())


def _merged_types(tables: list[dict[str, str]]) -> dict[str, str]:
    """Each spelling's full word. A type that an earlier language lists as a variant is that one."""
    merged: dict[str, str] = {}
    for table in tables:
        spellings = {word: word for word in table} | _by_variant(table)
        merged = {variant: merged.get(word, word) for variant, word in spellings.items()} | merged
    return merged


def _by_variant(table: dict[str, str]) -> dict[str, str]:
    return {variant: word for word, variants in table.items() for variant in variants.split()}


def _counted(table: _Table, name: str) -> dict[str, str]:
    return {word: str(number) for number, word in enumerate(table.words.get(name, "").split(), 1)}
