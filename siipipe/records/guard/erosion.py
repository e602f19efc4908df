"""Losses that are small in each version, but add up.

They are measured from the level: the counts of the last version that a person accepted (the
first, an approved one, or one with new settings), or any higher ones that lasted two versions.
"""

from collections.abc import Callable, Iterator

from siipipe.records.guard.case import Case
from siipipe.records.guard.fields import has_lost_most, shortfall
from siipipe.records.guard.outline import Outline

_SINCE = "since the last level that was accepted"
# In time, even the shortest list loses a handful of records.
_HANDFUL = 5


def next_level(level: Outline, before: Outline, after: Outline) -> Outline:
    return _merged(max, level, _merged(min, before, after))


def _merged(choose: Callable[[int, int], int], one: Outline, other: Outline) -> Outline:
    def counts(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
        return {name: choose(first.get(name, 0), second.get(name, 0)) for name in first | second}

    filled, traits = counts(one.filled, other.filled), counts(one.traits, other.traits)
    return Outline(choose(one.records, other.records), filled, [], traits=traits)


def eroded(case: Case) -> Iterator[str]:
    level, after = _merged(max, case.level, case.before), case.after

    def is_many(lost: float, total: float) -> bool:
        return lost > _HANDFUL and case.is_many(lost, total)

    if is_many(level.records - after.records, level.records):
        yield f"its records have gone from {level.records} to {after.records} {_SINCE}"
        return
    for trait, had in level.traits.items():
        has = after.traits.get(trait, had)
        if is_many(*shortfall(had, has, level, after)):
            yield f"the records that have their {trait} have gone from {had} to {has} {_SINCE}"
            return
    for label in after.mapped:
        had, has = level.filled.get(label, 0), after.filled.get(label, 0)
        if had - has > _HANDFUL and has_lost_most(case, had, has, level):
            yield f"the values of {label} have gone from {had} to {has} {_SINCE}"
