"""Which old record each changed one is. Only what both versions share is compared."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from siipipe.records.identity import shared_fields
from siipipe.records.identity.candidates import SHAPE, Candidate, Unchanged, read_candidates
from siipipe.records.identity.evidence import Evidence, Scales
from siipipe.records.identity.nearby import promising_pairs
from siipipe.records.identity.roles import Roles
from siipipe.records.identity.shared_fields import Pair, Side, keep_fields, labels_of
from siipipe.table import Table


class Comparison(NamedTuple):
    new: Side
    old: Side
    matches: dict[Candidate, Candidate]  # from new to old
    scales: Scales
    live_fields: set[str]


def compare_records(new_rows: Table, old_rows: Table, same: Table, roles: Roles) -> Comparison:
    """Each table has `id`, `is_removed` and the source's columns. `same` did not change."""
    new, old = (read_candidates(rows, roles.ignored) for rows in (new_rows, old_rows))
    unchanged = Unchanged(same, [new_rows, old_rows], labels_of(new))
    shared_fields.follow_renamed_fields(new, old)
    has_lost_fields = bool(labels_of(old) - labels_of(new))
    keep_fields([*new, *old], labels_of(new) & labels_of(old))
    matches = {} if has_lost_fields else _pair_identical(new, old)
    live = _set_aside_what_is_live(new, old, matches, roles, unchanged.size)
    if 2 * len(set(map(_content, new))) > len(new):  # what is left still tells most records apart
        matches |= _pair_identical(*_unmatched(new, old, matches))
    scales = Scales(new, old, unchanged, roles)
    for find_pairs in (_alike_on_one_spot, promising_pairs):
        matches |= _best_pairs(find_pairs(*_unmatched(new, old, matches)), scales)
    return Comparison(new, old, matches, scales, live)


def _set_aside_what_is_live(
    new: Side, old: Side, matches: dict[Candidate, Candidate], roles: Roles, unchanged: int
) -> set[str]:
    edited, earlier = _unmatched(new, [one for one in old if not one.is_removed], matches)
    if not (edited and earlier):
        return set()
    pairs = shared_fields.likely_pairs(edited, earlier, roles)
    share = len(edited) / (len(new) + unchanged)
    if live := shared_fields.live_fields(edited, earlier, pairs, share) - set(roles.name):
        keep_fields([*new, *old], labels_of(new) - live)
    if shared_fields.have_all_moved(edited, pairs, share):
        for record in (*new, *old):
            record.lon = record.lat = None
    return live


def _unmatched(new: Side, old: Side, matches: dict[Candidate, Candidate]) -> tuple[Side, Side]:
    taken = set(matches.values())
    return [one for one in new if one not in matches], [one for one in old if one not in taken]


def _content(record: Candidate) -> Hashable:
    return frozenset(record.values.items()), record.lon, record.lat


def _fields(record: Candidate) -> Hashable:
    return frozenset(cell for cell in record.values.items() if cell[0] != SHAPE)


def _groups(
    new: Side, old: Side, trait: Callable[[Candidate], Hashable]
) -> Iterable[tuple[Side, Side]]:
    groups: dict[Hashable, tuple[Side, Side]] = defaultdict(lambda: ([], []))
    for index, side in enumerate((new, old)):
        for record in side:
            groups[trait(record)][index].append(record)
    return groups.values()


def _pair_identical(new: Side, old: Side) -> dict[Candidate, Candidate]:
    """Identical records are matched one to one, live ones first, so duplicates keep their keys."""
    return {
        record: earlier
        for records, earlier_ones in _groups(new, old, _content)
        for record, earlier in zip(records, earlier_ones, strict=False)
        if record.values or record.lon is not None
    }


def _alike_on_one_spot(new: Side, old: Side) -> Iterator[Pair]:
    """A quick way through a file whose coordinates were all rounded."""
    for records, earlier in _groups(new, old, _fields):
        if len(records) == len(earlier) == 1 and records[0].metres_from(earlier[0]) == 0:
            yield records[0], earlier[0]


def _best_pairs(pairs: Iterable[Pair], scales: Scales) -> dict[Candidate, Candidate]:
    """The strongest first. A record gets neither of two equally good matches that differ."""
    weighed = ((pair, scales.weigh(*pair)) for pair in pairs)
    ranked = [(_rank(pair, found), pair) for pair, found in weighed if scales.is_match(found)]
    ranked.sort(key=lambda entry: entry[0])
    matches, settled = {}, set[Candidate]()
    for _, entries in groupby(ranked, key=lambda entry: entry[0]):
        tied = [pair for _, pair in entries if settled.isdisjoint(pair)]
        torn = _torn(tied)
        for pair in tied:
            if settled.isdisjoint(pair) and torn.isdisjoint(pair):
                matches[pair[0]] = pair[1]
                settled.update(pair)
        settled |= torn
    return matches


def _rank(pair: Pair, found: Evidence) -> tuple[float, bool]:
    return -found.score, pair[1].is_removed


def _torn(pairs: list[Pair]) -> set[Candidate]:
    options = defaultdict(set)
    for record, earlier in pairs:
        options[record].add(_fields(earlier))
        options[earlier].add(_fields(record))
    return {record for record, contents in options.items() if len(contents) > 1}
