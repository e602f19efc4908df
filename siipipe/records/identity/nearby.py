"""Finds the few old records that are worth weighing against each new one, without trying all."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import nlargest
from itertools import product

from siipipe.records.distance import METRES_PER_DEGREE
from siipipe.records.identity.candidates import Candidate
from siipipe.records.identity.shared_fields import MOVED_M, Pair, Side, labels_of

# A spot or value that more records share than this singles out none, and is not searched.
CROWD = 30
# So many of the records that share the most rare traits with one are weighed, unless
# the first has so many times their share.
LIKELIEST = 5
REACHES_M = (1, 12, MOVED_M)
# The fields are dealt into so many groups, to find records that differ in a few fields only.
GROUPS = 8


def promising_pairs(new: Side, old: Side) -> Iterator[Pair]:
    if len(new) * len(old) <= CROWD**2:
        yield from product(new, old)
        return
    groups = {label: number % GROUPS for number, label in enumerate(sorted(labels_of(new)))}
    by_trait = defaultdict(list)
    for record in old:
        for trait in _traits(record, groups):
            by_trait[trait].append(record)
    grids = [_Grid(old, reach) for reach in REACHES_M]
    for record in new:
        votes: dict[Candidate, float] = defaultdict(float)
        for sharers in filter(None, map(by_trait.get, _traits(record, groups))):
            for other in sharers if len(sharers) <= CROWD else ():
                votes[other] += 1 / len(sharers)
        least = max(votes.values(), default=0) / LIKELIEST
        likeliest = nlargest(
            LIKELIEST, (one for one in votes if votes[one] >= least), key=votes.__getitem__
        )
        nearest = next(filter(None, (grid.around(record) for grid in grids)), [])
        yield from ((record, other) for other in dict.fromkeys([*likeliest, *nearest]))


def _traits(record: Candidate, groups: dict[str, int]) -> list[Hashable]:
    """Each value, each group of values, and all the values but each group."""
    sums = [0] * GROUPS
    for cell in record.values.items():
        sums[groups.get(cell[0], 0)] += hash(cell)
    total = sum(sums)
    all_but = [(number, total - part) for number, part in enumerate(sums)]
    return [*record.values.items(), *all_but, *filter(None, sums)]


class _Grid:
    def __init__(self, records: Side, reach_m: float) -> None:
        latitude = max((abs(record.lat or 0) for record in records), default=0)
        self.height = 2 * reach_m / METRES_PER_DEGREE
        self.width = self.height / max(math.cos(math.radians(latitude)), 0.01)
        self.cells = defaultdict(list)
        for record in records:
            if record.lon is not None and record.lat is not None:
                self.cells[record.lon // self.width, record.lat // self.height].append(record)

    def around(self, record: Candidate) -> Side:
        """Those within reach, and a few beyond it."""
        if record.lon is None or record.lat is None:
            return []
        x = (record.lon - self.width / 2) // self.width
        y = (record.lat - self.height / 2) // self.height
        cells = [self.cells.get(cell, []) for cell in product((x, x + 1), (y, y + 1))]
        return [other for cell in cells for other in cell] if sum(map(len, cells)) <= CROWD else []
