"""The guard's checks, in order. Each gives its objections in words."""

from collections.abc import Callable, Iterable

from siipipe.records.guard import erosion, fields, records, texts, traits
from siipipe.records.guard.case import Case

Check = Callable[[Case], Iterable[str]]

# A group is tried only if those before it have no objection, so that one cause is named once.
_GROUPS: tuple[tuple[Check, ...], ...] = (
    (records.none_left,),
    (fields.emptied, fields.misfitting, records.gone_or_moved),
    (texts.blotted_out, texts.garbled),
    (traits.lost, traits.rewritten, traits.unlinked, records.shifted),
    (erosion.eroded,),
)


def objections(case: Case) -> list[str]:
    """Why these changes should not be made."""
    for group in _GROUPS:
        if found := [objection for check in group for objection in check(case)]:
            return found
    return []
