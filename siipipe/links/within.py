"""Which areas hold each record, as GeoSPARQL's `sfWithin` has it.

A point on a border or in a hole is not within. A line or an area must lie wholly inside, and may
touch the border.
"""

import numpy as np
import shapely

from siipipe.links.arrays import Array, arrays_of, table_of_arrays
from siipipe.links.geometry import shapes_of
from siipipe.table import Table, new_table


def find_within(records: Table, areas: Table) -> Table:
    """Rows of `key` and `target`. Both tables have key, lon and lat (DOUBLE), and wkt."""
    con = records.con
    inner = new_table(con, f"SELECT key, lon, lat, wkt FROM {records} WHERE lon IS NOT NULL")
    outer = new_table(con, f"SELECT key, wkt FROM {areas} WHERE contains(wkt, 'POLYGON')")
    points = arrays_of(con, f"SELECT rowid, lon, lat FROM {inner} WHERE wkt IS NULL")
    shape_rows, shapes = _shapes(inner)
    area_rows, polygons = _shapes(outer)
    # The areas ask, and the records are indexed: shapely then prepares each area once.
    tree = shapely.STRtree(np.concatenate([shapely.points(points["lon"], points["lat"]), shapes]))
    area, held = tree.query(polygons, predicate="contains")
    rows = np.concatenate([points["rowid"], shape_rows])
    found = table_of_arrays(con, {"held": rows[held], "area": area_rows[area]})
    return new_table(
        con,
        f"""SELECT record.key, holder.key AS target FROM {found}
        JOIN {inner} AS record ON record.rowid = held
        JOIN {outer} AS holder ON holder.rowid = area""",
    )


def _shapes(table: Table) -> tuple[Array, Array]:
    found = arrays_of(table.con, f"SELECT rowid, wkt FROM {table} WHERE wkt IS NOT NULL")
    return found["rowid"], shapes_of(found["wkt"])
