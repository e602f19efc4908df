"""The [hints] of the language files: words in a label that suggest what its field holds."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from siipipe.accents import without_accents
from siipipe.languages.language import known_languages

_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{3})(?=\d)")


@cache
def plain_words(label: str) -> str:
    """`N° Voie` is `n voie`, and `LavatoryID` is `lavatory id`."""
    bare = without_accents(label.replace("º", " "))
    return " ".join(_GAP.sub(" ", bare).casefold().split())


@cache
def word_pattern(words: str) -> re.Pattern[str]:
    """Finds any of these words, written as it.toml explains, in the result of `plain_words`."""
    signs = {"*": r"\w*", "?": r"\w", "_": " ", "!": "^"}
    longest_first = sorted(words.split(), key=len, reverse=True)
    choices = "|".join(word.translate(str.maketrans(signs)) for word in longest_first)
    return re.compile(rf"\b(?:{choices})\b" if choices else "(?!)")


@cache
def _hints() -> dict[str, dict[str, str]]:
    return {one.code: one.table("hints", dict[str, str]) for one in known_languages()}


def hint_words(hint: str, language: str | None = None) -> list[str]:
    """Of every language, unless one is given, since a file's labels often mix them."""
    tables = [_hints().get(language, {})] if language else _hints().values()
    return [word for table in tables for word in table.get(hint, "").split()]


@cache
def hint_pattern(hint: str, language: str | None = None) -> re.Pattern[str]:
    return word_pattern(" ".join(hint_words(hint, language)))


def is_labelled(label: str, *hints: str) -> bool:
    return any(hint_pattern(hint).search(plain_words(label)) for hint in hints)


def guess_language(labels: Iterable[str], texts: Iterable[str]) -> str | None:
    """A word counts for less the more languages have it. Labels are often English anywhere."""
    scores: Counter[str] = Counter()
    for label in labels:
        found = [code for code in _hints() if _knows(code, plain_words(label))]
        scores.update({code: (0.3 if code == "en" else 1) / len(found) for code in found})
    words = Counter(word for text in texts for word in set(plain_words(text).split()))
    in_values: Counter[str] = Counter()
    for word, count in words.most_common(500):
        found = [code for code in _hints() if hint_pattern("common", code).fullmatch(word)]
        in_values.update({code: count**0.5 / len(found) for code in found})
    if in_values and not in_values["en"]:
        del scores["en"]
    scores += in_values
    (best, score), (_, next_score), *_ = [*scores.most_common(), (None, 0), (None, 0)]
    return best if score >= 1 and score > 1.2 * next_score else None


def _knows(language: str, words: str) -> bool:
    hints = _hints()[language]
    return any(
        hint_pattern(hint, language).search(words)
        for hint in hints
        if hint not in ("common", "plural")
    )
