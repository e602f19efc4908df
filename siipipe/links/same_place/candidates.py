"""Finds the pairs worth comparing, without looking at every pair.

A place has clues, each with a reach. Two places are compared if they share a clue within its
reach: a rare word reaches far, a common one across the street.
"""

from siipipe.links.same_place.places import RAREST
from siipipe.records.distance import METRES_PER_DEGREE, distance_sql
from siipipe.table import Table, new_table

NEXT_DOOR_M = 20
# A clue that more places than this share, in one square of the grid, tells none of them apart.
# Without this limit, time would grow with the square of a crowd.
_CROWD = 40


def clues_sql(places: Table | str, weights: Table) -> str:
    """Rows of id, side, lon, lat, clue, reach, and `block`: the clue and its square of the grid."""
    columns = "id, side, lon, lat"
    return f"""
        SELECT *, {_block("0", "0")} AS block FROM (
            SELECT {columns}, hash(word) AS clue, CASE WHEN coalesce(weight, {RAREST}) >= 10
                THEN 600 WHEN weight >= 7 THEN 350 ELSE 130 END AS reach
            FROM (SELECT {columns}, unnest(words) AS word FROM {places})
            LEFT JOIN {weights} USING (word) WHERE lon IS NOT NULL
            UNION ALL SELECT {columns}, hash(letters, 1), 1100 FROM {places}
            WHERE letters <> '' AND lon IS NOT NULL
            UNION ALL SELECT {columns}, hash(left(letters, 2), 2), 120 FROM {places}
            WHERE letters <> '' AND lon IS NOT NULL
            UNION ALL SELECT {columns}, 0::UBIGINT, {NEXT_DOOR_M} FROM {places}
            WHERE lon IS NOT NULL)"""


def crowded_blocks(clues: Table) -> Table:
    query = f"SELECT block FROM {clues} GROUP BY block HAVING count(*) > {_CROWD}"
    return new_table(clues.con, query)


def nearby_pairs_sql(some: str, others: str) -> str:
    """`one` and `other`: the ids of places on opposite sides that share one of these clues."""
    return f"""
        SELECT DISTINCT one.id AS one, other.id AS other
        FROM (
            SELECT id, side, lon, lat, reach, {_block("east", "north")} AS block
            FROM ({some}), (VALUES (-0.5), (0.5)) AS x(east), (VALUES (-0.5), (0.5)) AS y(north)
        ) AS one JOIN ({others}) AS other ON one.block = other.block AND one.side = 1 - other.side
        WHERE {distance_sql("one.lon", "one.lat", "other.lon", "other.lat")} <= one.reach"""


def unplaced_pairs_sql(places: Table) -> str:
    """`a` and `b`: pairs with the same name or house, where a position is missing."""
    clues = f"""
        SELECT id, side, lon, unnest([
            if(letters <> '', hash(letters), NULL),
            if(house IS NOT NULL AND street <> [], hash(house, list_max(street)), NULL)]) AS clue
        FROM {places}"""
    return f"""
        WITH clues AS (
            FROM ({clues}) WHERE clue IS NOT NULL
            QUALIFY count(*) OVER (PARTITION BY clue) <= {_CROWD})
        SELECT DISTINCT a.id AS a, b.id AS b FROM clues AS a JOIN clues AS b USING (clue)
        WHERE a.side = 0 AND b.side = 1 AND (a.lon IS NULL OR b.lon IS NULL)"""


def _block(east: str, north: str) -> str:
    """Squares are twice the reach wide, so half a square each way finds all within reach."""
    degrees = f"(2.02 * reach / {METRES_PER_DEGREE})"
    row = f"floor(lat / {degrees} + {north})"
    column = f"floor(lon * cos(radians({row} * {degrees})) / {degrees} + {east})"
    return f"hash(clue, {row}::INTEGER * 4000037::BIGINT + {column}::INTEGER)"
