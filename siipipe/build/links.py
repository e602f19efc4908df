"""A process's links, from its live records and those of the processes that it names."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import msgspec

from siipipe.build.link_inputs import Inputs, Rule
from siipipe.build.live import Live
from siipipe.links.decisions import apply_decisions
from siipipe.links.references import find_references
from siipipe.records.flat import field_sql
from siipipe.records.labels import require_label
from siipipe.records.problems import Problem, find_problem, listed_problem
from siipipe.sql import Connection, literal
from siipipe.table import Table, new_table, new_view
from siipipe.workspace.links import Doubt, decided_pairs


class Found(msgspec.Struct, frozen=True):
    pairs: Table  # has `key` and `target`
    problems: list[Problem]
    doubts: list[Doubt] = []


class Linking(msgspec.Struct, frozen=True):
    lines: Table  # of N-Triples, each once
    problems: list[Problem]
    doubts: list[Doubt]


class Side(msgspec.Struct, frozen=True):
    live: Live
    records: Table

    @property
    def name(self) -> str:
        return self.live.process.name


def build_links(con: Connection, source: str, inputs: Inputs, memory: Path | None) -> Linking:
    """The folder `memory` speeds the next linking up."""
    rules, live = inputs.rules, inputs.live
    side = cache(lambda name: Side(live[name], linkable_records(con, live[name])))
    finders: dict[str, Callable[[Rule, Side, Side], Found]] = {
        "link": _references,
        "within": _areas,
        "same_as": partial(_same_places, memory),
    }
    found = {rule: finders[rule.kind](rule, side(source), side(rule.target)) for rule in rules}
    parts = [
        f"""SELECT x.iri || {literal(f" <{rule.predicate}> ")} || y.iri || ' .' AS line
        FROM {one.pairs} AS pair JOIN {side(source).records} AS x ON x.key = pair.key
        JOIN {side(rule.target).records} AS y ON y.key = pair.target"""
        for rule, one in found.items()
    ]
    lines = " UNION ALL ".join(parts) or "SELECT NULL::VARCHAR AS line"
    return Linking(
        new_table(con, f"SELECT DISTINCT line FROM ({lines}) WHERE line IS NOT NULL"),
        [problem for one in found.values() for problem in one.problems],
        [doubt for one in found.values() for doubt in one.doubts],
    )


def linkable_records(con: Connection, live: Live) -> Table:
    """A position from the street register may be the street's own, in another area."""
    exact = "if(position_origin IS NULL, {0}, NULL) AS {0}"
    positions = ", ".join(map(exact.format, ("lon", "lat")))
    return new_view(con, f"SELECT * REPLACE ({positions}) FROM {live.records(con)}")


def _references(rule: Rule, own: Side, other: Side) -> Found:
    con = own.records.con

    def values(side: Side, label: str | None, setting: str) -> Table:
        value = "key"
        if label is not None:
            value = field_sql("fields", require_label(label, side.live.labels, setting))
        return new_table(con, f"SELECT key, {value} AS value FROM {side.records}")

    pairs = find_references(values(own, rule.field, "publish"), values(other, rule.by, "by"))
    what = f"records whose {rule.field} names no single record of {other.name}"
    lost = (
        f"SELECT key AS ordinal, key || ': ' || value AS example FROM {pairs} WHERE target IS NULL"
    )
    return Found(pairs, find_problem(con, what, lost))


def _areas(_: Rule, own: Side, other: Side) -> Found:
    from siipipe.links.within import find_within

    con = own.records.con
    pairs = find_within(own.records, other.records)
    if own.name == other.name:
        return Found(new_view(con, f"FROM {pairs} WHERE key <> target"), [])
    outside = (
        f"SELECT key AS ordinal, key AS example FROM {own.records} ANTI JOIN {pairs} USING (key)"
    )
    return Found(pairs, find_problem(con, f"records in no area of {other.name}", outside))


def _same_places(memory: Path | None, _: Rule, own: Side, other: Side) -> Found:
    from siipipe.links.same_place.match import match_places

    con, process = own.records.con, own.live.process
    decided = decided_pairs(process, other.name)
    found = match_places(own.records, other.records, memory and memory / other.name)
    found = apply_decisions(found, decided, own.records, other.records)
    rows = con.execute(f"""
        SELECT {literal(own.name)}, x.key, x.name, {literal(other.name)}, y.key, y.name, reason
        FROM {found} AS pair JOIN {own.records} AS x ON x.key = pair.key
        JOIN {other.records} AS y ON y.key = pair.target
        WHERE status = 'review' ORDER BY x.key, y.key""")
    doubts = [Doubt(*row) for row in rows.fetchall()]
    what = f"pairs with {other.name} that wait for `siipipe links review`"
    problems = listed_problem(what, [f"{one.key} and {one.target_key}" for one in doubts])
    return Found(new_view(con, f"FROM {found} WHERE status = 'matched'"), problems, doubts)
