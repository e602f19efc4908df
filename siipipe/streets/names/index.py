"""Find the streets that a name may mean, without reading the whole register."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from siipipe.streets.names.fit import (
    MISSPELT,
    OTHER_ARTICLES,
    OTHER_TYPE,
    PARTIAL,
    SAME,
    Fit,
    fit,
)
from siipipe.streets.names.pairing import is_distinctive
from siipipe.streets.names.parsing import (
    Name,
    has_type,
    key_of,
    name_tokens,
    parse_name,
    spelling_key,
    tokens_of,
)
from siipipe.streets.names.typos import MIN_LETTERS, near_spellings
from siipipe.streets.names.words import StreetWords

# More names than this are narrowed down by the address's other words before they are compared.
_FEW_NAMES = 12
_MAX_UNTYPED_SHARE = 0.2
_SORTED_NAME = re.compile(r"(.+?)[,(] *([^,()]+)\)?")


class Candidate(NamedTuple):
    code: str
    fit: Fit


class StreetIndex:
    def __init__(self, streets: Iterable[tuple[str, str]], words: StreetWords) -> None:
        """`streets` are pairs of code and name."""
        self._words = words
        self._codes: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, Name] = {}
        self._keys_by_word: dict[str, set[str]] = defaultdict(set)
        self._keys_by_type: dict[str | None, set[str]] = defaultdict(set)
        double_names = []
        for code, name in streets:
            tokens = tokens_of(name)
            key = key_of(tokens)
            self._codes[key].add(code)
            if key not in self._names:
                self._add(key, _official_name(name, tokens, words))
                double_names += [(key, name)] if " - " in name or " / " in name else []
        self._add_aliases(
            [alias for key, name in double_names for alias in self._halves(key, name)]
        )
        self._add_aliases(list(self._own_types()))
        self._keys_by_initial = cache(self._with_initial)
        self._near_words = cache(self._find_near_words)
        self.candidates = cache(self._find_candidates)

    def __len__(self) -> int:
        return len(self._codes)

    def _add(self, key: str, name: Name) -> None:
        self._names[key] = name
        self._keys_by_type[name.type].add(key)
        for word in name.words:
            self._keys_by_word[word.text].add(key)

    def _add_aliases(self, aliases: list[tuple[str, str]]) -> None:
        """Pairs of a name's key and another name for its street. A street's own name wins."""
        for key, name in [pair for pair in aliases if spelling_key(pair[1]) not in self._names]:
            self._codes[spelling_key(name)] |= self._codes[key]
            self._add(spelling_key(name), parse_name(name_tokens(name, self._words), self._words))

    def _halves(self, key: str, name: str) -> list[tuple[str, str]]:
        """`VIA ROMA - ROMSTRASSE` has two names. In Italy, other second halves are districts."""
        halves = [half for half in re.split(" [-/] ", name) if has_type(half, self._words)]
        return [(key, half) for half in halves if halves[1:] or not self._words.surnames_alone]

    def _own_types(self) -> Iterator[tuple[str, str]]:
        """Where most names open with a type, GLL may be the register's way to write one."""
        untyped = self._keys_by_type[None]
        if len(untyped) > len(self._names) * _MAX_UNTYPED_SHARE:
            return
        types = sorted(set(self._words.types.values()))
        for key in untyped:
            first, _, rest = key.partition(" ")
            if rest and 2 <= len(first) <= 4 and first.isalpha():
                is_spelt_out = re.compile(".*".join(first)).match
                yield from ((key, f"{full} {rest}") for full in filter(is_spelt_out, types))

    def _find_candidates(self, street: str) -> list[Candidate]:
        """Best first."""
        key = spelling_key(street)
        fits = {key: SAME} if key in self._codes else self._fits(name_tokens(street, self._words))
        best: dict[str, Fit] = {}
        for name_key, name_fit in sorted(fits.items(), key=lambda item: item[1]):
            best.update(dict.fromkeys(self._codes[name_key], name_fit))
        ranked = sorted(best.items(), key=lambda item: (-item[1].score, item[0]))
        return [Candidate(*item) for item in ranked]

    def _fits(self, tokens: list[str]) -> dict[str, Fit]:
        name = parse_name(tokens, self._words)
        fits = self._compare(name)
        if not _any_sure(fits):
            for respaced, letters in self._respacings(tokens):
                for key, found in self._compare(parse_name(respaced, self._words)).items():
                    if found.score > MISSPELT.score and letters in key.replace(" ", ""):
                        fits[key] = found
        if not _any_sure(fits):
            fits |= self._compare(name, with_typos=True)
        if len(fits) < 2:
            return fits
        fits |= self._namesakes(fits)
        return fits if name.type else self._with_implied_type(fits)

    def _namesakes(self, fits: dict[str, Fit]) -> dict[str, Fit]:
        """ANTONIO GRAMSCI IN CANTALUPO is no rival to ANTONIO GRAMSCI, whose name it extends."""
        sure = tuple(f"{key} " for key, found in fits.items() if found.is_sure)
        return {
            key: PARTIAL for key, found in fits.items() if found.is_rival and key.startswith(sure)
        }

    def _with_implied_type(self, fits: dict[str, Fit]) -> dict[str, Fit]:
        """`MAYOR 5` is in CALLE MAYOR, even if there is a TRAVESIA MAYOR."""
        implied = {
            key for key in fits if self._names[key].type in self._words.lists["implied_types"]
        }
        if not any(fits[key].score >= OTHER_ARTICLES.score for key in implied):
            return fits
        return {
            key: OTHER_TYPE if key not in implied and found.is_sure else found
            for key, found in fits.items()
        }

    def _compare(self, name: Name, with_typos: bool = False) -> dict[str, Fit]:
        return {
            key: found
            for key in self._shortlist(name, with_typos)
            if (found := fit(name, self._names[key], self._keys_by_word, self._words))
        }

    def _shortlist(self, name: Name, with_typos: bool) -> set[str]:
        """The names that share one of the address's two rarest words, first names aside."""
        full = [word.text for word in name.words if not word.is_short]
        distinctive = [word.text for word in name.words if is_distinctive(word)] or full[-1:]
        keys = {text: self._with_word(text, with_typos) for text in full}
        rarest = sorted((keys[text] for text in distinctive if keys[text]), key=len)[:2]
        filters = [
            keys.get(word.text) or self._keys_by_initial(word.text[0]) for word in name.words
        ]
        filters.append(self._keys_by_type.get(name.type, set()))
        shortlist: set[str] = set()
        for names in rarest:
            for allowed in filters:
                if len(names) > _FEW_NAMES:
                    names = names & allowed or names
            if not shortlist or len(names) <= _FEW_NAMES:
                shortlist |= names
        return shortlist

    def _with_word(self, text: str, with_typos: bool) -> set[str]:
        keys = self._keys_by_word.get(text, set())
        if (
            with_typos
            and len(text) >= MIN_LETTERS - 1
            and text not in self._words.lists["first_names"]
        ):
            return keys.union(*(self._keys_by_word[near] for near in self._near_words(text)))
        return keys

    def _find_near_words(self, text: str) -> set[str]:
        return self._keys_by_word.keys() & near_spellings(text)

    def _with_initial(self, letter: str) -> set[str]:
        return set().union(
            *(keys for word, keys in self._keys_by_word.items() if word[0] == letter)
        )

    def _respacings(self, tokens: list[str]) -> Iterator[tuple[list[str], str]]:
        """The tokens with two joined or one split, as the register has them, and those letters."""
        known = self._keys_by_word
        heads = (known, self._words.particles, self._words.spellings, self._words.compass)
        for at, token in enumerate(tokens):
            if at and (joined := tokens[at - 1].rstrip(".'") + token) in known:
                yield [*tokens[: at - 1], joined, *tokens[at + 1 :]], joined
            for cut in range(1, len(token) - 2):
                head, tail = token[:cut], token[cut:]
                if tail in known and any(head in listed for listed in heads):
                    yield [*tokens[:at], head, tail, *tokens[at + 1 :]], token


def _official_name(text: str, tokens: list[str], words: StreetWords) -> Name:
    """Some registers put the type or the article last: `GAMBETTA (RUE LEON)`, `CALLE CRUZ, LA`."""
    name = parse_name(name_tokens(text, words) if words.respellings else tokens, words)
    if text[-1:] != ")" and "," not in text:
        return name
    start, end = parts.groups() if (parts := _SORTED_NAME.fullmatch(text)) else (text, "")
    if not name.type and has_type(end, words):
        return parse_name(name_tokens(f"{end} {start}", words), words)
    if words.particles.issuperset(spelling_key(end).split()):
        return parse_name(name_tokens(start, words), words)
    return name


def _any_sure(fits: dict[str, Fit]) -> bool:
    return any(found.is_sure for found in fits.values())
