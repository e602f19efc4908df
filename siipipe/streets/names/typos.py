"""Words that are one typing mistake apart."""

from enum import IntEnum
from string import ascii_uppercase

MIN_LETTERS = 5

_KEY_ROWS = ("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM")
_SAME_SOUND = ("IJ", "IY", "CK", "VW")


class Typo(IntEnum):
    """The higher, the more often the two spellings are really two names."""

    SPELLING = 1  # a doubled letter, two letters swapped, J for I
    KEY = 2  # a letter dropped or added, or the key beside the right one
    LETTER = 3  # any other letter
    EDGE = 4  # the first letter, or the last vowel: CORSINI and ORSINI, PINO and PINI


def near_spellings(word: str) -> set[str]:
    """Every string that `typo_between` could pair with the word."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    near = {head + tail[1:] for head, tail in cuts}
    near.update([head + tail[1::-1] + tail[2:] for head, tail in cuts])
    for head, tail in cuts:
        rest = tail[1:]
        near.update([f"{head}{letter}{tail}" for letter in ascii_uppercase])
        near.update([f"{head}{letter}{rest}" for letter in ascii_uppercase])
    return near


def typo_between(one: str, other: str) -> Typo | None:
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(long) - len(short) > 1 or len(long) < MIN_LETTERS or not long.isalpha():
        return None
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(short) < len(long):
        if short[at:] != long[at + 1 :]:
            return None
        if at and long[at] == long[at - 1]:
            return Typo.SPELLING
        return Typo.EDGE if at in (0, len(short)) else Typo.KEY
    if short[at + 1 :] == long[at + 1 :]:
        return _wrong_letter(short[at] + long[at], at in (0, len(long) - 1))
    is_swap = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    if not is_swap:
        return None
    return Typo.SPELLING if at else Typo.EDGE


def _wrong_letter(pair: str, at_edge: bool) -> Typo:
    if pair in _SAME_SOUND or pair[::-1] in _SAME_SOUND:
        return Typo.SPELLING
    if at_edge:
        return Typo.EDGE
    is_beside = any(pair in row or pair[::-1] in row for row in _KEY_ROWS)
    return Typo.KEY if is_beside else Typo.LETTER
