"""The words of `words.toml`, as regular expressions."""

import tomllib
from pathlib import Path

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def any_of(section: str, name: str) -> str:
    return f"(?:{'|'.join(_WORDS[section][name])})"
