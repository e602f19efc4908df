"""Where the register's town lies on the map, for records that have a position but name no town.

A boundary says so exactly. Without one, the evidence is where the register knows the streets.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from siipipe.records.distance import distance_m, distance_sql
from siipipe.sql import literal
from siipipe.streets.matcher import OTHER_TOWN
from siipipe.streets.towns import Evidence
from siipipe.table import Table, new_table, table_of_rows

# A cell is a square of about three kilometres, and a block one of about 300 metres.
_CELL_DEGREES = 0.03
_BLOCK_DEGREES = 0.003
_ROW = 1_000_000
# A town reaches this far from its middle, or this many times as far as its typical record.
_MIN_TOWN_RADIUS_KM = 12
_TOWN_SPREAD = 4
# A file crosses the town's edge if this share of its streets is plainly elsewhere.
_MIN_SHARE_OUTSIDE = 0.05
# There, a block is in town if the register knows this share of so many streets nearest to it.
_NEAREST_STREETS = 25
_MIN_SHARE_KNOWN = 0.62
# A name that turns up in places further apart than this is one that many towns have.
_LONGEST_STREET_KM = 5


def _square(degrees: float) -> str:
    return f"(floor(lon / {degrees}) * {_ROW} + floor(lat / {degrees}))::BIGINT"


_CELL, _BLOCK = _square(_CELL_DEGREES), _square(_BLOCK_DEGREES)


class Cell(NamedTuple):
    id: int
    lon: float
    lat: float
    evidence: Evidence


def outside_boundary(links: Table, boundary: Sequence[str]) -> str:
    """SQL that is true of the records that lie in none of the areas, which are WKT."""
    import shapely

    places = links.con.execute(f"SELECT ordinal, lon, lat FROM {links} WHERE lon IS NOT NULL")
    ordinals, lons, lats = places.fetchnumpy().values()
    areas = shapely.make_valid(shapely.from_wkt(list(boundary)))
    inside = shapely.STRtree(shapely.points(lons, lats)).query(areas, predicate="intersects")[1]
    rows = [[ordinals[inside].tolist()]]
    found = table_of_rows(links.con, {"ordinals": "BIGINT[]"}, rows)
    return f"ordinal NOT IN (SELECT unnest(ordinals) FROM {found})"


def outside_by_evidence(links: Table, file_is_elsewhere: bool, register_size: int) -> str:
    """SQL that is true of the records that lie where the register does not know the streets."""
    cells = _cells(links, register_size)
    far = _cells_elsewhere(cells, file_is_elsewhere)
    outside = f"{_CELL} IN (SELECT unnest({literal(str(far))}::BIGINT[]))"
    abroad = sum(cell.evidence.streets for cell in cells if cell.evidence.shows_elsewhere())
    if (
        abroad > _MIN_SHARE_OUTSIDE * sum(cell.evidence.streets for cell in cells)
        or links.count(f"reason = '{OTHER_TOWN}' AND lon IS NOT NULL")
        > _MIN_SHARE_OUTSIDE * links.count()
    ):
        outside += f" OR {_BLOCK} NOT IN (FROM {_blocks_in_town(links, outside)})"
    return f"identity IS NOT NULL AND NOT is_confirmed AND ({outside})"


def _cells(links: Table, register_size: int) -> list[Cell]:
    counts = links.con.execute(f"""
        SELECT cell, min(lon), min(lat), count(*) FILTER (is_known), count(*)
        FROM (
            SELECT {_CELL} AS cell, identity, is_known, min(lon) AS lon, min(lat) AS lat
            FROM {links} WHERE identity IS NOT NULL AND lon IS NOT NULL GROUP BY ALL)
        GROUP BY cell""").fetchall()
    return [
        Cell(cell, lon, lat, Evidence.of(known, streets, register_size))
        for cell, lon, lat, known, streets in counts
    ]


def _cells_elsewhere(cells: Sequence[Cell], file_is_elsewhere: bool) -> list[int]:
    doubted = [cell for cell in cells if not cell.evidence.shows_home(len(cells))]
    known = [cell for cell in cells for _ in range(cell.evidence.known)]
    if file_is_elsewhere or not known:
        return [cell.id for cell in doubted if file_is_elsewhere]
    lon, lat = median(cell.lon for cell in known), median(cell.lat for cell in known)

    def km_from_middle(cell: Cell) -> float:
        return distance_m(cell.lon, cell.lat, lon, lat) / 1000

    radius = max(_MIN_TOWN_RADIUS_KM, _TOWN_SPREAD * median(map(km_from_middle, known)))
    return [
        cell.id
        for cell in doubted
        if cell.evidence.shows_elsewhere() or km_from_middle(cell) > radius
    ]


def _blocks_in_town(links: Table, is_ruled_out: str) -> Table:
    """Records that name their town count too, for it or against it, whatever their street."""
    around = [row * _ROW + column for row in (-1, 0, 1) for column in (-1, 0, 1)]
    length_m = distance_sql("min(x)", "min(y)", "max(x)", "max(y)")
    query = f"""
        WITH spots AS (
            SELECT {_CELL} AS cell, {_BLOCK} AS block, coalesce(identity, town || street) AS street,
                town <> '' AS is_named, if(is_named, reason <> '{OTHER_TOWN}', is_known) AS is_home,
                {is_ruled_out} AS is_out, min(lon) AS x, min(lat) AS y
            FROM {links} WHERE lon IS NOT NULL AND (identity IS NOT NULL OR town <> '') GROUP BY ALL
        ), streets AS (
            SELECT street, bool_and(is_home) AND (bool_and(is_named) OR
                {length_m} < {_LONGEST_STREET_KM * 1000}) AS shows_home
            FROM spots GROUP BY street
        ), blocks AS (
            SELECT block, min(x) AS lon, min(y) AS lat, min(cell) + unnest({around}) AS cell
            FROM spots WHERE NOT is_named AND NOT is_out GROUP BY block
        ), nearest AS (
            SELECT blocks.block, street,
                min(((lon - x) * cos(radians(lat))) ** 2 + (lat - y) ** 2) AS distance
            FROM blocks JOIN spots USING (cell) GROUP BY blocks.block, street
            QUALIFY row_number() OVER (PARTITION BY blocks.block ORDER BY distance, street)
                <= {_NEAREST_STREETS}
        )
        SELECT block FROM nearest JOIN streets USING (street)
        GROUP BY block HAVING avg(shows_home::INTEGER) >= {_MIN_SHARE_KNOWN}"""
    return new_table(links.con, query)
