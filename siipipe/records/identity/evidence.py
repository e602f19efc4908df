"""What speaks for, and against, a new record being an old one.

A value is a *mark* if no other record of either version has it: a name, a code, an address, a spot.
Any other value weighs as much as it is unlikely that two records would share it by chance.
"""

from collections import Counter, defaultdict
from functools import cached_property

import msgspec

from siipipe.records.identity.candidates import SHAPE, Candidate, Cell, Unchanged
from siipipe.records.identity.roles import Roles
from siipipe.records.identity.shared_fields import MOVED_M, SAMPLE, Side
from siipipe.records.identity.texts import (
    end_in_other_towns,
    has_words,
    is_measure,
    is_respelt,
    share_a_word,
)

FAR_M = 1000
# Records that are alike in every field are told apart by position, and may move only this far.
NUDGE_M = 25
# Beside the edits that marks make up for, a field such as a status may change.
SLACK = 0.6
# One unique count or date may be chance.
NUMBERS_FOR_A_MARK = 3


class Evidence(msgspec.Struct):
    metres: float | None
    shared: list[Cell] = []
    own_marks: int = 0  # those of the thing itself, which the next tenant would not have
    has_worded_mark: bool = False
    has_respelt_mark: bool = False
    same_name: bool = False
    address_marks: int = 0
    same_spot: bool = False
    alike: float = 0  # the weight of the other values in common
    edits: int = 0  # fields that differ at all
    renamed: bool = False
    unrelated_name: bool = False
    address_edits: int = 0
    other_town: bool = False
    other_codes: int = 0
    same_numbers: int = 0  # unique too, but they may be counts or dates
    other_numbers: int = 0
    unlike: float = 0

    @property
    def same_address(self) -> bool:
        """A street that is unique outweighs a corrected postcode, but not a whole new address."""
        return self.address_marks >= max(self.address_edits, 1)

    @property
    def other_address(self) -> bool:
        return self.address_edits > 0

    @property
    def same_place(self) -> bool:
        return self.same_spot or self.same_address

    @property
    def moved(self) -> bool:
        return self.other_address or self.other_town or (self.metres or 0) > MOVED_M

    @property
    def is_far(self) -> bool:
        if self.metres is None:
            return self.other_town
        return self.metres > (MOVED_M if self.other_town else FAR_M)

    @property
    def support(self) -> float:
        return self.own_marks + self.same_name + self.same_spot + self.same_address + self.alike

    @property
    def doubts(self) -> float:
        # Among many fields that agree, a few may be edited; but not along with the name.
        rest = self.unlike if self.renamed else max(0, self.unlike - self.alike / 2)
        rest = max(rest, self.other_numbers if self.other_codes else 0)
        return self.renamed + self.moved + self.other_codes + rest

    @property
    def score(self) -> float:
        closeness = 0 if self.metres is None else 1.5 / (1 + self.metres / 10)
        against = self.renamed + self.moved + self.other_codes + self.unlike + self.edits / 100
        return round(self.support + closeness - against, 6)


