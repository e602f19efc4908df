"""The records that two versions do not have in common, as values that can be compared."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import Any

import msgspec

from siipipe.records.distance import distance_m
from siipipe.records.flat import field_sql
from siipipe.records.identity.texts import plain
from siipipe.sql import literal
from siipipe.table import Table, new_table

SAME_SPOT_M = 1
# A position with fewer decimals than this is a town's, and not a spot.
FEWEST_DECIMALS = 3
# Labels that no field has, for a record's position and its line or polygon.
SPOT, SHAPE = "\tspot", "\tshape"
_SAMPLE = 100
Cell = tuple[str, str]  # a label and its plain text


class Candidate(msgspec.Struct, eq=False, dict=True):
    id: str
    is_removed: bool
    values: dict[str, str]
    lon: float | None = None
    lat: float | None = None

    @cached_property
    def decimals(self) -> int:
        return max(len(repr(axis).partition(".")[2]) for axis in (self.lon, self.lat))

    @property
    def spot(self) -> Cell:
        return SPOT, f"{self.lon} {self.lat}"

    def metres_from(self, other: "Candidate") -> float | None:
        """0 on the same spot, which a position shares with its own rounding."""
        if self.lon is None or self.lat is None or other.lon is None or other.lat is None:
            return None
        metres = distance_m(self.lon, self.lat, other.lon, other.lat)
        coarse, fine = sorted((self.decimals, other.decimals))
        gap = max(abs(self.lon - other.lon), abs(self.lat - other.lat))
        is_rounded = FEWEST_DECIMALS <= coarse < fine and gap <= 0.51 * math.pow(10, -coarse)
        return 0 if is_rounded or metres <= SAME_SPOT_M else metres


def read_candidates(records: Table, ignored: Collection[str]) -> list[Candidate]:
    """`records` has `id`, `is_removed` and the source's columns."""
    rows = records.con.execute(f"""
        SELECT id::VARCHAR, is_removed, fields, source_lon::DOUBLE, source_lat::DOUBLE, md5(wkt)
        FROM {records} ORDER BY is_removed, length(id::VARCHAR), id""").fetchall()
    spelling, candidates = cache(plain), []
    for id, is_removed, fields, lon, lat, shape in rows:
        cells = json.loads(fields).items()
        values = {label: spelling(text) for label, text in cells if label not in ignored}
        if shape:
            values[SHAPE] = shape
        candidates.append(Candidate(id, is_removed, values, lon, lat))
    return candidates


class Unchanged:
    """The records that both versions have. They are only counted, since they are most of a file."""

    def __init__(self, records: Table, changed: Iterable[Table], labels: Collection[str]) -> None:
        self.con, self.size = records.con, records.count()
        # A few of them show which fields tell records apart. Their order in the file is no matter.
        some = f"FROM {records} ORDER BY hash(fields) LIMIT {_SAMPLE}"
        sample = new_table(self.con, some)
        self.sample = read_candidates(sample, ())
        fields = sorted(set(labels) - {SHAPE})
        wanted = " UNION ALL ".join(_cells_sql(one, fields) for one in (*changed, sample))
        self._cells = f"({_cells_sql(records, fields)}) SEMI JOIN ({wanted}) USING (label, text)"

    @cached_property
    def counts(self) -> Counter[Cell]:
        """How many of them have each value that a changed or sampled record has."""
        counts: Counter[Cell] = Counter()
        for cell, count in self._by_cell("count(*)"):
            counts[cell] += count
        return counts

    @cached_property
    def holders(self) -> dict[Cell, set[object]]:
        holders: dict[Cell, set[object]] = defaultdict(set)
        for cell, ids in self._by_cell("list(id)"):
            holders[cell].update(ids)
        return holders

    def _by_cell(self, aggregate: str) -> list[tuple[Cell, Any]]:
        query = f"SELECT label, text, {aggregate} FROM {self._cells} GROUP BY ALL"
        rows = self.con.execute(query).fetchall() if self.size else []
        return [((label, text if label == SPOT else plain(text)), of) for label, text, of in rows]


def _cells_sql(records: Table, labels: list[str]) -> str:
    spot = "source_lon::DOUBLE || ' ' || source_lat::DOUBLE"
    texts = f"list_append({field_sql('fields', labels)}, {spot})" if labels else f"[{spot}]"
    names = ", ".join(map(literal, [*labels, SPOT]))
    return f"SELECT id, unnest([{names}]) AS label, unnest({texts}) AS text FROM {records}"
