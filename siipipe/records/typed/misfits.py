"""Values that do not fit their field's type. They are reported, and stay in the history only."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from siipipe.records.problems import Problem, most_examples
from siipipe.records.typed import dates, numbers
from siipipe.records.typed.types import NUMBERS, Reader
from siipipe.sql import literal
from siipipe.table import Table, new_table

_LONGEST_EXAMPLE = 80


class _Evidence(NamedTuple):
    """Conditions on a value: it fits only its format, only the opposite one, or both."""

    agrees: str
    disagrees: str
    reads_two_ways: str


class Misfits(NamedTuple):
    problems: dict[str, Problem]  # by label
    # For a field with values that would fit and yet be wrong, the SQL of its text without them.
    safe_texts: dict[str, str]


def find_misfits(
    table: Table, keys: Table, texts: Mapping[str, str], readers: Mapping[str, Reader]
) -> Misfits:
    """`texts` has each field's SQL over the table.

    A value that would fit and yet be wrong is a misfit too: beside 3.5 and 12.25, 1.234 is no
    thousand, and beside 02/13/2020, 05/02/2020 is not in February.
    """
    alike: dict[Reader, dict[str, str]] = defaultdict(dict)
    for label, reader in readers.items():
        if reader.type != "text":
            alike[reader][label] = texts[label]
    problems, safe_texts = {}, {}
    for reader, fields in alike.items():
        values = _distinct_values(table, fields)
        for label, is_contradicted in _unsound_fields(values, reader):
            text, evidence = fields[label], _evidence(reader, fields[label])
            is_misfit = f"{reader.sql(text)} IS NULL"
            what = f"values of {label} that are not of the type {reader.type}, and not published"
            if is_contradicted and evidence:
                is_misfit += f" OR {evidence.reads_two_ways}"
                what = f"values of {label} that go against its `format`, and are not published"
                safe_texts[label] = f"if({evidence.reads_two_ways}, NULL, {text})"
            problems[label] = _problem(table, keys, what, text, is_misfit)
        values.drop()
    found = [label for label in readers if label in problems and problems[label].count]
    return Misfits({label: problems[label] for label in found}, safe_texts)


def _distinct_values(table: Table, fields: Mapping[str, str]) -> Table:
    """One long table, so that a type's SQL is planned once and reads each value once."""
    labels, texts = ", ".join(map(literal, fields)), ", ".join(fields.values())
    cells = f"SELECT unnest([{labels}]) AS label, unnest([{texts}]) AS text FROM {table}"
    return new_table(table.con, f"SELECT DISTINCT * FROM ({cells}) WHERE text IS NOT NULL")


def _unsound_fields(values: Table, reader: Reader) -> list[tuple[str, bool]]:
    """The labels that have misfits, and whether their values contradict their format."""
    is_contradicted = "false"
    if evidence := _evidence(reader, "text"):
        is_contradicted = (
            f"count(*) FILTER ({evidence.disagrees}) > count(*) FILTER ({evidence.agrees})"
            f" AND bool_or({evidence.reads_two_ways})"
        )
    return values.con.execute(f"""
        SELECT label, {is_contradicted} AS is_contradicted FROM {values} GROUP BY label
        HAVING is_contradicted OR count({reader.sql("text")}) < count(*)""").fetchall()


def _evidence(reader: Reader, text: str) -> _Evidence | None:
    if reader.type in NUMBERS:
        mark = reader.decimal_mark
        return _Evidence(
            numbers.shows_mark(text, mark),
            numbers.shows_mark(text, numbers.other_mark(mark)),
            numbers.matches(text, numbers.TWO_WAYS),
        )
    if reader.type in ("date", "dateTime") and (day := dates.place_of_day(reader.date_format)):
        return _Evidence(
            dates.is_over_twelve(text, day),
            dates.is_over_twelve(text, 3 - day),
            dates.reads_two_ways(text),
        )
    return None


def _problem(table: Table, keys: Table, what: str, text: str, is_misfit: str) -> Problem:
    example = f"key || ': ' || left({text}, {_LONGEST_EXAMPLE})"
    count, examples = table.con.execute(f"""
        SELECT count(*), arg_min({example}, ordinal, {most_examples()})
        FROM {table} JOIN {keys} USING (ordinal)
        WHERE {text} IS NOT NULL AND ({is_misfit})""").fetchall()[0]
    return Problem(what, count, examples or [])
