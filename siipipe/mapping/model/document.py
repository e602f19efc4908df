"""A model's Turtle as a small graph, with R2RML's rules on how many values a property takes."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from siipipe.errors import SiipipeError
from siipipe.mapping.model.rules import RR

# Lets `<#Map>` parse without an @base, and marks such IRIs as still relative.
_NO_BASE = "http://relative.invalid/"

Node = Any


class Document:
    def __init__(self, text: str) -> None:
        self.nodes: dict[Node, dict[str, list[Node]]] = {}
        parser = parse(text.removeprefix("\ufeff"), RdfFormat.TURTLE, base_iri=_NO_BASE)
        try:
            for subject, predicate, value, _ in dict.fromkeys(parser):
                self.nodes.setdefault(subject, defaultdict(list))[predicate.value].append(value)
        except SyntaxError as error:
            raise SiipipeError(f"it is not valid Turtle: {error.msg}") from None
        self.prefixes = parser.prefixes
        self.base_iri = None if (parser.base_iri or "").startswith(_NO_BASE) else parser.base_iri
        self.properties = {name for values in self.nodes.values() for name in values}

    def values(self, node: Node, name: str, namespace: str = RR) -> list[Node]:
        return self.nodes.get(node, {}).get(namespace + name, [])

    def anywhere(self, name: str, namespace: str) -> list[Node]:
        return [value for node in self.nodes for value in self.values(node, name, namespace)]

    def optional(self, node: Node, name: str) -> Node | None:
        values = self.values(node, name)
        if len(values) > 1:
            raise SiipipeError(f"rr:{name} is given {len(values)} times. Keep one.")
        return values[0] if values else None

    def one_of(self, node: Node, what: str, *names: str) -> tuple[str, Node]:
        """The only one of these properties that `node` has, and its value."""
        found = [(name, value) for name in names for value in self.values(node, name)]
        if len(found) != 1:
            choices = " or ".join(f"rr:{name}" for name in names)
            raise SiipipeError(f"{what} needs exactly one {choices}, and has {len(found)}.")
        return found[0]


def text_of(value: Node, name: str) -> str:
    if not isinstance(value, Literal):
        raise SiipipeError(f"rr:{name} must be a string in quotes, not {value}.")
    return value.value


def iri_of(value: Node, name: str) -> str:
    if not isinstance(value, NamedNode):
        raise SiipipeError(f"rr:{name} must be an IRI, not {value}.")
    return value.value.removeprefix(_NO_BASE)
