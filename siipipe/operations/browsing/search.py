"""Finding text as people type it, and sorting it as they read it."""

import re
import unicodedata

from siipipe.sql import literal

_MOST_WORDS = 10
_BETWEEN = r"[^\pL\pN]*"


def folded_sql(text: str) -> str:
    return f"lower(strip_accents({text}))"


def word_patterns(typed: str) -> list[str]:
    """For folded text, whatever its punctuation: `1R` finds `1/R`, and `S.Anna` finds `S. Anna`."""
    patterns = []
    for word in typed.split()[:_MOST_WORDS]:
        bare = "".join(
            c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)
        )
        if runs := re.findall(r"\d+|[^\W\d_]+", bare.lower()):
            patterns.append(_BETWEEN.join(runs))
    # Signs alone are looked for as they are.
    return patterns or [re.escape(word) for word in typed.split()[:_MOST_WORDS]]


def matches_sql(folded: str, pattern: str) -> str:
    return f"regexp_matches({folded}, {literal(pattern)})"


def phrase_sql(folded: str, patterns: list[str]) -> str:
    """Whether the words stand together and whole, as the best results have them."""
    return matches_sql(folded, rf"\b{_BETWEEN.join(patterns)}\b") if patterns else "true"


def natural_order_sql(text: str) -> str:
    """A final number counts by its value, so that 2 comes before 10."""
    return f"rtrim({text}, '0123456789'), length({text}), {text}"
