"""From two sources' records to scored pairs. With a memory, only changed places are compared."""

import numpy as np

from siipipe.links.arrays import arrays_of, table_of_arrays
from siipipe.links.same_place import candidates
from siipipe.links.same_place.evidence import evidence_sql
from siipipe.links.same_place.memory import Memory
from siipipe.links.same_place.places import describe, word_weights
from siipipe.links.same_place.scoring import HOPELESS, Network, score_alone
from siipipe.table import Table, new_table, new_view

_PAIRS_AT_ONCE = 250_000  # bounds the memory
# What the second network and the reasons need of the evidence.
_KEPT = (
    *("a", "b", "metres", "is_placed", "names", "distance", "outer_covered", "inner_covered"),
    *("same_letters", "same_house", "other_house", "same_street", "other_street"),
    *("marks_differ", "chain"),
)


def compare(left: Table, right: Table, network: Network, earlier: Memory | None) -> Memory:
    places = describe_sides(left, right, earlier)
    weights = word_weights(places)
    clues = new_table(places.con, candidates.clues_sql(places, weights))
    crowded = candidates.crowded_blocks(clues)
    stale = _stale(places, weights, clues, crowded, earlier)
    new = candidate_pairs(places, f"FROM {clues} ANTI JOIN {crowded} USING (block)", stale)
    clues.drop()
    parts = [f"FROM {part}" for part in _scored(new, places, weights, network)]
    if earlier:
        same = f"(SELECT id FROM {places} ANTI JOIN {stale} USING (id))"
        parts.append(f"FROM {earlier.pairs} WHERE is_placed AND a IN {same} AND b IN {same}")
    return Memory(places, weights, crowded, new_table(places.con, " UNION ALL ".join(parts)))


def describe_sides(left: Table, right: Table, earlier: Memory | None) -> Table:
    """A place's `id` is a hash of all that is read of it, so a changed record is a new place."""
    records = " UNION ALL ".join(
        f"""SELECT hash(concat_ws(chr(31), {side}, key, coalesce(name, ''), coalesce(address, ''),
                coalesce(fields, '')), lon, lat) AS id,
            {side}::TINYINT AS side, key, name, address, lon, lat, fields FROM {table}"""
        for side, table in enumerate((left, right))
    )
    if earlier is None:
        return new_table(left.con, describe(records))
    return new_table(
        left.con,
        f"""WITH records AS MATERIALIZED ({records})
        FROM {earlier.places} SEMI JOIN records USING (id)
        UNION ALL {describe(f"FROM records ANTI JOIN {earlier.places} USING (id)")}""",
    )


def candidate_pairs(places: Table, clues: str, stale: Table) -> Table:
    """`a` and `b`: the pairs with a stale place, and those with a place that has no position."""
    is_stale = f"id IN (FROM {stale})"
    from_left = candidates.nearby_pairs_sql(f"{clues} WHERE side = 0 AND {is_stale}", clues)
    from_right = candidates.nearby_pairs_sql(
        f"{clues} WHERE side = 1 AND {is_stale}", f"{clues} WHERE side = 0 AND NOT {is_stale}"
    )
    parts = [f"SELECT one AS a, other AS b FROM ({from_left})"]
    if places.count() > stale.count():
        parts.append(f"SELECT other, one FROM ({from_right})")
    if places.count("lon IS NULL"):
        parts.append(f"({candidates.unplaced_pairs_sql(places)})")
    return new_table(places.con, " UNION ALL ".join(parts))


def _stale(
    places: Table, weights: Table, clues: Table, crowded: Table, earlier: Memory | None
) -> Table:
    """The ids of places that are new, or whose words' weights or whose clues have changed."""
    if earlier is None:
        return new_view(places.con, f"SELECT id FROM {places}")
    return new_table(
        places.con,
        f"""WITH reweighed AS (SELECT word FROM ({_differing(weights, earlier.weights)}))
        SELECT id FROM {places} ANTI JOIN {earlier.places} USING (id)
        UNION SELECT id FROM (SELECT id, unnest(words) AS word FROM {places})
            SEMI JOIN reweighed USING (word)
        UNION SELECT id FROM {places} WHERE '=' || main_part IN (FROM reweighed)
        UNION SELECT id FROM {clues} WHERE block IN ({_differing(crowded, earlier.crowded)})""",
    )


def _differing(one: Table, other: Table) -> str:
    return f"(FROM {one} EXCEPT FROM {other}) UNION (FROM {other} EXCEPT FROM {one})"


def _scored(pairs: Table, places: Table, weights: Table, network: Network) -> list[Table]:
    con = pairs.con
    batches = pairs.count() // _PAIRS_AT_ONCE + 1
    tables = []
    for batch in range(batches):
        some = new_view(con, f"FROM {pairs} WHERE a % {batches} = {batch}")
        found = arrays_of(con, evidence_sql(some, places, weights))
        scores = score_alone(found, network)
        hopeful = np.flatnonzero(scores > HOPELESS)
        kept = {name: found[name][hopeful] for name in _KEPT}
        tables.append(table_of_arrays(con, kept | {"alone": scores[hopeful]}))
    return tables
