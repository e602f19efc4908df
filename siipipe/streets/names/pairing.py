"""Pair the words of the name in an address with those of a name in the register."""

from typing import NamedTuple

from siipipe.streets.names.parsing import Word
from siipipe.streets.names.typos import Typo, typo_between


class Pairing(NamedTuple):
    written: tuple[Word, ...]
    official: tuple[Word, ...]
    pairs: dict[int, int]  # position in `written` → position in `official`
    whole: list[Word]  # official words that are written in full
    typos: list[tuple[Word, Word, Typo]]


def pair_words(written: tuple[Word, ...], official: tuple[Word, ...]) -> Pairing:
    pairing = Pairing(written, official, {}, [], [])
    free = dict(enumerate(official))
    for position, word in enumerate(written):
        for at, other in free.items():
            if word.text == other.text:
                pairing.pairs[position] = at
                if len(word.text) > 1 or not word.is_short:
                    pairing.whole.append(other)
                del free[at]
                break
    for position, word in enumerate(written):
        if position not in pairing.pairs:
            _pair_loosely(pairing, position, word, free)
    return pairing


def _pair_loosely(pairing: Pairing, position: int, word: Word, free: dict[int, Word]) -> None:
    for at, other in free.items():
        if typo := typo_between(word.text, other.text):
            pairing.typos.append((word, other, typo))
        if typo or _abbreviates(word, other) or _abbreviates(other, word):
            pairing.pairs[position] = at
            del free[at]
            return


def _abbreviates(short: Word, full: Word) -> bool:
    return short.is_short and full.text.startswith(short.text)


def is_distinctive(word: Word) -> bool:
    """Whether the word tells streets apart, as first names and titles do not."""
    return not is_personal(word) and "saints" not in word.kinds


def is_personal(word: Word) -> bool:
    return word.is_short or "first_names" in word.kinds or "titles" in word.kinds


def is_place_word(word: Word) -> bool:
    return "place_words" in word.kinds or "saints" in word.kinds


def is_essential(word: Word) -> bool:
    return is_place_word(word) or word.text.isdigit() or word.text == "S"


def is_title_or_year(word: Word) -> bool:
    return "titles" in word.kinds or is_year(word)


def is_year(word: Word) -> bool:
    return len(word.text) == 4 and word.text.isdigit()
