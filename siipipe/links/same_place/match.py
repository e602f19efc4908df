"""The same place in two sources: compare, weigh rivals, look for shared codes, and decide."""

from pathlib import Path

import numpy as np

from siipipe import sql
from siipipe.links.arrays import Array, Columns, arrays_of, table_of_arrays
from siipipe.links.same_place.compare import compare
from siipipe.links.same_place.identifiers import identified_pairs, unique_codes
from siipipe.links.same_place.memory import recall, remember
from siipipe.links.same_place.scoring import (
    Network,
    Weights,
    best_rivals,
    inputs_among_rivals,
    shipped_weights,
)
from siipipe.table import Table, new_table

SURE, WORTH_A_LOOK = 2.05, -1.9
_DUPLICATE_M = 40  # a source's two records of one place are about as near to the other's
_MOVED_M = 1000

# Each keeps a pair from being sure, whatever its score.
_DOUBTS = {
    "has_nearer_rival": "a nearer place fits better",
    "marks_differ > 0": "the names have different numbers or letters",
    "other_house * other_street > 0 AND (chain > 0 OR metres > 40)": "they may be two branches",
    "names < 2 AND has_rival": "another place is as near",
    "NOT is_placed AND same_house * same_street = 0": "only the names can be compared",
    "has_other_code": "their codes differ",
}
_REASON = """concat_ws('; ',
    CASE WHEN names < 2 THEN 'no names to compare' WHEN same_letters > 0 THEN 'same name'
        WHEN inner_covered = 1 AND outer_covered < 1 THEN 'one name is part of the other'
        WHEN inner_covered >= 0.5 THEN 'similar names' ELSE 'names differ' END,
    CASE WHEN same_house * same_street > 0 THEN 'same address'
        WHEN other_street > 0 THEN 'other street'
        WHEN other_house > 0 THEN 'other house number' END,
    if(is_placed, round(metres)::INTEGER || ' m apart', 'no position'), doubt)"""


def match_places(
    left: Table, right: Table, memory: Path | None = None, weights: Weights | None = None
) -> Table:
    """Rows of `key`, `target` (the keys of each side), `status` (matched or review) and `reason`.

    Both tables have key, name, address, lon and lat (DOUBLE), and fields (a JSON object).
    The folder `memory` speeds the next call up, and never changes its result.
    """
    weights = weights or shipped_weights()
    compared = compare(left, right, weights.alone, recall(left.con, memory) if memory else None)
    if memory:
        remember(compared, memory)
    judged = _among_rivals(compared.pairs, weights.among_rivals)
    codes = unique_codes(compared.places)
    identified = identified_pairs(codes, judged)
    return new_table(
        left.con,
        f"""SELECT x.key, y.key AS target, if(is_sure, 'matched', 'review') AS status, reason
        FROM ({_by_code_sql(identified)} UNION ALL {_by_score_sql(judged, identified, codes)})
        JOIN {compared.places} AS x ON x.id = a JOIN {compared.places} AS y ON y.id = b""",
    )


def with_rivals(pairs: Table) -> tuple[Columns, list[Array]]:
    """The rows are sorted, so that equal rivals are always chosen alike."""
    columns = arrays_of(pairs.con, f"FROM {pairs} ORDER BY a, b")
    return columns, [best_rivals(columns[side], columns["alone"]) for side in "ab"]


def _among_rivals(pairs: Table, network: Network) -> Table:
    columns, rivals = with_rivals(pairs)
    alone, metres, rows = columns["alone"], columns["metres"], np.arange(len(columns["a"]))
    scores = network.score(inputs_among_rivals(columns, rivals))
    found = {
        "score": np.where(columns["names"] == 2, scores, alone),
        "has_rival": np.any([rival != rows for rival in rivals], axis=0),
        "is_best": np.all([(rival == rows) | (alone[rival] < alone) for rival in rivals], axis=0),
        "has_nearer_rival": np.any(
            [(alone[r] > alone) & (metres[r] + _DUPLICATE_M < metres) for r in rivals], axis=0
        ),
    }
    return table_of_arrays(pairs.con, {**columns, **found})


def _by_code_sql(identified: Table) -> str:
    """Two kinds of code may disagree about a place's partner, and then neither is sure."""
    return f"""
        SELECT a, b, coalesce(min(metres), 0) <= {_MOVED_M}
                AND count(*) OVER (PARTITION BY a) = 1 AND count(*) OVER (PARTITION BY b) = 1
                AS is_sure,
            concat_ws('; ', 'same ' || min(a_label), round(min(metres))::INTEGER || ' m apart')
                AS reason
        FROM {identified} GROUP BY a, b"""


def _by_score_sql(judged: Table, identified: Table, codes: Table) -> str:
    doubts = " ".join(f"WHEN {test} THEN {sql.literal(why)}" for test, why in _DOUBTS.items())
    coded = f"""SELECT id FROM {codes} WHERE (side, label) IN (
        SELECT 0, a_label FROM {identified} UNION SELECT 1, b_label FROM {identified})"""
    return f"""
        SELECT a, b, score >= {SURE} AND doubt IS NULL, {_REASON} FROM (
            SELECT *, CASE {doubts} END AS doubt FROM (
                SELECT *, a IN ({coded}) AND b IN ({coded}) AS has_other_code
                FROM {judged} ANTI JOIN {identified} USING (a) ANTI JOIN {identified} AS i USING (b)
                WHERE score >= {WORTH_A_LOOK}))"""
