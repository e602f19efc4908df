"""Which fields may give a record its name, address and the like when the process file is silent.

Of several fields with one role, the labels' order in the language decides. That choice then stays
while its field has values, so that a new column, or one stray value, does not change every record.
"""

from collections.abc import Collection

import msgspec

from siipipe.languages.language import Language
from siipipe.records.labels import with_role
from siipipe.records.rules import Rules

# The setting that takes the place of each role's default.
_SETTINGS = {
    **{role: role for role in ("name", "telephone", "description", "city", "province")},
    **dict.fromkeys(("street", "house_number", "house_letter", "house_colour"), "address"),
    "area_code": "telephone",
}
# A field is never chosen over one that has so many times its values.
_DWARFED = 10


class Defaults(msgspec.Struct, frozen=True):
    usable: list[str]
    passed_over: list[str]  # their labels would have chosen them
    warnings: list[str]


def choose_defaults(
    filled: dict[str, int], earlier: Collection[str], rules: Rules, languages: tuple[Language, ...]
) -> Defaults:
    """`filled` counts the values of today's candidates; `earlier` were usable the last time."""
    passed_over, warnings = [], []
    for role, setting in _SETTINGS.items():
        rivals = {label: filled[label] for label in with_role(role, filled, languages)}
        if getattr(rules, setting) is not None or len(rivals) < 2:
            continue
        chosen, losers = _choose(rivals, earlier, is_name=role == "name")
        passed_over += losers
        warnings += [
            f"The {setting} comes from {chosen}, and {label} is left out. To use it,"
            f" put {{{label}}} in `{setting}`."
            for label in losers
        ]
    return Defaults([one for one in filled if one not in passed_over], passed_over, warnings)


def _choose(
    rivals: dict[str, int], earlier: Collection[str], is_name: bool
) -> tuple[str, list[str]]:
    """The field that has the role, and the likelier ones that are passed over for it."""
    labels, most = list(rivals), max(rivals.values())
    full = [label for label in labels if rivals[label] * _DWARFED > most]
    kept = [label for label in full if label in earlier]
    # A record takes the first name that it has, so a rare name field hides no other.
    chosen = (kept or (labels if is_name else full))[0]
    likelier = labels[: labels.index(chosen)]
    return chosen, [label for label in likelier if not (is_name and label in earlier)]
