"""A street register as a city publishes it, brought to one shape."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.languages.language import DEFAULT_LANGUAGES, Language, known_languages
from siipipe.records.labels import with_role
from siipipe.streets.names.detection import Column, languages_of, sample
from siipipe.streets.names.parsing import name_tokens, spelling_key, split_type, tokens_of
from siipipe.streets.names.words import StreetWords, fold, street_words

# Streets may share a name, but a column with more values than this for each name is no code.
_MAX_CODES_FOR_A_NAME = 2

Row = Sequence[str | None]


class RegisterRow(NamedTuple):
    """A street or, where the register lists them, one of its house numbers."""

    code: str
    name: str
    town: str | None
    house_number: str | None
    lon: float | None
    lat: float | None


def label_for_roles(
    labels: Iterable[str], *roles: str, languages: tuple[Language, ...] = DEFAULT_LANGUAGES
) -> str | None:
    """The label that best fits the first of the roles that any fits."""
    return next((label for role in roles for label in with_role(role, labels, languages)), None)


class Streets(NamedTuple):
    rows: list[RegisterRow]  # sorted, with no repeats
    shapes: dict[str, set[str]]  # the WKT of each code's lines or areas


def register_rows(labels: list[str], rows: Iterable[Row]) -> list[RegisterRow]:
    """Each row holds the values of `labels`, then longitude and latitude."""
    return register_streets(labels, [(*row, None) for row in rows], ()).rows


def register_streets(labels: list[str], table: list[Row], stated: tuple[Language, ...]) -> Streets:
    """Each row holds the values of `labels`, then longitude, latitude and WKT.

    The register's language is told from its values, among `stated` and siipipe's own.
    """
    columns = _Columns(labels, table, _candidates(stated))
    towns, town_codes = columns.take("city"), columns.take("town_code")
    numbers, letters, colours = (
        columns.take(f"house_{part}", f"register_{part}") for part in ("number", "letter", "colour")
    )
    codes, names = columns.take("street_code", in_any_language=True), columns.take_names()
    if not names:
        raise SiipipeError(
            "a street register needs a column of street names (such as `name`, `EXT_NAME` or"
            f" `DENOMINAZIONE`), with values. This one has: {', '.join(labels)}."
        )
    towns = [town or code for town, code in zip(towns, town_codes, strict=True)]
    codes = _unique_codes(_street_codes(codes, names[0], towns), towns)
    red = columns.words.lists["red_numbers"]
    register = {
        RegisterRow(
            code,
            name,
            town,
            _house_number(number, letter, fold(colour or "") in red),
            float(lon) if (lon := row[-3]) else None,
            float(lat) if (lat := row[-2]) else None,
        )
        for column in names
        for code, name, town, number, letter, colour, row in zip(
            codes, column, towns, numbers, letters, colours, table, strict=True
        )
        if code and name
    }
    shapes = defaultdict(set)
    for code, row in zip(codes, table, strict=True):
        if code and (wkt := row[-1]):
            shapes[code].add(wkt)
    return Streets(sorted(register, key=repr), shapes)


def street_languages(
    register: list[RegisterRow], stated: tuple[Language, ...] = ()
) -> tuple[Language, ...]:
    """The register's own outrank those stated: a file with English labels may be about Milan."""
    names = sorted({row.name for row in register[:: len(register) // 5000 + 1]})
    found = languages_of([names], _candidates(stated))
    if found and found[0] not in stated:
        return found
    return tuple(dict.fromkeys(found + stated)) or DEFAULT_LANGUAGES


def _candidates(stated: tuple[Language, ...]) -> tuple[Language, ...]:
    return tuple(dict.fromkeys(stated + known_languages()))


class _Columns:
    """The columns that have values and have not been given a role yet."""

    def __init__(self, labels: list[str], table: list[Row], known: tuple[Language, ...]) -> None:
        columns = {label: [row[at] for row in table] for at, label in enumerate(labels)}
        self._left: dict[str, Column] = {k: values for k, values in columns.items() if any(values)}
        self._labels, self._empty = labels, [None] * len(table)
        own = languages_of(list(self._left.values()), known) or known[:1]
        self.words = street_words(own)
        # Another language's label may mislead: MUNICIPIO is a town in Spain, a district in Italy.
        self._languages, self._all_languages = own, tuple(dict.fromkeys(own + known))

    def take(self, *roles: str, in_any_language: bool = False) -> Column:
        languages = self._all_languages if in_any_language else self._languages
        return self._pop(label_for_roles(self._left, *roles, languages=languages))

    def take_names(self) -> list[Column]:
        """Whole names, in a column for each language that the register gives them in."""
        types = self._pop(self._mostly(_is_type, 0.5))
        label = label_for_roles(self._left, "street_name", languages=self._all_languages)
        if not (label := label or self._mostly(_is_street, 0.5)):
            return []
        names = self._pop(label)
        if self._share(names, _is_street) > 0.8:
            return [[name and " ".join(name.split()) for name in names], *self._translations(label)]
        before, after = [types, self._pop(self._mostly(_is_particle, 0.9))], []
        if self.words.closing_types and not self.words.types:
            before, after = [], [types]
        while other := self._mostly(lambda value, words: fold(value) in words.compass, 0.9):
            is_first = self._labels.index(other) < self._labels.index(label)
            (before if is_first else after).append(self._pop(other))
        whole = cache(_whole_name)
        return [[whole(len(before), *parts) for parts in zip(*before, names, *after, strict=True)]]

    def _translations(self, label: str) -> list[Column]:
        """`NAME_DE` beside `NAME_IT`."""
        stem = label[:-2]
        return [
            values
            for other, values in self._left.items()
            if other[:-2] == stem and stem[-1:] in ("_", ":", " ") and other[-2:].isalpha()
        ]

    def _pop(self, label: str | None) -> Column:
        return self._left.pop(label) if label else self._empty

    def _mostly(self, test: Callable[[str, StreetWords], bool], share: float) -> str | None:
        """Some columns are known by their values: TIPO may hold anything."""
        return next((k for k, v in self._left.items() if self._share(v, test) > share), None)

    def _share(self, column: Column, test: Callable[[str, StreetWords], bool]) -> float:
        values = sample(list(filter(None, column)))
        return sum(test(value, self.words) for value in values) / len(values)


def _street_codes(codes: Column, names: Column, towns: Column) -> Column:
    """With no codes, or with one for each house or stretch of road, the name makes the code."""
    streets = set(zip(towns, names, strict=True))
    if any(codes) and len(set(codes)) <= _MAX_CODES_FOR_A_NAME * len(streets):
        return codes
    made = {
        (town, name): "-".join(spelling_key(f"street {town or ''} {name}").lower().split())
        for town, name in streets
    }
    return [made[street] for street in zip(towns, names, strict=True)]


def _house_number(number: str | None, suffix: str | None, is_red: bool) -> str | None:
    """In Florence and Genoa, red 12 is another door than black 12, and may be far from it."""
    whole = f"{number}/{suffix}" if number and suffix else number
    return f"{whole} R" if whole and is_red else whole


def _is_type(value: str, words: StreetWords) -> bool:
    street_type, rest = split_type(tokens_of(value), words)
    is_alone = all(token.rstrip("'") in words.particles for token in rest)
    return (street_type is not None and is_alone) or spelling_key(value) in words.closing_types


def _is_street(value: str, words: StreetWords) -> bool:
    return all(split_type(name_tokens(value, words), words))


def _is_particle(value: str, words: StreetWords) -> bool:
    return value[0].isalpha() and words.particles.issuperset(spelling_key(value).split())


def _whole_name(name_at: int, *parts: str | None) -> str | None:
    """Its parts in order. A name that already has its type does not get it twice."""
    if not (name := parts[name_at]):
        return None
    before = " ".join(filter(None, parts[:name_at]))
    after = " ".join(filter(None, parts[name_at + 1 :]))
    if not fold(name).startswith(fold(before) + " "):
        name = before + ("" if before.endswith("'") and " " in before else " ") + name
    if not fold(name).endswith(" " + fold(after)):
        name = f"{name} {after}"
    return " ".join(name.split())


def _unique_codes(codes: Column, towns: Column) -> Column:
    """Towns that each number their streets from 1 would share IRIs, so the town goes in front."""
    pairs = list(zip(codes, towns, strict=True))
    if max(Counter(code for code, _ in set(pairs) if code).values(), default=0) < 2:
        return codes
    return [f"{town}-{code}" if town and code else code for code, town in pairs]
