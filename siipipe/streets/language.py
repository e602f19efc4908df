"""The word lists of italian.toml, in the shapes that the code looks words up in."""

import tomllib
import unicodedata
from pathlib import Path

_DATA = tomllib.loads(Path(__file__).with_name("italian.toml").read_text(encoding="utf-8"))
_MARKS = str.maketrans({"’": "'", "‘": "'", "`": "'", "´": "'", "–": "-", "—": "-", "º": " "})


def listed(name: str) -> list[str]:
    return str(_DATA[name]).split()


def _by_variant(table: str) -> dict[str, str]:
    return {
        variant: word for word, variants in _DATA[table].items() for variant in variants.split()
    }


def _number_words() -> tuple[dict[str, str], dict[str, str]]:
    """Cardinals and ordinals under 100, each with its digits. Roman numerals count as either."""
    cardinals = dict(enumerate(listed("cardinals"), 1))
    for ten, word in enumerate(listed("tens"), 2):
        cardinals[ten * 10] = word
        for unit in range(1, 10):
            stem = word[:-1] if cardinals[unit][0] in "AEIOU" else word
            cardinals[ten * 10 + unit] = stem + cardinals[unit]
    ordinals = {
        number: (word if number % 10 in (3, 6) and number > 20 else word[:-1])
        + _DATA["ordinal_ending"]
        for number, word in cardinals.items()
    } | dict(enumerate(listed("ordinals"), 1))
    units = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
    romans = {"X" * (number // 10) + units[number % 10]: str(number) for number in range(1, 40)}
    return (
        {word: str(number) for number, word in cardinals.items()}
        | {word: digits for word, digits in romans.items() if len(word) > 1},
        {word: str(number) for number, word in ordinals.items()} | romans,
    )


def fold(text: str) -> str:
    """Capitals without accents."""
    if text.isascii():
        return text.upper().replace("`", "'")
    letters = unicodedata.normalize("NFKD", text.translate(_MARKS).upper())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


TYPES = {word: word for word in _DATA["types"]} | _by_variant("types")
NESTED_TYPES = frozenset(listed("nested_types"))
PARTICLES = frozenset(listed("particles"))
CONTRACTIONS = frozenset(listed("contractions"))
MONTHS = frozenset(listed("months"))
SAINTS = frozenset(listed("saints"))
PLACE_WORDS = SAINTS | frozenset(listed("place_words"))
PLACES = frozenset(listed("places"))
TITLES = frozenset(listed("titles"))
FIRST_NAMES = frozenset(listed("first_names"))
FAMOUS_FIRST_NAMES = frozenset(listed("famous_first_names"))
LABELS: dict[str, list[str]] = {role: words.split() for role, words in _DATA["labels"].items()}

# PRIMO and V are numbers only at the end of a name or before a month: not in VIA PRIMO LEVI.
_CARDINALS, ORDINALS = _number_words()
SPELLINGS = _by_variant("spellings") | _CARDINALS
