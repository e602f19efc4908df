"""What is wrong with single records. Such faults are reported, and do not stop a run."""

import msgspec

from siipipe.sql import Connection

MAX_EXAMPLES = 10


class Problem(msgspec.Struct, frozen=True):
    what: str
    count: int
    examples: list[str]

    def __str__(self) -> str:
        more = "; …" if self.count > 3 else ""
        return f"{self.what}: {self.count} ({'; '.join(self.examples[:3])}{more})"


def find_problem(con: Connection, what: str, query: str) -> list[Problem]:
    """`query` gives an `ordinal` and an `example` for each case."""
    count, examples = con.execute(
        f"SELECT count(*), arg_min(example, ordinal, {MAX_EXAMPLES}) FROM ({query})"
    ).fetchall()[0]
    return [Problem(what, count, examples)] if count else []


def listed_problem(what: str, cases: list[str]) -> list[Problem]:
    return [Problem(what, len(cases), cases[:MAX_EXAMPLES])] if cases else []
