"""What a process adds to the reading of positions: its town, and fields that it computes."""

from functools import partial
from statistics import median

from msgspec.structs import replace

from siipipe.build.streets.link import load_register
from siipipe.readers.contract import ReadOptions
from siipipe.records.labels import find_label
from siipipe.records.sheet import Sheet
from siipipe.sql import Connection
from siipipe.table import new_table
from siipipe.workspace.recipe import Recipe

_REGISTER_ROWS = 2000  # enough to tell where a register is


def read_options(con: Connection, recipe: Recipe) -> ReadOptions:
    """A position that is computed is left to `place_by_computed_fields`."""
    if _is_computed(recipe):
        return replace(recipe.read_options, lon="", lat="")
    return replace(recipe.read_options, town=partial(_town, con, recipe))


def place_by_computed_fields(sheet: Sheet, recipe: Recipe) -> None:
    """Give the records their positions, if `lon` or `lat` names one of `[fields]`."""
    if not _is_computed(recipe):
        return
    from siipipe.readers.positions.locate import locate
    from siipipe.readers.raw import RawReading

    con, table = sheet.table.con, sheet.table
    named = {find_label(axis or "", sheet.values) for axis in _axes(recipe)}
    fields = {label: f"f{n}" for n, label in enumerate(sheet.values) if label in named}
    values = "".join(f", {sheet.values[label]} AS {column}" for label, column in fields.items())
    raw = new_table(con, f"SELECT ordinal, problem{values} FROM {table}")
    lon, lat = (axis and (find_label(axis, fields) or axis) for axis in _axes(recipe))
    options = replace(recipe.read_options, lon=lon, lat=lat)
    positions = locate(RawReading(raw.with_fields(fields), "computed", "record"), options)
    con.execute(f"""
        UPDATE {table} SET lon = found.lon, lat = found.lat, wkt = found.wkt,
            problem = coalesce(found.problem, position_problem)
        FROM (FROM {raw} JOIN ({positions.query}) USING (ordinal)) AS found
        WHERE found.ordinal = {table}.ordinal""")
    for used in (raw, *positions.tables):
        used.drop()


def _axes(recipe: Recipe) -> tuple[str | None, str | None]:
    return recipe.settings.lon, recipe.settings.lat


def _is_computed(recipe: Recipe) -> bool:
    return any(axis and find_label(axis, recipe.settings.fields) for axis in _axes(recipe))


def _town(con: Connection, recipe: Recipe) -> tuple[float, float] | None:
    rows = load_register(con, recipe, _REGISTER_ROWS) or []
    points = [(row.lon, row.lat) for row in rows if row.lon is not None and row.lat is not None]
    if not points:
        return None
    return median(lon for lon, _ in points), median(lat for _, lat in points)
