"""An index of where records are, and the search of it.

The index is a Parquet file of bounding boxes, sorted so that neighbours share a row group. A
search reads only the groups whose bounds reach the spot.
"""

import math
from pathlib import Path

from siipipe import sql
from siipipe.records.distance import METRES_PER_DEGREE, distance_sql
from siipipe.sql import Connection
from siipipe.table import Row, Table, new_table, rows_of

_ROW_GROUP = 4096


def write_index(records: Table, path: Path) -> None:
    """`records` has iri, name, lon and lat (DOUBLE), and wkt."""
    con = records.con
    shapes = new_table(con, f"SELECT iri, name, lon, lat, wkt FROM {records} WHERE wkt IS NOT NULL")
    rows = f"""SELECT iri, name, wkt, lon AS west, lat AS south, lon AS east, lat AS north
        FROM {records} WHERE wkt IS NULL AND lon IS NOT NULL"""
    if shapes.count():
        rows += f""" UNION ALL SELECT iri, name, wkt, west, south, east, north
            FROM {shapes} POSITIONAL JOIN {_bounds(shapes)}"""
    # Strips of about a kilometre, each from west to east.
    con.execute(f"""
        COPY (FROM ({rows}) ORDER BY floor(south * 100), west) TO {sql.literal(path)}
        (FORMAT parquet, ROW_GROUP_SIZE {_ROW_GROUP})""")


def _bounds(shapes: Table) -> Table:
    import shapely

    from siipipe.links.arrays import arrays_of, table_of_arrays

    texts = arrays_of(shapes.con, f"SELECT wkt FROM {shapes}")["wkt"]
    bounds = shapely.bounds(shapely.from_wkt(texts, on_invalid="fix")).T.copy()
    sides = ("west", "south", "east", "north")
    return table_of_arrays(shapes.con, dict(zip(sides, bounds, strict=True)))


def search(con: Connection, index: Path, lon: float, lat: float, metres: float) -> list[Row]:
    """Each record's `iri`, `name` and `metres`. A spot inside an area is 0 m from it."""
    tall = metres / METRES_PER_DEGREE
    wide = tall / math.cos(math.radians(min(abs(lat) + tall, 90)))
    across = f"east >= {lon - wide}::DOUBLE AND west <= {lon + wide}::DOUBLE"
    found = rows_of(
        con,
        f"""SELECT iri, name, wkt,
            {distance_sql(f"({lon})::DOUBLE", f"({lat})::DOUBLE", "west", "south")} AS metres
        FROM read_parquet({sql.literal(index)}, hive_partitioning = false)
        WHERE north >= {lat - tall}::DOUBLE AND south <= {lat + tall}::DOUBLE
            AND {across if abs(lon) + wide < 180 else "true"}""",
    )
    if shapes := [row for row in found if row["wkt"]]:
        distances = _distances([row["wkt"] for row in shapes], lon, lat)
        for row, distance in zip(shapes, distances, strict=True):
            row["metres"] = distance
    return [row for row in found if row["metres"] <= metres]


def _distances(texts: list[str], lon: float, lat: float) -> list[float]:
    import numpy as np
    import shapely

    from siipipe.links.geometry import shapes_of

    scale = METRES_PER_DEGREE * np.array([math.cos(math.radians(lat)), 1])
    shapes = shapes_of(np.array(texts, dtype=object))
    around = shapely.transform(shapes, lambda points: (points - (lon, lat)) * scale)
    distances: list[float] = shapely.distance(around, shapely.Point(0, 0)).tolist()
    return distances
