"""Records as tables with typed columns: for Python, Parquet and GeoPackage."""

from pathlib import Path
from typing import Any

from siipipe.build.published import published_fields
from siipipe.records.flat import field_columns, flat_sql
from siipipe.records.labels import column_names
from siipipe.sql import Connection, identifier, literal
from siipipe.table import new_table
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe

_SQL_TYPES = {
    "integer": "BIGINT",
    "year": "INTEGER",
    "decimal": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "dateTime": "TIMESTAMP",  # one that states its zone is given in UTC
    "time": "TIME",
}
_POSITION = {"lon": "lon::DOUBLE", "lat": "lat::DOUBLE", "wkt": "geometryWkt"}
_GEOMETRY = "coalesce(geometryWkt, 'POINT (' || lon || ' ' || lat || ')')::GEOMETRY"


def typed_sql(history: History, place: dict[str, str] = _POSITION) -> str:
    """The live records in key order: `key`, each field, and the columns of `place`.

    Values are as the recipe leaves them. A field that [publish] does not type stays text.
    """
    manifest, recipe = history.newest.manifest, Recipe.of_version(history.process, history.newest)
    columns = field_columns(manifest.all_labels)
    labels = [
        *manifest.labels,
        *(one for one in manifest.computed if one in recipe.settings.fields),
    ]
    values = {label: identifier(columns[label]) for label in labels}
    for field in published_fields(recipe, manifest.all_labels):
        if sql_type := _SQL_TYPES.get(field.type):
            values[field.label] = _cast_sql(field.sql, sql_type)
    names = column_names(values, ["key", *place])
    named = {"key": "FinalKey", **{names[label]: value for label, value in values.items()}, **place}
    selected = ", ".join(f"{value} AS {identifier(name)}" for name, value in named.items())
    rows = flat_sql(f"({history.live_sql()})", manifest.all_labels)
    return f"SELECT {selected} FROM ({rows}) ORDER BY FinalKey"


def _cast_sql(text: str, sql_type: str) -> str:
    value = f"try_cast({text} AS {sql_type})"
    if sql_type != "TIMESTAMP":
        return value
    # A plain cast drops the zone.
    in_utc = f"make_timestamp(epoch_us(try_cast({text} AS TIMESTAMPTZ)))"
    return f"if(regexp_matches({text}, 'T.*[Z+-]'), {in_utc}, {value})"


def write_parquet(con: Connection, history: History, out: Path) -> None:
    """GeoParquet: DuckDB describes the column `geometry` in the file's metadata."""
    rows = typed_sql(history, {"geometry": _GEOMETRY})
    con.execute(f"COPY ({rows}) TO {literal(out)} (FORMAT parquet)")


def write_geopackage(con: Connection, history: History, out: Path) -> None:
    import numpy as np
    import pyogrio.raw
    import shapely

    # `fid` and `geom` are GeoPackage's own columns, so fields of those names get others.
    place = {"fid": "NULL", "geom": f"st_aswkb({_GEOMETRY})"}
    table = con.table(new_table(con, typed_sql(history, place)).name)
    types = dict(zip(table.columns[:-2], map(str, table.types), strict=False))
    arrays = [_array(table.select(identifier(name)), kind) for name, kind in types.items()]
    shapes = np.array([wkb for (wkb,) in table.select("geom").fetchall()], dtype=object)
    kinds = {shape.geom_type for shape in shapely.from_wkb(shapes) if shape}
    pyogrio.raw.write(
        out,
        shapes,
        [np.ma.getdata(array) for array in arrays],
        list(types),
        field_mask=[np.ma.getmaskarray(array) for array in arrays],
        layer=history.process.name,
        driver="GPKG",
        geometry_type=kinds.pop() if len(kinds) == 1 else "Unknown",
        crs="EPSG:4326",
    )


def _array(column: Any, sql_type: str) -> Any:
    """GeoPackage has no type for a time of day. numpy tells a date from a time by its unit."""
    chosen = column.select("#1::VARCHAR") if sql_type == "TIME" else column
    [array] = chosen.fetchnumpy().values()
    return array.astype("datetime64[D]") if sql_type == "DATE" else array
