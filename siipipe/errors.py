"""Failures that are reported as a message, never as a traceback."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def explained() -> Iterator[None]:
    """Turn faults of the machine, such as a full disk, into messages."""
    try:
        yield
    except Exception as error:
        if os.strerror(errno.ENOSPC) in str(error):  # whichever library has met it
            raise SiipipeError(
                "The disk is full. Free some disk space and run again; nothing is lost."
            ) from error
        duckdb = sys.modules.get("duckdb")
        of_duckdb = (duckdb.IOException, duckdb.OutOfMemoryException) if duckdb else ()
        if isinstance(error, BrokenPipeError) or not isinstance(error, (OSError, *of_duckdb)):
            raise
        raise SiipipeError(f"{error}. Put that right and run again; nothing is lost.") from error
