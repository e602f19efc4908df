"""Narrows two versions to the fields by which their records can be compared."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from siipipe.records.identity.candidates import SHAPE, Candidate, Cell
from siipipe.records.identity.roles import Roles
from siipipe.records.identity.texts import has_words

Side = list[Candidate]
Pair = tuple[Candidate, Candidate]  # the new record, then the old one

# A field that changes in this share of all records at once says nothing of which is which.
LIVE_SHARE = 0.3
FEWEST_LIVE_CHANGES = 3
MOVED_M = 100
# So many pairs show which fields are changing.
SAMPLE = 2000
# A value that more new fields than this have does not say which of them an old field became.
_MOST_FIELDS_WITH_A_VALUE = 5


def labels_of(records: Iterable[Candidate]) -> set[str]:
    return set(chain.from_iterable(record.values for record in records))


def keep_fields(records: Iterable[Candidate], labels: Collection[str]) -> None:
    for record in records:
        record.values = {label: text for label, text in record.values.items() if label in labels}


def follow_renamed_fields(new: Side, old: Side) -> None:
    """Give a field of the old records the label under which its values now stand."""
    renamed = _renamed_fields(new, old)
    for record in old if renamed else ():
        moved = {renamed[label]: text for label, text in record.values.items() if label in renamed}
        record.values = moved | record.values


def _renamed_fields(new: Side, old: Side) -> dict[str, str]:
    gone = labels_of(old) - labels_of(new)
    before, after = _distinct_values(old, gone), defaultdict(list)
    for label, texts in _distinct_values(new, labels_of(new) if gone else ()).items():
        for text in texts:
            after[text].append(label)
    renamed = {}
    for label, texts in before.items():
        found = (after[text] for text in texts if len(after[text]) <= _MOST_FIELDS_WITH_A_VALUE)
        votes = Counter(sorted(chain.from_iterable(found)))
        for heir, count in votes.most_common(1):
            if 2 * count >= len(texts):
                renamed[label] = heir
    return renamed


def _distinct_values(records: Side, labels: Collection[str]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for record in records if labels else ():
        for label, text in record.values.items():
            if label in labels:
                values[label].add(text)
    return values


def likely_pairs(new: Side, old: Side, roles: Roles) -> list[Pair]:
    """A sample of the pairs that share the most values of their own, for `live_fields`."""
    owners, claimants = _sole_owners(old), _sole_owners(new)
    pairs = []
    for record in new[:: len(new) // SAMPLE + 1]:
        votes: dict[Candidate, int] = defaultdict(int)
        for cell in _cells(record):
            if claimants[cell] and (owner := owners.get(cell)):
                # A bare number may be a row's, or a count that two records reach by chance.
                votes[owner] += 1 if cell[1].isdigit() and cell[0] not in roles.name else 3
        if votes and votes[best := max(votes, key=votes.__getitem__)] > 1:
            pairs.append((record, best))
    return pairs


def _cells(record: Candidate) -> list[Cell]:
    return [*record.values.items(), *([record.spot] if record.lon is not None else [])]


def _sole_owners(records: Side) -> dict[Cell, Candidate | None]:
    owners: dict[Cell, Candidate | None] = {}
    for record in records:
        for cell in _cells(record):
            owners[cell] = None if cell in owners else record
    return owners


def live_fields(new: Side, old: Side, pairs: list[Pair], changed_share: float) -> set[str]:
    """Those that this download changes throughout: counts, times, or a row number.

    `changed_share` is the share of the file's records that changed at all.
    """
    changes = Counter(
        label
        for record, earlier in pairs
        for label, text in record.values.items()
        if earlier.values.get(label, text) != text
    )
    figures = _figures(new)
    sample = len(new[:: len(new) // SAMPLE + 1])
    live = {
        label
        for label, count in changes.items()
        if count >= FEWEST_LIVE_CHANGES
        and (
            count * changed_share >= LIVE_SHARE * sample
            or (label in figures and 2 * count >= len(pairs))
        )
    }
    if changed_share >= LIVE_SHARE and len(new) >= FEWEST_LIVE_CHANGES:
        live |= _replaced(new, old, figures)
    return live


def _figures(records: Side) -> set[str]:
    values = _distinct_values(records[:SAMPLE], labels_of(records[:SAMPLE]) - {SHAPE})
    return {label for label, texts in values.items() if not any(map(has_words, texts))}


def _replaced(new: Side, old: Side, labels: set[str]) -> set[str]:
    """The fields most of whose values no old record had. That needs no pairs to be seen."""
    before, after = _distinct_values(old, labels), _distinct_values(new, labels)
    return {label for label in labels if 2 * len(after[label] - before[label]) > len(after[label])}


def have_all_moved(new: Side, pairs: list[Pair], changed_share: float) -> bool:
    """As when the records are vehicles, or a wrong coordinate system is put right."""
    moved = sum((record.metres_from(earlier) or 0) > MOVED_M for record, earlier in pairs)
    sample = len(new[:: len(new) // SAMPLE + 1])
    return moved >= FEWEST_LIVE_CHANGES and moved * changed_share >= LIVE_SHARE * sample
