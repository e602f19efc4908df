"""Remember the markup that an exporter repeats, so that each record costs one regex match."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Generic, TypeVar

# Compiling a layout costs about as much as parsing a hundred records.
MISSES_BEFORE_LEARNING = 32
_MAX_LAYOUTS = 256
_MAX_MARKUP_CHARS = 50_000

Plan = TypeVar("Plan")
Picker = Callable[[Sequence[str]], Sequence[str]]


class Layouts(Generic[Plan]):
    """Patterns of fixed markup with slots for text, each with a plan for reading its slots.

    They are filed by their number of tags, so that a text is tried against only a few.
    """

    def __init__(self) -> None:
        self.latest: tuple[re.Pattern[str], Plan] | None = None
        self._by_tag_count: dict[int, list[tuple[re.Pattern[str], Plan]]] = {}
        self._misses: Counter[int] = Counter()
        self._size = 0

    def find(self, text: str, tag_count: int) -> tuple[re.Match[str], Plan] | None:
        for layout in self._by_tag_count.get(tag_count, ()):
            if match := layout[0].fullmatch(text):
                self.latest = layout
                return match, layout[1]
        return None

    def is_worth_learning(self, tag_count: int) -> bool:
        """Count a miss. Attempts grow ever rarer, so text with no regular layout pays little."""
        misses = self._misses[tag_count] = self._misses[tag_count] + 1
        is_power_of_two = misses.bit_count() == 1
        return is_power_of_two and misses >= MISSES_BEFORE_LEARNING and self._size < _MAX_LAYOUTS

    def learn(
        self, tag_count: int, markup: Sequence[str], slots: Sequence[str], plan: Plan
    ) -> None:
        """Add a layout: pieces of `markup`, with the patterns `slots` between them."""
        if sum(map(len, markup)) <= _MAX_MARKUP_CHARS:
            pattern = re.compile(interleave([re.escape(piece) for piece in markup], slots))
            self._by_tag_count.setdefault(tag_count, []).append((pattern, plan))
            self._size += 1


def interleave(markup: Sequence[str], slots: Sequence[str]) -> str:
    return "".join(piece + slot for piece, slot in zip(markup, [*slots, ""], strict=True))


def picker(templates: Sequence[str]) -> Picker:
    """A function that fills templates such as `{3}` from the slots' texts."""
    if len(templates) > 1 and all(re.fullmatch(r"\{\d+\}", each) for each in templates):
        return itemgetter(*(int(each[1:-1]) for each in templates))
    indexed = [re.sub(r"\{(\d+)\}", r"{0[\1]}", template) for template in templates]
    return lambda texts: [template.format(texts) for template in indexed]
