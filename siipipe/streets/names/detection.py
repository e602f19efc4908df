"""Tell a register's languages from the street types in it."""

from collections.abc import Sequence

from siipipe.languages.language import Language
from siipipe.streets.names.parsing import name_tokens, split_type
from siipipe.streets.names.words import street_words

Column = Sequence[str | None]

_SAMPLE = 200
# Shares of the names: enough to try no other language, and enough to count as one of the city's.
_NEARLY_ALL = 0.9
_SOME = 0.15


def sample(column: Column) -> list[str]:
    """Spread over the whole column, since registers are often sorted."""
    return [value for value in column[:: max(1, len(column) // _SAMPLE)] if value]


def languages_of(columns: Sequence[Column], known: tuple[Language, ...]) -> tuple[Language, ...]:
    """One or two of `known`, or none if no column has street types."""
    samples = [values for values in map(sample, columns) if values]
    plain = street_words(known[:1]).lists["plain_types"]
    for values in samples:
        types = [_type_of(value, known[0]) for value in values]
        if sum(map(bool, types)) >= _NEARLY_ALL * len(types) < 2 * sum(t in plain for t in types):
            return known[:1]
    scores = [(_score(values, one), one, values) for one in known for values in samples]
    score, first, values = max(scores, key=lambda item: item[0], default=(0, None, []))
    if first is None or score < _SOME:
        return ()
    others = [value if not _type_of(value, first) else "" for value in values]
    second = max(known, key=lambda one: _score(others, one))
    return (first, second) if _score(others, second) >= _SOME else (first,)


def _score(values: list[str], language: Language) -> float:
    """The share with a type. Languages share abbreviations, so a type in full counts for more."""
    words, total = street_words((language,)), 0.0
    for value in values:
        tokens = name_tokens(value, words)
        if street_type := _type_of(value, language):
            total += 1 if street_type in (tokens[0], tokens[-1]) else 0.8
    return total / len(values)


def _type_of(value: str, language: Language) -> str | None:
    words = street_words((language,))
    tokens = name_tokens(value, words)
    if len(tokens) == 1 and len(tokens[0]) == 1:  # a letter may be anything
        return None
    return split_type(tokens, words)[0] or words.closing_types.get("".join(tokens))
