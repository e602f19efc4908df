"""Checks on whole records: that they are still there, and still where they were."""

from collections.abc import Iterator

from siipipe.records.distance import distance_sql
from siipipe.records.guard.case import Case
from siipipe.records.guard.fields import new_labels
from siipipe.table import rows_of
from siipipe.wording import counted

FAR_M = 1000
# More than rounding to three decimals moves a point, and less than a wrong datum does.
SHIFT_M = 75

_METRES = distance_sql(
    *(f"{side}.source_{axis}::DOUBLE" for side in ("old", "new") for axis in ("lon", "lat"))
)


def none_left(case: Case) -> Iterator[str]:
    had = case.outcome.counts.removed
    if case.after.records or not (had or case.is_first):
        return
    cause, loss = "it has no records", f", so {had} of {had} would be deleted" if had else ""
    if rows := sum(one.count for one in case.problems if "`where`" in one.what):
        cause = f"`where` matches none of its {counted(rows, 'record')}"
        loss += f" (its new fields are {', '.join(new)})" if (new := new_labels(case)) else ""
    yield cause + loss


def gone_or_moved(case: Case) -> Iterator[str]:
    losses = {"would be deleted": case.changes.counts.removed} | _moves(case)
    if case.is_many(sum(losses.values()), case.before.records):
        for how, count in losses.items():
            if count:
                yield f"{count} of {case.before.records} records {how}"


def _moves(case: Case) -> dict[str, int]:
    if not case.changes.counts.modified:
        return {}
    # If keys are renumbered among nearby records, each lands where another one was.
    query = f"""
        WITH moves AS (
            SELECT old.source_lon || ' ' || old.source_lat AS start, {_METRES} AS metres,
                new.source_lon || ' ' || new.source_lat AS finish
            FROM {case.edited} WHERE start IS NOT NULL AND start IS DISTINCT FROM finish)
        SELECT count(*) FILTER (finish IS NULL) AS "would lose their position",
            count(*) FILTER (metres > {FAR_M}) AS "would move over a kilometre",
            count(*) FILTER (metres > 0 AND metres <= {FAR_M} AND finish IN (
                SELECT start FROM moves WHERE finish IS NOT NULL
            )) AS "would take another record's place"
        FROM moves"""
    return rows_of(case.edited.con, query)[0]


def shifted(case: Case) -> Iterator[str]:
    """As when coordinates are cut short, or are given in another datum."""
    placed = case.after.traits.get("position", 0)
    if not case.is_most(case.changes.counts.modified, placed):
        return
    if case.is_most(moved := case.edited.count(f"{_METRES} > {SHIFT_M}"), placed):
        yield f"{moved} of {placed} records would move over {SHIFT_M} m"
