"""How two values compare. Every test here takes time in proportion to the texts' length."""

import re
from itertools import takewhile

from siipipe.accents import without_accents

_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:[.,](?:0*|(\d*[1-9])0*))?")
_LONGEST_NUMBER = 40
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MEASURE = re.compile(r"-\d+|-?\d+\.\d+|(19|20)\d\d \d\d \d\d.*|\d\d? \d\d? (19|20)\d\d.*")
_AFTER_THE_NUMBER = re.compile(r"[^\W\d] \d+\w? (\D{4,})$")
# One letter more or less makes a shorter word another word.
_SHORTEST_WITH_A_SLIP = 3
# Shorter words are mostly articles and prepositions.
_SHORTEST_KEYWORD = 4


def plain(text: str) -> str:
    """One spelling for each value: `020` and `20.0` are `20`, and `Città,` is `citta`."""
    if len(text) <= _LONGEST_NUMBER and (number := _NUMBER.fullmatch(text)):
        sign, whole, fraction = number.groups()
        return f"{sign}{whole}.{fraction}" if fraction else f"{sign}{whole}"
    if not text.isascii():
        text = without_accents(text)
    return " ".join(_WORD.findall(text.casefold())) or text


def has_words(text: str) -> bool:
    return bool(_LETTERS.search(text))


def is_measure(text: str) -> bool:
    """A date or a fraction: it may well be unique, but it is no name or code."""
    return bool(_MEASURE.fullmatch(text))


def is_respelt(one: str, other: str) -> bool:
    """Whether words were added to a plain text, or it has one slip of the keyboard.

    `Approach 1` and `Approach 2` look alike, but are two places.
    """
    shorter, longer = sorted((one, other), key=len)
    if not has_words(shorter):
        return False
    if _DIGITS.findall(one) != _DIGITS.findall(other):
        return longer.startswith(f"{shorter} ") and not _DIGITS.search(shorter)
    few, many = set(shorter.split()), set(longer.split())
    if few <= many or shorter.replace(" ", "") == longer.replace(" ", ""):
        return True
    typed, meant = sorted((" ".join(few - many), " ".join(many - few)), key=len)
    return (
        len(few - many) == 1 and len(typed) >= _SHORTEST_WITH_A_SLIP and _is_one_slip(typed, meant)
    )


def _is_one_slip(shorter: str, longer: str) -> bool:
    start = _common_start(shorter, longer)
    end = _common_start(shorter[start:][::-1], longer[start:][::-1])
    typed, meant = (text[start : len(text) - end] for text in (shorter, longer))
    return len(meant) <= 1 or (len(meant) == 2 and typed == meant[::-1])


def _common_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def end_in_other_towns(one: str, other: str) -> bool:
    """As the addresses `via roma 1 aosta` and `corso gelone 9 siracusa` do."""
    first, second = (_AFTER_THE_NUMBER.search(text) for text in (one, other))
    return bool(first and second and not share_a_word(first[1], second[1]))


def share_a_word(one: str, other: str) -> bool:
    words = set(one.split()) & set(other.split())
    return any(len(word) >= _SHORTEST_KEYWORD for word in words)
