"""How messages write counts and values."""

import json


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def toml_text(text: str) -> str:
    """As it is written in a process file, whose escapes are JSON's."""
    return json.dumps(text, ensure_ascii=False)
