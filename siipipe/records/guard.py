"""Holds back an edition that looks like an accident."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from siipipe.records.distance import distance_m
from siipipe.sql import scalar

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FAR_M = 1000
# So few losses are ordinary news, even in a tiny file.
ALWAYS_ALLOWED = 2


class Outline(msgspec.Struct, frozen=True):
    """What the guard needs to know of an edition, besides its keys and positions."""

    records: int
    filled: dict[str, int]  # how many records have a value in each field
    mapped: list[str]  # the fields that the key or the graph depends on


def objections(
    con: DuckDBPyConnection,
    tables: tuple[str, str],
    before: Outline | None,
    after: Outline,
    max_removed: float,
) -> list[str]:
    """Why the second of `tables` should not replace the first."""
    if before is None:
        return [] if after.records else ["it has no records"]
    if before.records and not after.records:
        return [f"it has no records, so {before.records} of {before.records} would be deleted"]
    lost = [
        f"it has lost the field {label}, which {before.filled[label]} records had"
        for label in before.mapped
        if not after.filled.get(label)
        and before.filled[label] >= min(ALWAYS_ALLOWED + 1, before.records) > 0
    ]
    losses = _losses(con, *tables)
    if sum(losses.values()) > max(ALWAYS_ALLOWED, max_removed * before.records):
        lost += [
            f"{count} of {before.records} records {how}" for how, count in losses.items() if count
        ]
    return lost


def _losses(con: DuckDBPyConnection, before: str, after: str) -> dict[str, int]:
    moves = con.execute(f"""
        SELECT old.source_lon::DOUBLE, old.source_lat::DOUBLE,
            new.source_lon::DOUBLE, new.source_lat::DOUBLE
        FROM {before} AS old JOIN {after} AS new USING (key)
        WHERE old.source_lon IS NOT NULL AND (new.source_lon IS NULL
            OR old.source_lon <> new.source_lon OR old.source_lat <> new.source_lat)""").fetchall()
    placed = [move for move in moves if move[2] is not None]
    vanished = scalar(con, f"SELECT count(*) FROM {before} ANTI JOIN {after} USING (key)")
    return {
        "would be deleted": vanished,
        "would lose their position": len(moves) - len(placed),
        "would move over a kilometre": sum(distance_m(*move) > FAR_M for move in placed),
    }
