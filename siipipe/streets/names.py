"""A street's name as words that can be compared."""

import re
from functools import cache
from typing import NamedTuple

from siipipe.streets.words import StreetWords, fold

_TOKEN = re.compile(r"[^\W\d_]+[.']?|\d+")
_ENDINGS = ".'"


class Word(NamedTuple):
    text: str
    particle: str  # the articles and prepositions before it
    is_short: bool  # an initial, or cut short with a dot
    kinds: frozenset[str]  # the language's word lists that hold it, such as `first_names`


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


def has_type(text: str, words: StreetWords) -> bool:
    return split_type(tokens_of(text), words)[0] is not None


def parse_name(tokens: list[str], words: StreetWords) -> Name:
    street_type, tokens = split_type(tokens, words)
    name = _words(tokens, words)
    if street_type in words.lists["plain_types"] and name[1:] and "nested_types" in name[0].kinds:
        return Name(name[0].text, name[1:])
    return Name(street_type, name)


def split_type(tokens: list[str], words: StreetWords) -> tuple[str | None, list[str]]:
    """The street type that the tokens start with, if any, and the tokens after it."""
    if not tokens:
        return None, tokens
    first = tokens[0].rstrip(_ENDINGS)
    is_cut = len(first) <= 2 or tokens[0].endswith("'")  # P.ZA and LUNG'ARNO, but not VIA LE…
    if is_cut and len(tokens) > 1 and (joined := first + tokens[1].rstrip(".")) in words.types:
        return words.types[joined], tokens[2:]
    return (words.types[first], tokens[1:]) if first in words.types else (None, tokens)


def _words(tokens: list[str], words: StreetWords) -> tuple[Word, ...]:
    name: list[Word] = []
    particle = ""
    for at, token in enumerate(tokens):
        text = token.rstrip(_ENDINGS)
        is_last = at == len(tokens) - 1
        if text in words.ordinals and (is_last or tokens[at + 1] in words.lists["months"]):
            text = words.ordinals[text]
        elif name and (joined := tokens[at - 1].rstrip(".") + text) in words.lists["contractions"]:
            particle, text = name.pop().particle, joined
        elif text in words.particles and not is_last and not _is_initial(token):
            particle += text
            continue
        is_cut = (len(text) == 1 or token[-1] == ".") and text not in words.spellings
        is_short = is_cut and text.isalpha() and (len(text) < 4 or not is_last)
        for part in words.spellings.get(text, text).split():
            name.append(Word(part, particle, is_short, _kinds(part, words)))
            particle = ""
    return tuple(name)


@cache
def _kinds(text: str, words: StreetWords) -> frozenset[str]:
    return frozenset(name for name, listed in words.lists.items() if text in listed)


def _is_initial(token: str) -> bool:
    return len(token) == 2 and token[1] == "."