class Scales:
    """Weighs pairs against all the records of both versions."""

    def __init__(self, new: Side, old: Side, unchanged: Unchanged, roles: Roles) -> None:
        self.sides = new, [record for record in old if not record.is_removed]
        self.unchanged, self.roles = unchanged, roles
        self.size = unchanged.size + max(map(len, self.sides))
        new_counts, old_counts = (
            Counter(cell for record in side for cell in (*record.values.items(), record.spot))
            for side in self.sides
        )
        self.sharers = new_counts | old_counts
        self.sharers.update(unchanged.counts)
        self.identifying = self._identifying_fields([*new[:SAMPLE], *unchanged.sample])

    def _identifying_fields(self, records: Side) -> set[str]:
        """In any other, such as a postcode or a type, a value is unique only by chance."""
        balance: dict[str, int] = defaultdict(int)
        for record in records:
            for cell in record.values.items():
                balance[cell[0]] += 1 if self._are_unique(cell) else -2
        return {label for label, excess in balance.items() if excess > 0}

    def weigh(self, new: Candidate, old: Candidate) -> Evidence:
        found = Evidence(new.metres_from(old))
        found.same_spot = found.metres == 0 and self._are_unique(new.spot, old.spot)
        for label, text in new.values.items():
            earlier = old.values.get(label)
            if earlier == text:
                found.shared.append((label, text))
                self._agree(found, (label, text))
            elif earlier is not None and label != SHAPE:
                found.edits += 1
                self._differ(found, (label, text), (label, earlier))
        return found

    def _agree(self, found: Evidence, cell: Cell) -> None:
        label, text = cell
        is_mark = self._are_unique(cell) and not self._is_count(cell)
        if label in self.roles.address or label == SHAPE:
            found.address_marks += is_mark
            found.has_worded_mark |= is_mark
        elif label in self.roles.town:
            return
        elif is_mark and (label in self.roles.name or self._is_code(cell)):
            found.own_marks += 1
            found.same_name |= label in self.roles.name
            found.has_worded_mark |= has_words(text)
        else:
            found.same_numbers += self._are_unique(cell) and label in self.identifying
            found.alike += self._weight(cell)

    def _differ(self, found: Evidence, new: Cell, old: Cell) -> None:
        label, are_unique = new[0], self._are_unique(new, old)
        if is_respelt(new[1], old[1]):
            is_near = found.metres is None or found.metres <= MOVED_M
            found.own_marks += label in self.roles.name and are_unique and is_near
            is_title = label in self.roles.address or not any(map(str.isdigit, new[1]))
            found.has_respelt_mark |= is_title and are_unique and is_near
        elif label in self.roles.name:
            found.renamed = True
            found.unrelated_name |= not share_a_word(new[1], old[1])
        elif label in self.roles.address:
            found.address_edits += 1
            found.other_town |= end_in_other_towns(new[1], old[1])
        elif label in self.roles.town:
            found.other_town = True
        elif are_unique and self._is_code(new):
            found.other_codes += 1
        else:
            found.other_numbers += are_unique and label in self.identifying and self._is_count(new)
            found.unlike += min(self._weight(new), self._weight(old))

    def _are_unique(self, *cells: Cell) -> bool:
        return all(self.sharers[cell] <= 1 for cell in cells)

    def _is_code(self, cell: Cell) -> bool:
        return cell[0] in self.identifying and not (self._is_count(cell) or is_measure(cell[1]))

    def _is_count(self, cell: Cell) -> bool:
        """So small a number may be the row's, which the next record in that row has too."""
        label, text = cell
        is_small = text.isdecimal() and len(text) < 9 and int(text) <= max(999, 2 * self.size)
        return is_small and label not in self.roles.name

    def _weight(self, cell: Cell) -> float:
        return 1 - max(self.sharers[cell] - 1, 0) / max(self.size - 1, 1)

    def is_match(self, found: Evidence) -> bool:
        if found.is_far:
            return _has_moved_far(found)
        if found.same_name and found.same_place and found.other_codes <= found.own_marks + 1:
            return True
        if found.other_codes > max(found.own_marks if found.same_place else 0, 1):
            return False
        if found.unrelated_name and not found.own_marks:
            # The next tenant has the spot and the address, but little else.
            return found.same_place and found.alike >= 1 and found.doubts < 1 + SLACK
        if not found.own_marks and found.edits > 1 and (found.other_codes or found.other_numbers):
            return False  # of two nameless things in one place, each has a number of its own
        if found.own_marks or found.same_place:
            is_doubted = found.renamed or found.other_codes
            marks = found.own_marks + (found.same_place and not is_doubted)
            return found.doubts < marks + SLACK or found.doubts < 1 + SLACK
        return (found.has_respelt_mark and found.edits == 1) or self._is_match_without_marks(found)

    def _is_match_without_marks(self, found: Evidence) -> bool:
        if found.edits == 1 and found.same_numbers >= NUMBERS_FOR_A_MARK and not found.renamed:
            return True
        if found.renamed or found.moved or found.other_codes:
            return False
        if found.metres is None:
            return found.doubts < 1 + SLACK and self.singles_out(found.shared)
        if not found.edits and found.metres <= NUDGE_M:
            return True
        # The sockets of one station differ in little but their numbers.
        is_sibling = found.other_numbers > found.same_numbers
        is_retouched = found.metres <= NUDGE_M and found.doubts <= 1 and not is_sibling
        return (is_retouched or not found.edits) and self.singles_out(found.shared)

    def singles_out(self, cells: list[Cell]) -> bool:
        """Whether no other record of either version has all these values."""
        if not any(self._weight(cell) > 0 for cell in cells):
            return False
        rarest_first = sorted(cells, key=self.sharers.__getitem__)
        *changed, unchanged = (
            len(set.intersection(*(holders[cell] for cell in rarest_first)))
            for holders in (*self._holders, self.unchanged.holders)
        )
        return max(changed) <= 1 and not unchanged

    @cached_property
    def _holders(self) -> list[dict[Cell, set[object]]]:
        sides: list[dict[Cell, set[object]]] = [defaultdict(set) for _ in self.sides]
        for holders, records in zip(sides, self.sides, strict=True):
            for record in records:
                for cell in record.values.items():
                    holders[cell].add(record)
        return sides


def _has_moved_far(found: Evidence) -> bool:
    """A name alone does not carry so far: every town has its Farmacia Comunale."""
    marks = found.own_marks + (found.same_address and not found.other_town)
    if not found.edits:
        return marks > found.same_name
    return marks >= 2 and not found.renamed and found.doubts < marks + SLACK
