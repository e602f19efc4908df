"""Finding a field by its label, however the label is spelt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.languages.language import DEFAULT_LANGUAGES, Language

SHAPEFILE_LABEL_LENGTH = 10


@cache
def squash(text: str) -> str:
    """Only its letters and digits, in lower case and without accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def find_label(wanted: str, labels: Iterable[str]) -> str | None:
    labels = list(labels)
    for spelling in (str, str.casefold, squash):
        for label in labels:
            if spelling(wanted) and spelling(label) == spelling(wanted):
                return label
    return None


def require_label(wanted: str, labels: Iterable[str], setting: str) -> str:
    labels = list(labels)
    if found := find_label(wanted, labels):
        return found
    raise SiipipeError(
        f"`{setting}` names the field `{wanted}`, which the source does not have."
        f" {did_you_mean(wanted, labels)}"
    )


@cache
def role_labels(languages: tuple[Language, ...] = DEFAULT_LANGUAGES) -> dict[str, list[str]]:
    """Each role's labels, by the order of the languages, and then the default's."""
    merged: dict[str, list[str]] = defaultdict(list)
    for language in dict.fromkeys(languages + DEFAULT_LANGUAGES):
        for role, labels in language.labels.items():
            merged[role] += labels
    return merged


def with_role(
    role: str, labels: Iterable[str], languages: tuple[Language, ...] = DEFAULT_LANGUAGES
) -> list[str]:
    """The labels that plainly have a role such as `street`, the likeliest first."""
    known = [squash(one) for one in role_labels(languages)[role]]
    uncut = {label: _uncut(label, languages) for label in labels}
    found = [label for label in uncut if uncut[label] in known]
    return sorted(found, key=lambda label: known.index(uncut[label]))


@cache
def _uncut(label: str, languages: tuple[Language, ...]) -> str:
    """A label that a shapefile has cut stands for the shortest known one that starts so."""
    if len(label) != SHAPEFILE_LABEL_LENGTH or len(squash(label)) < 8:
        return squash(label)
    known = (squash(one) for labels in role_labels(languages).values() for one in labels)
    return min((one for one in known if one.startswith(squash(label))), key=len, default="")


def column_names(labels: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """A column name for each label. SQL ignores case, so `name` and `NAME` cannot both stay."""
    own = {name.casefold() for name in reserved}
    taken = set(own)
    names = {}
    for label in labels:
        name = stem = f"source_{label}" if label.casefold() in own else label
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}_{copies}"
        taken.add(name.casefold())
        names[label] = name
    return names
