"""Checks on the fields that the graph depends on: that they still have values of their kind."""

from collections.abc import Iterator

from siipipe.records.guard.case import ALWAYS_ALLOWED, Case, texts_sql
from siipipe.records.guard.outline import Outline
from siipipe.records.labels import find_label
from siipipe.records.templates import FIELD
from siipipe.sql import identifier, scalar
from siipipe.wording import toml_text

LEFT_OF_A_LOST_FIELD = 0.1


def emptied(case: Case) -> Iterator[str]:
    before, after = case.before, case.after
    for label in before.mapped:
        had, has = before.filled[label], after.filled.get(label, 0)
        if _is_lost(had, has, before, after) or has_lost_most(case, had, has, before):
            yield (
                f"it has lost the field {label}, which {had} records had"
                f"{f' and {has} now have' if has else ''}{_advice(case, label)}"
            )


def _is_lost(had: int, has: int, before: Outline, after: Outline) -> bool:
    """Emptied in nearly all the records that had it. A rare field may well come and go."""
    is_enough = had >= min(ALWAYS_ALLOWED + 1, before.records) > 0
    return is_enough and has * before.records <= LEFT_OF_A_LOST_FIELD * had * after.records


def has_lost_most(case: Case, had: int, has: int, before: Outline) -> bool:
    return case.is_most(*shortfall(had, has, before, case.after))


def shortfall(had: int, has: int, before: Outline, after: Outline) -> tuple[float, float]:
    """How many records lack what most had, and how many should have it.

    Records that are removed or added do not count. What few had may go with the few.
    """
    if 2 * had <= before.records:
        return 0, 0
    expected = had * min(1, after.records / before.records)
    return expected - has, expected


def new_labels(case: Case) -> list[str]:
    """The fields that had no values before."""
    filled = case.after.filled
    new = [label for label in filled if filled[label] and not case.before.filled.get(label)]
    return [] if case.is_first else new


def _advice(case: Case, label: str) -> str:
    if not (new := _successor(case, label)):
        return ""
    for setting in ("name", "address", "telephone", "description", "city", "province"):
        old = getattr(case.rules, setting) or ""
        mended = FIELD.sub(lambda one: f"{{{new}}}" if find_label(one[1], [label]) else one[0], old)
        if mended != old:
            return f" (if it is now {new}, set `{setting} = {toml_text(mended)}`)"
    # This serves whatever reads the field: a default, the key, [publish] or the model.
    line = f"{toml_text(label)} = {toml_text(identifier(new))}"
    return f" (if it is now {new}, add `{line}` under [fields])"


def _successor(case: Case, label: str) -> str | None:
    """The new field that has the most of a lost field's values."""
    if len(new := new_labels(case)) < 2:
        return next(iter(new), None)
    before, after = case.changes.before, case.changes.after
    had = f"SELECT {texts_sql('old', [label])}[1] FROM {before} AS old"
    number = scalar(
        after.con,
        f"""SELECT number FROM (
            SELECT unnest({texts_sql("new", new)}) AS text, unnest(range({len(new)})) AS number
            FROM {after} AS new)
        GROUP BY number ORDER BY count(*) FILTER (text IN ({had})) DESC, number LIMIT 1""",
    )
    return new[int(number)]


def misfitting(case: Case) -> Iterator[str]:
    """So many at once mean that the publisher has changed how it writes the field."""
    before, after = case.before, case.after
    for label, count in after.misfits.items():
        values = after.filled.get(label, after.records)
        usual = before.misfits.get(label, 0) * values / (before.filled.get(label) or values or 1)
        if not case.is_first and case.is_many(count - usual, values):
            yield f"{count} of {values} values of {label} do not fit its type"
