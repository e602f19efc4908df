"""What is wrong with single records. Such faults are reported, and do not stop a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec

from siipipe.sql import Connection

# A version keeps only a few examples of each problem.
_most_examples = ContextVar("most_examples", default=10)
_MOST_LISTED = 500_000


class Problem(msgspec.Struct, frozen=True):
    what: str
    count: int
    examples: list[str]

    def __str__(self) -> str:
        more = "; …" if self.count > 3 else ""
        return f"{self.what}: {self.count} ({'; '.join(self.examples[:3])}{more})"


def most_examples() -> int:
    return _most_examples.get()


@contextmanager
def with_every_example() -> Iterator[None]:
    """The problems that are found in this block list all their cases."""
    token = _most_examples.set(_MOST_LISTED)
    try:
        yield
    finally:
        _most_examples.reset(token)


def find_problem(con: Connection, what: str, query: str) -> list[Problem]:
    """`query` gives an `ordinal` and an `example` for each case."""
    count, examples = con.execute(
        f"SELECT count(*), arg_min(example, ordinal, {most_examples()}) FROM ({query})"
    ).fetchall()[0]
    return [Problem(what, count, examples)] if count else []


def listed_problem(what: str, cases: list[str]) -> list[Problem]:
    return [Problem(what, len(cases), cases[: most_examples()])] if cases else []
