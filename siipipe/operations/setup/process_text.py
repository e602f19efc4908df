"""A proposal as the text of a process file."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import Any

import tomlkit

from siipipe.records.proposing.proposal import Proposal
from siipipe.records.typed.entries import local_name

_WIDTH = 96


def comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return "".join(f"# {line}\n" for line in textwrap.wrap(printable, _WIDTH))


def keys_text(entries: Iterable[tuple[str, Any, str]]) -> str:
    """Each entry is a key, its value, and the comment that stands in for None or an empty list."""
    return "".join(
        comment(otherwise) if value in (None, []) else tomlkit.dumps({key: value})
        for key, value, otherwise in entries
    )


def table_text(name: str, table: dict[str, Any]) -> str:
    return f"\n{tomlkit.dumps({name: table})}" if table else ""


def publish_lines(proposal: Proposal, namespace: str, taken: Iterable[str] = ()) -> dict[str, str]:
    """Each field's line of [publish]. `taken` are the labels that the table has already."""
    names, lines = Counter(map(local_name, taken)), {}
    for label, choice in proposal.types.items():
        name, known = local_name(label), proposal.properties.get(label)
        names[name] += not known
        own = f"{namespace}{name}__{names[name]}" if names[name] > 1 else None
        entry = {"type": choice.type, "format": choice.format, "property": known or own}
        parts = [f"{key} = {_quoted(value)}" for key, value in entry.items() if value]
        value = f"{{ {', '.join(parts)} }}" if len(parts) > 1 else _quoted(choice.type)
        remark = f"  # {choice.remark}" if choice.remark else ""
        lines[label] = f"{tomlkit.key(label).as_string()} = {value}{remark}\n"
    return lines


def publish_text(proposal: Proposal, namespace: str) -> str:
    reasons = "".join(
        comment(f"{reason}: {', '.join(labels)}")
        for reason, labels in proposal.left_out.items()
        if labels
    )
    lines = "".join(publish_lines(proposal, namespace).values())
    return f"\n[publish]\n{lines}{reasons}" if lines else f"\n{reasons}"


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()
