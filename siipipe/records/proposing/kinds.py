"""The class table: what one record is, judged by the dataset's names, labels and shapes."""

import re
from collections.abc import Iterable, Mapping

import msgspec

from siipipe.errors import SiipipeError
from siipipe.files import parse_toml
from siipipe.records.proposing.hints import plain_words, word_pattern
from siipipe.records.proposing.profile import Profile


class Kind(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of classes.toml, which explains the keys."""

    record_class: str = msgspec.field(name="class")
    words: str = ""
    labels: str = ""
    category: str | None = None
    service: bool = True
    name: dict[str, str] = {}

    @property
    def pattern(self) -> re.Pattern[str]:
        return word_pattern(self.words)


STATISTICS = Kind("schema:Observation", service=False)
EVENT = Kind("schema:Event", service=False)
AREA = Kind("schema:AdministrativeArea", service=False)


def read_kinds(text: str, name: str) -> dict[str, Kind]:
    kinds = parse_toml(text, dict[str, Kind], name)
    try:
        for kind in kinds.values():
            word_pattern(f"{kind.words} {kind.labels}")
    except re.error as error:
        raise SiipipeError(f"{name}: {error}. Correct that entry.") from error
    return kinds


def kind_of(
    names: Iterable[str],
    fields: list[Profile],
    types: Mapping[str, str],
    kinds: Mapping[str, Kind],
    is_located: bool,
    has_shapes: bool,
) -> Kind | None:
    """Figures with no place and no name are statistics, even if they are about museums."""
    is_named = any(one.is_labelled("name") and one.variety > 0.9 for one in fields)
    if has_shapes or (is_located and is_named):
        figures = STATISTICS.record_class
        kinds = {name: one for name, one in kinds.items() if one.record_class != figures}
    by_name = _by_name(names, kinds)
    if not (is_located or (by_name and is_named)) and _are_figures(fields, types, is_named):
        return STATISTICS
    return by_name or _as_event(fields, types) or _by_content(fields, kinds)


def _are_figures(fields: list[Profile], types: Mapping[str, str], is_named: bool) -> bool:
    """Mostly numbers; or counts, or numbers over time, of things that have no name."""
    figures = sum(type in ("integer", "decimal") for type in types.values())
    is_series = any(types[one.label] in ("year", "date", "dateTime") for one in fields)
    is_series |= any(
        types[one.label] == "integer" and one.is_labelled("quantity") for one in fields
    )
    is_mostly = figures >= max(2, len(fields) / 2)
    return is_mostly or (is_series and not is_named and figures >= max(1, len(fields) / 8))


def general_kind(is_placed: bool, is_service: bool) -> Kind:
    return Kind("schema:Place" if is_placed else "schema:Thing", service=is_service)


def _as_event(fields: list[Profile], types: Mapping[str, str]) -> Kind | None:
    """It has a title and a day on which it starts."""
    starts = any(types[one.label].startswith("date") and one.is_labelled("start") for one in fields)
    return EVENT if starts and any(one.is_labelled("title") for one in fields) else None


def _by_name(names: Iterable[str], kinds: Mapping[str, Kind]) -> Kind | None:
    """A name says what it lists before it qualifies it: the earliest words win, then longer."""
    for name in names:
        # A change of case may or may not part two words: WiFi, AreeVerdi.
        for words in (plain_words(name), plain_words(name.lower())):
            found = [
                (match.start(), -match.end(), -number, kind)
                for number, kind in enumerate(kinds.values())
                if (match := kind.pattern.search(words))
            ]
            if found:
                return min(found)[-1]
    return None


def _by_content(fields: list[Profile], kinds: Mapping[str, Kind]) -> Kind | None:
    """By a telling label, or by a word that most records have in their name or their type."""
    for kind in kinds.values():
        if any(word_pattern(kind.labels).search(plain_words(one.label)) for one in fields):
            return kind
    own = [one for one in fields if one.is_labelled("name", "naming", "kind")]
    own = [one for one in own if not one.is_labelled("area", "party", "street")][:6]
    by_label = _by_name([one.label for one in own if one.variety > 0.5], kinds)
    shares = [(one.share_with(kind.pattern), kind) for one in own for kind in kinds.values()]
    share, commonest = max(shares, key=lambda pair: pair[0], default=(0, None))
    return commonest if share > 0.6 else by_label
