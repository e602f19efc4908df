"""Plain words for the graph's properties."""

import re
from functools import cache
from pathlib import Path

from siipipe.files import read_toml
from siipipe.prefixes import expand


@cache
def known_labels() -> dict[str, str]:
    listed = read_toml(Path(__file__).with_name("terms.toml"), dict[str, str])
    return {expand(name): label for name, label in listed.items()}


def properties_for(*labels: str) -> list[str]:
    """The best first."""
    return [iri for iri, label in known_labels().items() if label in labels]


def last_step(iri: str) -> str:
    return re.split("[/#]", iri.rstrip("/#"))[-1]


def property_words(iri: str) -> str:
    """`landingPage` is "landing page"."""
    spaced = re.sub("(?<=[a-z])[A-Z](?=[a-z])", lambda one: f" {one[0].lower()}", last_step(iri))
    return known_labels().get(iri) or re.sub("(?<=[a-z])(?=[A-Z])", " ", spaced)
