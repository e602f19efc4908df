"""A street's name as words that can be compared."""

import re
from typing import NamedTuple

from siipipe.streets.language import (
    CONTRACTIONS,
    MONTHS,
    NESTED_TYPES,
    ORDINALS,
    PARTICLES,
    SPELLINGS,
    TYPES,
    fold,
)

_TOKEN = re.compile(r"[^\W\d_]+[.']?|\d+")
_ENDINGS = ".'"


class Word(NamedTuple):
    text: str
    particle: str  # the articles and prepositions before it
    is_short: bool  # an initial, or cut short with a dot


class Name(NamedTuple):
    type: str | None
    words: tuple[Word, ...]


def tokens_of(text: str) -> list[str]:
    """Words and numbers, each with the dot or apostrophe that ends it."""
    return _TOKEN.findall(fold(text))


def spelling_key(text: str) -> str:
    """Equal for texts that differ only in case, accents, spacing and punctuation."""
    return key_of(tokens_of(text))


def key_of(tokens: list[str]) -> str:
    return " ".join(tokens).replace(".", "").replace("'", "")


def has_type(text: str) -> bool:
    return split_type(tokens_of(text))[0] is not None


def parse_name(tokens: list[str]) -> Name:
    street_type, tokens = split_type(tokens)
    words = _words(tokens)
    if street_type == "VIA" and len(words) > 1 and words[0].text in NESTED_TYPES:
        return Name(words[0].text, words[1:])
    return Name(street_type, words)


def split_type(tokens: list[str]) -> tuple[str | None, list[str]]:
    """The street type that the tokens start with, if any, and the tokens after it."""
    if not tokens:
        return None, tokens
    first = tokens[0].rstrip(_ENDINGS)
    is_cut = len(first) <= 2 or tokens[0].endswith("'")  # P.ZA and LUNG'ARNO, but not VIA LE…
    if is_cut and len(tokens) > 1 and (joined := first + tokens[1].rstrip(".")) in TYPES:
        return TYPES[joined], tokens[2:]
    return (TYPES[first], tokens[1:]) if first in TYPES else (None, tokens)


def _words(tokens: list[str]) -> tuple[Word, ...]:
    words: list[Word] = []
    particle = ""
    for position, token in enumerate(tokens):
        text = token.rstrip(_ENDINGS)
        is_last = position == len(tokens) - 1
        if text in ORDINALS and (is_last or tokens[position + 1] in MONTHS):
            text = ORDINALS[text]
        elif words and (joined := tokens[position - 1].rstrip(".") + text) in CONTRACTIONS:
            particle, text = words.pop().particle, joined
        elif text in PARTICLES and not is_last and not _is_initial(token):
            particle += text
            continue
        if text in SPELLINGS:
            for part in SPELLINGS[text].split():
                words.append(Word(part, particle, False))
                particle = ""
        else:
            is_short = (len(text) == 1 or token[-1] == ".") and text.isalpha()
            words.append(Word(text, particle, is_short and (len(text) < 4 or not is_last)))
            particle = ""
    return tuple(words)


def _is_initial(token: str) -> bool:
    return len(token) == 2 and token[1] == "."
