"""Works out each record's position in WGS84, from its geometry or its fields."""

import msgspec

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.positions import geometries
from siipipe.readers.positions.coordinates import (
    Candidate,
    define_macros,
    found_candidates,
    stated_candidate,
)
from siipipe.readers.positions.projections import (
    ITALY,
    WORLD,
    Box,
    Projection,
    crs_advice,
    is_wgs84,
    load_projection,
)
from siipipe.readers.raw import RAW_TABLE, Fields, Table
from siipipe.sql import Connection

_USABLE = "isfinite(x) AND isfinite(y) AND x <> 0 AND y <> 0"
_SAME_PLACE = 1e-3
_NOWHERE = (
    "SELECT NULL::VARCHAR AS lon, NULL::VARCHAR AS lat, NULL::VARCHAR AS wkt,"
    f" NULL AS position_problem FROM {RAW_TABLE}"
)


class Positions(msgspec.Struct, frozen=True):
    """`query` gives lon, lat, wkt and position_problem, row for row with RAW_TABLE."""

    query: str
    tables: list[str] = []  # to drop once it has run
    labels: list[str] = []
    warnings: list[str] = []


class _Trial(msgspec.Struct, frozen=True):
    """A candidate, read into a table of its own."""

    candidate: Candidate
    table: str
    usable: int
    middle: tuple[float, float]
    has_shapes: bool


def locate(con: Connection, table: Table, fields: Fields, options: ReadOptions) -> Positions:
    trials = _trials(con, table, fields, options)
    if not trials:
        return Positions(_NOWHERE)
    trial = _best(trials, options)
    crs = options.crs or trial.candidate.crs
    projection = load_projection(crs) if crs and not is_wgs84(crs) else None
    is_swapped = _may_be_swapped(trial, table, options) and _is_swapped(trial.middle, projection)
    middle = (trial.middle[1], trial.middle[0]) if is_swapped else trial.middle
    if options.as_published and not projection and not WORLD.holds(*middle):
        # A model maps such numbers as they are, so they need no coordinate system.
        return Positions(_NOWHERE, tables=[each.table for each in trials])
    if trial.usable:
        _check_system(middle, projection)
    if is_swapped:
        con.execute(f"UPDATE {trial.table} SET x = y, y = x")
    if projection:
        geometries.reproject_points(con, trial.table, projection)
    if trial.has_shapes:
        geometries.write_shapes(con, trial.table, projection, is_swapped)
    # A file often gives one position twice: as a pair, and as two fields.
    twins = [other for other in trials if _same_place(other.middle, trial.middle)]
    return Positions(
        _final_query(trial.table, projection.area if projection else WORLD, ITALY.holds(*middle)),
        tables=[each.table for each in trials],
        labels=[label for label in fields if any(label in twin.candidate.fields for twin in twins)],
        warnings=["the file's axes were the wrong way round, and are swapped"]
        if is_swapped
        else [],
    )


def _trials(con: Connection, table: Table, fields: Fields, options: ReadOptions) -> list[_Trial]:
    define_macros(con)
    if options.lon is not None or options.lat is not None:
        return [_try(con, stated_candidate(fields, options), "positions")]
    trials = []
    if table.geometry:
        trials.append(_try(con, Candidate({}, geometry=table.geometry, crs=table.crs), "positions"))
        if trials[0].usable:
            return trials
    for number, candidate in enumerate(found_candidates(con, fields)):
        trial = _try(con, candidate, f"positions_{number}")
        if not candidate.is_doubtful or _has_coordinates(con, trial.table):
            trials.append(trial)
        else:
            con.execute(f"DROP TABLE {trial.table}")
    return trials


def _try(con: Connection, candidate: Candidate, name: str) -> _Trial:
    x, y = candidate.x, candidate.y
    if candidate.geometry:
        x, y = "vertex_extract(g, 'x')", "vertex_extract(g, 'y')"
    texts = (
        ", ".join(f"nullif({column}, '')" for column in candidate.fields.values())
        or "geometry::VARCHAR"
    )
    # The values of a row with a problem may be in the wrong columns.
    con.execute(f"""
        CREATE OR REPLACE TABLE {name} AS
        SELECT ordinal, x, y, if(x IS NULL, st_aswkb(g), NULL) AS shape, NULL::VARCHAR AS wkt,
            if(x IS NULL OR y IS NULL, left(concat_ws(' ', {texts}), 60), NULL) AS unread
        FROM (
            SELECT *, if(problem IS NULL, {x}, NULL)::DOUBLE AS x, {y}::DOUBLE AS y
            FROM (SELECT *, {candidate.geometry or "NULL::GEOMETRY"} AS g FROM {RAW_TABLE})
        )""")
    has_shapes = bool(sql.scalar(con, f"SELECT count(shape) FROM {name}"))
    if has_shapes:
        geometries.mark_shapes(con, name)
    middle = "coalesce(quantile_disc({}, 0.5), 0)"
    usable, middle_x, middle_y = con.execute(
        f"SELECT count(*), {middle.format('x')}, {middle.format('y')} FROM {name} WHERE {_USABLE}"
    ).fetchall()[0]
    return _Trial(candidate, name, usable, (middle_x, middle_y), has_shapes)


