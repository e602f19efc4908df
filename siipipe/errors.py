"""Failures that are reported as a message, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class SiipipeError(Exception):
    """Its message says where, what, and what to do."""


class TemporaryError(SiipipeError):
    """The same attempt may succeed later: a timeout, a busy portal, a server that is down."""


def did_you_mean(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name or, failing that, lists them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean `{by_folded[nearest[0]]}`?"
    return f"There are: {', '.join(by_folded.values())}." if by_folded else "There are none."
