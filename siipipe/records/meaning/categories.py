"""The category table: what kind of service a file holds, judged by its name."""

import re

import msgspec

from siipipe.files import parse_toml
from siipipe.records.labels import squash

# A word this long is recognised inside a run-together name such as `colonninericarica`.
_DISTINCTIVE_LETTERS = 7


class Category(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    words: list[str] = []
    km4c_class: str | None = msgspec.field(default=None, name="class")
    ateco: str | None = None
    label: str | None = None  # the name of a record that has none
    prefix: bool = False  # put the label before a record's own name
    by_address: bool = False  # put the address after the label of a record that has no name


def read_categories(text: str, name: str) -> dict[str, Category]:
    return parse_toml(text, dict[str, Category], name)


def category_of(names: list[str], table: dict[str, Category]) -> str | None:
    """The category that the first telling name points to.

    A name says what it lists before it qualifies it, so the earliest words win, then the longest.
    """
    for name in names:
        matches = [
            (start, -len(phrase), category)
            for category, entry in table.items()
            for phrase in entry.words
            if (start := _phrase_start(phrase, name)) is not None
        ]
        if matches:
            return min(matches)[2]
    return None


def _phrase_start(phrase: str, name: str) -> int | None:
    words = [squash(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z0-9])", name)]
    starts = [_word_start(word, words) for word in phrase.split()]
    return None if min(starts, default=-1) < 0 else min(starts)


def _word_start(wanted: str, words: list[str]) -> int:
    """`wanted` is a whole word, or with a final `*` the start of one."""
    stem = squash(wanted)
    if len(stem) >= _DISTINCTIVE_LETTERS:
        return "".join(words).find(stem)
    for index, word in enumerate(words):
        if word == stem or (wanted.endswith("*") and word.startswith(stem)):
            return len("".join(words[:index]))
    return -1
