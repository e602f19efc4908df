"""The fields that have a part of their own when two records are compared."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

import msgspec

from siipipe.files import read_toml
from siipipe.languages.language import known_languages
from siipipe.records.identity.texts import plain
from siipipe.records.labels import find_label, with_role
from siipipe.records.rules import Rules
from siipipe.records.templates import template_fields


class Roles(msgspec.Struct, frozen=True):
    """Each is a set of labels."""

    name: Collection[str] = ()
    address: Collection[str] = ()
    town: Collection[str] = ()
    ignored: Collection[str] = ()  # columns of coordinates, and a key that is being checked


def roles_of(labels: list[str], rules: Rules, ignored: Collection[str]) -> Roles:
    def spelt(wanted: Collection[str]) -> set[str]:
        return {find_label(label, labels) or label for label in wanted}

    def labelled(*roles: str) -> set[str]:
        return {label for role in roles for label in with_role(role, labels, known_languages())}

    town = spelt(template_fields(rules.city)) | labelled("city", "province")
    address = spelt(template_fields(rules.address)) | labelled("street", "house_number")
    address |= set(filter(_is_of_place, labels))
    name = spelt(template_fields(rules.name)) or labelled("name")
    return Roles(name - address - town, address - town, town, spelt(ignored))


def _is_of_place(label: str) -> bool:
    words = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)).split()
    return not _place_words().isdisjoint(words)


@cache
def _place_words() -> frozenset[str]:
    path = Path(__file__).with_name("place_labels.toml")
    return read_toml(path, dict[str, frozenset[str]])["words"]
