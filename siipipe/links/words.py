"""The words and labels that linking knows, from `words.toml`."""

from functools import cache
from pathlib import Path

import msgspec

from siipipe.files import read_toml


class Words(msgspec.Struct, frozen=True):
    fillers: list[str]
    parts: list[str]
    street_kinds: list[str]
    postcode_label: str
    code_words: list[str]
    parent_words: list[str]


@cache
def known_words() -> Words:
    return read_toml(Path(__file__).with_name("words.toml"), Words)