def _has_coordinates(con: Connection, name: str) -> bool:
    """Whether most numbers have the decimals of degrees or the size of metres."""
    looks_right = "round(x, 2) <> x OR round(y, 2) <> y OR least(abs(x), abs(y)) > 10000"
    query = f"SELECT 2 * count_if({looks_right}) > count(*) FROM {name} WHERE {_USABLE}"
    return bool(sql.scalar(con, query))


def _best(trials: list[_Trial], options: ReadOptions) -> _Trial:
    """The first that suits the coordinate system, of those that place most records."""
    wants_degrees = options.crs is None or is_wgs84(options.crs)
    most = max(trial.usable for trial in trials)
    full = [trial for trial in trials if trial.usable >= 0.9 * most]
    suited = (t for t in full if t.candidate.crs or WORLD.holds(*t.middle) == wants_degrees)
    return next(suited, full[0])


def _same_place(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return all(abs(a - b) < _SAME_PLACE for a, b in zip(sorted(one), sorted(other), strict=True))


def _may_be_swapped(trial: _Trial, table: Table, options: ReadOptions) -> bool:
    """Publishers mix up the axes of fields and of GML; the other formats fix their order."""
    if options.lon is not None and len(trial.candidate.fields) == 2:
        return False
    return bool(trial.candidate.fields) or table.format == "GML"


def _is_swapped(middle: tuple[float, float], projection: Projection | None) -> bool:
    x, y = middle
    if projection:
        holds = projection.area.holds
        return holds(*projection.to_degrees(y, x)) and not holds(*projection.to_degrees(x, y))
    return ITALY.holds(y, x) or (WORLD.holds(y, x) and not WORLD.holds(x, y))


def _check_system(middle: tuple[float, float], projection: Projection | None) -> None:
    x, y = middle
    if projection is None:
        if WORLD.holds(x, y):
            return
        fault = "are not degrees, and the file does not say what they are"
    elif projection.area.holds(*projection.to_degrees(x, y)) and not (
        projection.is_in_metres and WORLD.holds(x, y)
    ):
        return
    else:
        fault = f"do not fit the system {projection.name}"
    raise SiipipeError(f"coordinates such as {x:.10g}, {y:.10g} {fault}. {crs_advice(x, y)}")


def _final_query(name: str, area: Box, is_in_italy: bool) -> str:
    """Among Italian records, one with a zero, or with swapped or equal axes, is a slip."""
    return f"""
        SELECT
            if(position_problem IS NULL, {_plain_decimal("x")}, NULL) AS lon,
            if(position_problem IS NULL, {_plain_decimal("y")}, NULL) AS lat,
            if(position_problem IS NULL, wkt, NULL) AS wkt,
            position_problem
        FROM (
            SELECT *, CASE
                WHEN (x IS NULL OR y IS NULL) AND unread <> ''
                    THEN 'its position `' || unread || '` cannot be read'
                WHEN x IS NULL OR y IS NULL OR (x = 0 AND y = 0) THEN 'it has no position'
                WHEN ({is_in_italy} AND x * y = 0) OR NOT {area.holds_sql("x", "y")}
                    THEN 'its position is out of range'
                WHEN {is_in_italy} AND {ITALY.holds_sql("y", "x")}
                    THEN 'its longitude and latitude look swapped'
                WHEN {is_in_italy} AND x = y THEN 'its longitude and latitude are the same'
            END AS position_problem
            FROM {name}
        )"""


def _plain_decimal(number: str) -> str:
    """DuckDB writes 11 as `11.0`, and anything below 0.0001 with an exponent."""
    return f"""CASE
        WHEN {number} = trunc({number}) THEN {number}::INTEGER::VARCHAR
        WHEN abs({number}) >= 0.0001 THEN {number}::VARCHAR
        ELSE rtrim(rtrim(printf('%.12f', {number}), '0'), '.')
    END"""
