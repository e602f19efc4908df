"""The steps on a table of positions that need numpy, shapely or pyproj."""

from typing import Any

from siipipe.readers.positions.projections import Projection
from siipipe.sql import Connection


def reproject_points(con: Connection, name: str, projection: Projection) -> None:
    found = con.execute(
        f"SELECT ordinal, x, y FROM {name} WHERE x IS NOT NULL AND y IS NOT NULL"
        " AND (x <> 0 OR y <> 0)"
    ).fetchnumpy()
    lon, lat = projection.to_degrees(found["x"], found["y"])
    _update(con, name, found["ordinal"], x=lon, y=lat)


def mark_shapes(con: Connection, name: str) -> None:
    """Give each line and area a point that lies on it."""
    import shapely

    ordinals, shapes = _shapes(con, name)
    x, y = shapely.bounds(shapely.point_on_surface(shapes))[:, :2].T
    _update(con, name, ordinals, x=x.copy(), y=y.copy())


def write_shapes(
    con: Connection, name: str, projection: Projection | None, is_swapped: bool
) -> None:
    import numpy as np
    import shapely

    ordinals, shapes = _shapes(con, name)
    if is_swapped:
        shapes = shapely.transform(shapes, lambda xy: xy[:, ::-1])
    if projection:
        shapes = shapely.transform(shapes, lambda xy: np.column_stack(projection.to_degrees(*xy.T)))
    west, south, east, north = shapely.bounds(shapes).T
    is_on_earth = (west >= -180) & (east <= 180) & (south >= -90) & (north <= 90)
    keep = is_on_earth & (shapely.get_num_coordinates(shapes) > 1)
    texts = shapely.to_wkt(shapes[keep], rounding_precision=-1, output_dimension=2)
    _update(con, name, ordinals[keep], wkt=texts)
    _update(con, name, ordinals[~is_on_earth], x=west[~is_on_earth] * np.nan)


def _shapes(con: Connection, name: str) -> tuple[Any, Any]:
    import numpy as np
    import shapely

    rows = con.execute(f"SELECT ordinal, shape FROM {name} WHERE shape IS NOT NULL").fetchall()
    ordinals, binaries = zip(*rows, strict=True)
    with np.errstate(invalid="ignore"):
        return np.array(ordinals), shapely.from_wkb(np.array(binaries, object), on_invalid="fix")


def _update(con: Connection, name: str, ordinals: Any, **arrays: Any) -> None:
    if len(ordinals):
        con.register("arrays", {"ordinal": ordinals, **arrays})
        changes = ", ".join(f"{column} = arrays.{column}" for column in arrays)
        con.execute(
            f"UPDATE {name} SET {changes} FROM arrays WHERE {name}.ordinal = arrays.ordinal"
        )
        con.unregister("arrays")
