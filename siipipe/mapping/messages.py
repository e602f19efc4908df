"""Failures of a mapping, as messages that say where in the model they are."""

from collections.abc import Iterator
from contextlib import contextmanager

from siipipe.errors import SiipipeError


class OutOfMemoryError(SiipipeError):
    """DuckDB needed more than its limit for something that it cannot spill to disk."""


@contextmanager
def failing_as(summary: str) -> Iterator[None]:
    """Turns DuckDB's errors, such as faulty SQL or a full disk, into messages."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        kind = OutOfMemoryError if isinstance(error, duckdb.OutOfMemoryException) else SiipipeError
        reason = str(error).partition("\n\n")[0]  # the rest quotes our own SQL
        raise kind(f"{summary}: {reason}") from None


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except SiipipeError as error:
        raise type(error)(f"{place}: {str(error).removeprefix(f'{place}: ')}") from None
