"""Holds back a download that looks like an accident."""

import msgspec

from siipipe.records.changes import Changes
from siipipe.records.distance import distance_m
from siipipe.sql import scalar
from siipipe.table import Table

FAR_M = 1000
# So few losses are ordinary news, even in a tiny file.
ALWAYS_ALLOWED = 2
LEFT_OF_A_LOST_FIELD = 0.1


class Outline(msgspec.Struct, frozen=True):
    """What the guard needs to know of a set of records, besides its keys and positions."""

    records: int
    filled: dict[str, int]  # how many records have a value in each field
    mapped: list[str]  # the fields that the key or the graph depends on


def objections(
    changes: Changes, before: Outline | None, after: Outline, max_removed: float
) -> list[str]:
    """Why these changes should not be made."""
    if before is None:
        return [] if after.records else ["it has no records"]
    if before.records and not after.records:
        return [f"it has no records, so {before.records} of {before.records} would be deleted"]
    lost = [
        f"it has lost the field {label}, which {before.filled[label]} records had"
        + (f" and {after.filled[label]} now have" if after.filled.get(label) else "")
        for label in before.mapped
        if _is_lost(label, before, after)
    ]
    if lost and (new := [label for label in after.filled if label not in before.filled]):
        lost.append(f"if it is now {' or '.join(new)}, say so in the process file instead")
    losses = _losses(changes.before, changes.after)
    if sum(losses.values()) > max(ALWAYS_ALLOWED, max_removed * before.records):
        lost += [
            f"{count} of {before.records} records {how}" for how, count in losses.items() if count
        ]
    return lost


def _is_lost(label: str, before: Outline, after: Outline) -> bool:
    """Emptied in nearly all the records that had it. A rare field may well come and go."""
    had, has = before.filled[label], after.filled.get(label, 0)
    is_common = had >= min(ALWAYS_ALLOWED + 1, before.records) > 0
    return is_common and has * before.records <= LEFT_OF_A_LOST_FIELD * had * after.records


def _losses(before: Table, after: Table) -> dict[str, int]:
    moves = after.con.execute(f"""
        SELECT old.source_lon::DOUBLE, old.source_lat::DOUBLE,
            new.source_lon::DOUBLE, new.source_lat::DOUBLE
        FROM {before} AS old JOIN {after} AS new USING (key)
        WHERE old.source_lon IS NOT NULL AND (new.source_lon IS NULL
            OR old.source_lon <> new.source_lon OR old.source_lat <> new.source_lat)""").fetchall()
    placed = [move for move in moves if move[2] is not None]
    far = [move for move in placed if distance_m(*move) > FAR_M]
    # If keys are renumbered among nearby records, each lands where another one was.
    left = {move[:2] for move in placed}
    vanished = scalar(after.con, f"SELECT count(*) FROM {before} ANTI JOIN {after} USING (key)")
    shifted = sum(move[2:] in left for move in placed if 0 < distance_m(*move) <= FAR_M)
    return {
        "would be deleted": vanished,
        "would lose their position": len(moves) - len(placed),
        "would move over a kilometre": len(far),
        "would take another record's place": shifted,
    }
