"""Which earlier record an edited one plainly is, when the source has no key.

Each rule scores pairs, and a pair is accepted only if each is the other's single best.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import product

import msgspec

from siipipe.records.distance import METRES_PER_DEGREE, distance_m

SAME_SPOT_M = 1
NUDGE_M = 10
NEARBY_M = 100
# With more records than this alike in all but position, a far move is a guess.
FEW_LOOKALIKES = 3
# A spot or value that more records share than this singles out none, and is not searched.
CROWD = 30


class Candidate(msgspec.Struct, eq=False, dict=True):
    id: int | str  # a new record's ordinal, or an earlier one's key
    is_removed: bool
    fields: str
    lon: float | None
    lat: float | None
    unique_name: str | None
    lookalikes: int

    @cached_property
    def values(self) -> dict[str, str]:
        return dict(json.loads(self.fields))

    def distance_m(self, other: "Candidate") -> float:
        if self.lon is None or self.lat is None or other.lon is None or other.lat is None:
            return math.inf
        return distance_m(self.lon, self.lat, other.lon, other.lat)


Side = list[Candidate]
Scored = Iterator[tuple[Candidate, Candidate, float]]
Rule = Callable[[Side, Side], Scored]
# Which of these (label, text) pairs at most one record of each edition has.
UniqueAmong = Callable[[set[tuple[str, str]]], Iterable[tuple[str, str]]]


def pair_edited(
    new: Side, old: Side, unique_among: UniqueAmong
) -> list[tuple[int | str, int | str]]:
    """(ordinal, key) pairs. Under rules of one strength, live records are tried first."""
    pairs: dict[Candidate, Candidate] = {}
    last_rule: Rule = partial(_same_telling_values, unique_among=unique_among)
    for rules in (_SURE_RULES, (*_RULES, last_rule)):
        for is_removed, rule in product((False, True), rules):
            if earlier := [record for record in old if new and record.is_removed == is_removed]:
                pairs |= _mutual_best(rule(new, earlier))
                taken = set(pairs.values())
                new = [record for record in new if record not in pairs]
                old = [record for record in old if record not in taken]
    return [(record.id, match.id) for record, match in pairs.items()]


def _mutual_best(scored: Scored) -> dict[Candidate, Candidate]:
    best: dict[Candidate, tuple[float, Candidate | None]] = {}
    news = {}
    for new, old, score in scored:
        news[new] = True
        for record, other in ((new, old), (old, new)):
            if record not in best or score > best[record][0]:
                best[record] = (score, other)
            elif score == best[record][0] and other is not best[record][1]:
                best[record] = (score, None)
    return {new: match for new in news if (match := best[new][1]) and best[match][1] is new}


def _sharing(
    new: Side, old: Side, traits: Callable[[Candidate], Iterable[Hashable]]
) -> Iterator[tuple[Side, Side]]:
    """The new and the old records of each trait that both sides have."""
    groups: dict[Hashable, tuple[Side, Side]] = defaultdict(lambda: ([], []))
    for index, side in enumerate((new, old)):
        for record in side:
            for trait in traits(record):
                groups[trait][index].append(record)
    return (sides for sides in groups.values() if all(sides))


def _within(new: Side, old: Side, reach_m: float) -> Scored:
    """Pairs this close, with their distance, found through a grid."""
    latitudes = [abs(record.lat) for record in old if record.lat is not None]
    height = 2 * reach_m / METRES_PER_DEGREE
    width = height / max(math.cos(math.radians(max(latitudes, default=0))), 0.01)
    grid = defaultdict(list)
    for record in old:
        if record.lon is not None and record.lat is not None:
            grid[record.lon // width, record.lat // height].append(record)
    for record in new:
        if record.lon is None or record.lat is None:
            continue
        x, y = (record.lon - width / 2) // width, (record.lat - height / 2) // height
        cells = [grid.get(cell, ()) for cell in product((x, x + 1), (y, y + 1))]
        if sum(map(len, cells)) <= CROWD:
            distances = ((other, record.distance_m(other)) for cell in cells for other in cell)
            yield from ((record, other, far) for other, far in distances if far <= reach_m)


def _shared_values(new: Candidate, old: Candidate) -> int:
    return len(new.values.items() & old.values.items())


def _same_name_alike_placed(new: Side, old: Side) -> Scored:
    """A successor is often listed with no position, while the record on the spot is renamed."""
    return (pair for pair in _same_name(new, old) if (pair[0].lon is None) == (pair[1].lon is None))


def _same_name(new: Side, old: Side) -> Scored:
    for news, olds in _sharing(new, old, lambda record: filter(None, [record.unique_name])):
        # Records removed at different times may have had one name.
        yield from ((news[0], other, -news[0].distance_m(other)) for other in olds)


def _same_fields_alone(new: Side, old: Side) -> Scored:
    for news, olds in _sharing(new, old, lambda record: [record.fields]):
        if len(news) == len(olds) == 1 and news[0].lookalikes == 1 and news[0].values:
            yield news[0], olds[0], 0


def _same_spot(new: Side, old: Side) -> Scored:
    for record, other, far in _within(new, old, SAME_SPOT_M):
        yield record, other, _shared_values(record, other) - far / (2 * SAME_SPOT_M)


def _same_fields_moved(new: Side, old: Side) -> Scored:
    for news, olds in _sharing(new, old, lambda record: [record.fields]):
        if max(len(olds), news[0].lookalikes) <= FEW_LOOKALIKES and news[0].values:
            yield from ((one, other, -one.distance_m(other)) for one, other in product(news, olds))
        else:
            yield from ((one, other, -far) for one, other, far in _within(news, olds, NEARBY_M))


def _retouched_nearby(new: Side, old: Side) -> Scored:
    """Edited and moved a little, both at once."""
    for record, other, far in _within(new, old, NEARBY_M):
        is_alike = 2 * _shared_values(record, other) >= max(len(record.values), len(other.values))
        if (is_alike and far <= NUDGE_M) or _is_respelt(record.unique_name, other.unique_name):
            yield record, other, -far


def _respelt_unplaced(new: Side, old: Side) -> Scored:
    news, olds = ([record for record in side if record.lon is None] for side in (new, old))
    for record, other in product(news, olds) if len(news) + len(olds) <= CROWD else ():
        if _could_be(record, other) and _is_respelt(record.unique_name, other.unique_name):
            yield record, other, 0


def _is_respelt(new: str | None, old: str | None) -> bool:
    """`Approach 1` and `Approach 2` look alike, but are two places."""
    if not (new and old) or re.findall(r"\d+", new) != re.findall(r"\d+", old):
        return False
    shorter, longer = sorted((new.casefold(), old.casefold()), key=len)
    return shorter in longer or SequenceMatcher(None, shorter, longer).ratio() >= 0.9


def _same_telling_values(new: Side, old: Side, unique_among: UniqueAmong) -> Scored:
    """A value that no other record has, such as a code or an address, and much else besides."""
    pairs = {
        value: (news[0], olds[0])
        for news, olds in _sharing(new, old, lambda record: record.values.items())
        if len(news) == len(olds) == 1 and _could_be(news[0], olds[0])
        for value in news[0].values.items() & olds[0].values.items()
    }
    votes = Counter(pairs[value] for value in (unique_among(set(pairs)) if pairs else ()))
    return ((record, other, count) for (record, other), count in votes.items())


def _could_be(new: Candidate, old: Candidate) -> bool:
    size, far = max(len(new.values), len(old.values)), new.distance_m(old)
    if far <= NEARBY_M:
        return 2 * _shared_values(new, old) >= size
    # Two names are two records, as with the tenants of one address, unless more agrees.
    least = 2 if new.unique_name and old.unique_name else 1
    return far == math.inf and _shared_values(new, old) >= max(size - 1, least)


_SURE_RULES: tuple[Rule, ...] = (_same_name_alike_placed, _same_fields_alone)
_RULES: tuple[Rule, ...] = (
    _same_spot,
    _same_spot,  # again, for the last pair at a spot whose neighbours are now taken
    _same_name,
    _same_fields_moved,
    _retouched_nearby,
    _respelt_unplaced,
)
