"""The steps on a table of positions that need numpy, shapely or pyproj."""

from collections.abc import Iterator
from typing import Any

from siipipe.readers.positions.projections import Projection
from siipipe.table import Table, slices


def reproject_points(table: Table, projection: Projection) -> None:
    found = table.con.execute(
        f"SELECT ordinal, x, y FROM {table} WHERE x IS NOT NULL AND y IS NOT NULL"
        " AND (x <> 0 OR y <> 0)"
    ).fetchnumpy()
    lon, lat = projection.to_degrees(found["x"], found["y"])
    _update(table, found["ordinal"], x=lon, y=lat)


def add_points_on_shapes(table: Table) -> None:
    """Give each line and area a point that lies on it."""
    import shapely

    for ordinals, shapes in _batches(table):
        x, y = shapely.bounds(shapely.point_on_surface(shapes))[:, :2].T
        _update(table, ordinals, x=x.copy(), y=y.copy())


def write_shapes(table: Table, projection: Projection | None, is_swapped: bool) -> None:
    """The column `wkt` takes the place of `shape`."""
    for ordinals, shapes in _batches(table):
        _write_batch(table, ordinals, shapes, projection, is_swapped)
    table.con.execute(f"ALTER TABLE {table} DROP shape")


def _write_batch(
    table: Table, ordinals: Any, shapes: Any, projection: Projection | None, is_swapped: bool
) -> None:
    import numpy as np
    import shapely

    if is_swapped:
        shapes = shapely.transform(shapes, lambda xy: xy[:, ::-1])
    if projection:
        shapes = shapely.transform(shapes, lambda xy: np.column_stack(projection.to_degrees(*xy.T)))
    west, south, east, north = shapely.bounds(shapes).T
    is_on_earth = (west >= -180) & (east <= 180) & (south >= -90) & (north <= 90)
    keep = is_on_earth & (shapely.get_num_coordinates(shapes) > 1)
    for at in np.flatnonzero(keep & (east - west > 180)):
        shapes[at] = cut_at_antimeridian(shapes[at])
    if (wide := keep & (east - west > 180)).any():
        x, y = shapely.bounds(shapely.point_on_surface(shapes[wide]))[:, :2].T
        _update(table, ordinals[wide], x=x.copy(), y=y.copy())
    texts = shapely.to_wkt(shapes[keep], rounding_precision=-1, output_dimension=2)
    _update(table, ordinals[keep], wkt=texts)
    _update(table, ordinals[~is_on_earth], x=west[~is_on_earth] * np.nan)


def cut_at_antimeridian(shape: Any) -> Any:
    """A line or an area that steps from 179° to -179° goes the short way, in two parts."""
    import numpy as np
    import shapely

    parts, is_cut = [], False
    for part in shapely.get_parts(shape):
        lons = shapely.get_coordinates(part)[:, 0]
        # One that runs from edge to edge of the map, as Antarctica does, means the long way.
        if not len(lons) or np.ptp(lons) <= 180 or not 0 < np.ptp(lons % 360) < 180:
            parts.append(part)
            continue
        whole = shapely.make_valid(shapely.transform(part, _counted_eastwards))
        for west, shift in ((0, 0), (180, 360)):
            half = shapely.intersection(whole, shapely.box(west, -90, west + 180, 90))
            moved = shapely.transform(half, lambda xy: np.round(xy - (shift, 0), 10))  # noqa: B023
            size = shapely.get_dimensions(part)
            parts += [p for p in shapely.get_parts(moved) if shapely.get_dimensions(p) == size]
        is_cut = True
    if not is_cut:
        return shape
    joiners = {"Polygon": shapely.MultiPolygon, "LineString": shapely.MultiLineString}
    kind, *others = {part.geom_type for part in parts}
    return joiners.get("" if others else kind, shapely.GeometryCollection)(parts)


def _counted_eastwards(points: Any) -> Any:
    points[:, 0] %= 360
    return points


def _batches(table: Table) -> Iterator[tuple[Any, Any]]:
    """Ordinals and shapes, some at a time: in Python, an outline takes several times its size."""
    import numpy as np
    import shapely

    for part in slices(table, "octet_length(shape)"):
        query = f"SELECT ordinal, shape FROM {table} WHERE shape IS NOT NULL AND {part}"
        if not (rows := table.con.execute(query).fetchall()):
            continue
        ordinals, binaries = zip(*rows, strict=True)
        with np.errstate(invalid="ignore"):
            shapes = shapely.from_wkb(np.array(binaries, object), on_invalid="fix")
        yield np.array(ordinals), shapes


def _update(table: Table, ordinals: Any, **arrays: Any) -> None:
    if len(ordinals):
        name = f"{table}_changes"
        table.con.register(name, {"number": ordinals, **arrays})
        changes = ", ".join(f"{column} = {name}.{column}" for column in arrays)
        table.con.execute(f"UPDATE {table} SET {changes} FROM {name} WHERE ordinal = number")
        table.con.unregister(name)
