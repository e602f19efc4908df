"""The words and labels that linking knows, from `words.toml`."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec


class Words(msgspec.Struct, frozen=True):
    fillers: list[str]
    parts: list[str]
    street_kinds: list[str]
    postcode_label: str
    code_words: list[str]
    parent_words: list[str]


@cache
def known_words() -> Words:
    text = Path(__file__).with_name("words.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), Words)
