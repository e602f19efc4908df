"""Works out each record's position in WGS84, from its geometry or its fields."""

import msgspec

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.positions import coordinates, geometries, projections
from siipipe.readers.positions.axes import SAME_PLACE, Trial, evidence_of_swap
from siipipe.readers.positions.coordinates import Candidate
from siipipe.readers.positions.projections import WORLD, Box, Projection, is_wgs84
from siipipe.readers.raw import RawReading
from siipipe.table import Table, new_table, slices

_USABLE = "isfinite(x) AND isfinite(y) AND x <> 0 AND y <> 0"
_MARGIN_DEGREES = 4
_SAMPLE_ROWS = 2000
_NOWHERE = "NULL::VARCHAR AS lon, NULL::VARCHAR AS lat, NULL::VARCHAR AS wkt"


class Positions(msgspec.Struct, frozen=True):
    """`query` gives ordinal, lon, lat, wkt and position_problem, row for row with the raw one."""

    query: str
    tables: list[Table] = []  # to drop once it has run
    labels: list[str] = []
    warnings: list[str] = []
    slices: list[str] = msgspec.field(default_factory=lambda: ["true"])  # to run it in


def locate(raw: RawReading, options: ReadOptions) -> Positions:
    trials, fields = _trials(raw, options), raw.table.fields
    nowhere = f"SELECT ordinal, {_NOWHERE}, NULL AS position_problem FROM {raw.table}"
    if not trials:
        return Positions(nowhere)
    trial = _best(trials, options)
    crs = options.crs or trial.candidate.crs
    projection = projections.load_projection(crs) if crs and not is_wgs84(crs) else None
    evidence = _may_be_swapped(trial, raw, options) and evidence_of_swap(
        trial, trials, projection, options
    )
    is_swapped = bool(evidence)
    middle = (trial.middle[1], trial.middle[0]) if is_swapped else trial.middle
    if options.as_published and not projection and not WORLD.holds(*middle):
        # A model maps such numbers as they are, so they need no coordinate system.
        return Positions(nowhere, tables=[each.table for each in trials])
    if trial.usable:
        _check_system(middle, projection, list(trial.candidate.fields))
    if is_swapped:
        raw.table.con.execute(f"UPDATE {trial.table} SET x = y, y = x")
    if projection:
        geometries.reproject_points(trial.table, projection)
    if trial.has_shapes:
        geometries.write_shapes(trial.table, projection, is_swapped)
    # A file often gives one position twice: as a pair, and as two fields.
    repeats = [other for other in trials if _same_place(other.middle, trial.middle)]
    return Positions(
        _final_query(trial.table, projection.area if projection else WORLD),
        tables=[each.table for each in trials],
        labels=[
            label for label in fields if any(label in each.candidate.fields for each in repeats)
        ],
        warnings=[f"the file's axes were the wrong way round, and are swapped: {evidence}"]
        * is_swapped,
        slices=slices(trial.table, "strlen(wkt)"),
    )


def _trials(raw: RawReading, options: ReadOptions) -> list[Trial]:
    table = raw.table
    if "" in (options.lon, options.lat):
        return []
    coordinates.define_macros(table.con)
    if options.lon is not None or options.lat is not None:
        return [_try(table, coordinates.stated_candidate(table, options))]
    trials = []
    if raw.geometry:
        trials.append(_try(table, Candidate({}, geometry=raw.geometry, crs=raw.crs)))
        if trials[0].usable:
            return trials
    for candidate in coordinates.found_candidates(table):
        trial = _try(table, candidate)
        if not candidate.is_doubtful or _has_coordinates(trial.table):
            trials.append(trial)
        else:
            trial.table.drop()
    return trials


def _try(table: Table, candidate: Candidate) -> Trial:
    x, y = candidate.x, candidate.y
    if candidate.geometry:
        x, y = "vertex_extract(g, 'x')", "vertex_extract(g, 'y')"
    texts = (
        ", ".join(f"nullif({column}, '')" for column in candidate.fields.values())
        or "geometry::VARCHAR"
    )
    # The values of a row with a problem may be in the wrong columns.
    query = f"""
        SELECT ordinal, x, y, if(x IS NULL, st_aswkb(g), NULL) AS shape, NULL::VARCHAR AS wkt,
            if(x IS NULL OR y IS NULL, left(concat_ws(' ', {texts}), 60), NULL) AS unread
        FROM (
            SELECT *, if(problem IS NULL, {x}, NULL)::DOUBLE AS x, {y}::DOUBLE AS y
            FROM (SELECT *, {candidate.geometry or "NULL::GEOMETRY"} AS g FROM {table})
        )"""
    found = new_table(table.con, query)
    if has_shapes := bool(found.count("shape IS NOT NULL")):
        geometries.add_points_on_shapes(found)
    middle = "coalesce(quantile_disc({}, 0.5), 0)"
    usable, middle_x, middle_y = table.con.execute(
        f"SELECT count(*), {middle.format('x')}, {middle.format('y')} FROM {found} WHERE {_USABLE}"
    ).fetchall()[0]
    return Trial(candidate, found, usable, (middle_x, middle_y), has_shapes)


def _has_coordinates(table: Table) -> bool:
    """Whether most numbers have the decimals of degrees or the size of metres."""
    looks_right = "round(x, 2) <> x OR round(y, 2) <> y OR least(abs(x), abs(y)) > 10000"
    query = f"SELECT 2 * count_if({looks_right}) > count(*) FROM {table} WHERE {_USABLE}"
    return bool(sql.scalar(table.con, query))


def _best(trials: list[Trial], options: ReadOptions) -> Trial:
    """The first that suits the coordinate system, of those that place most records."""
    wants_degrees = options.crs is None or is_wgs84(options.crs)
    most = max(trial.usable for trial in trials)
    full = [trial for trial in trials if trial.usable >= 0.9 * most]
    suited = (t for t in full if t.candidate.crs or WORLD.holds(*t.middle) == wants_degrees)
    return next(suited, full[0])


def _same_place(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return all(abs(a - b) < SAME_PLACE for a, b in zip(sorted(one), sorted(other), strict=True))


def _may_be_swapped(trial: Trial, raw: RawReading, options: ReadOptions) -> bool:
    """Publishers mix up the axes of fields and of GML; the other formats fix their order."""
    if options.lon is not None and len(trial.candidate.fields) == 2:
        return False
    return bool(trial.candidate.fields) or raw.format == "GML"


def _check_system(
    middle: tuple[float, float], projection: Projection | None, labels: list[str]
) -> None:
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
    raise SiipipeError(
        f"coordinates such as {x:.10g}, {y:.10g} {fault}. {projections.crs_advice(x, y, labels)}"
    )


def _final_query(table: Table, area: Box) -> str:
    """Far from the other records, one with a zero, or with swapped or equal axes, is a mistake."""
    usual = _usual_area(table)
    is_far = f"NOT {usual.holds_sql('x', 'y')}"
    return f"""
        SELECT
            ordinal,
            if(position_problem IS NULL, {_plain_decimal("x")}, NULL) AS lon,
            if(position_problem IS NULL, {_plain_decimal("y")}, NULL) AS lat,
            if(position_problem IS NULL, wkt, NULL) AS wkt,
            position_problem
        FROM (
            SELECT *, CASE
                WHEN (x IS NULL OR y IS NULL) AND unread <> ''
                    THEN 'its position `' || unread || '` cannot be read'
                WHEN x IS NULL OR y IS NULL OR (x = 0 AND y = 0) THEN 'it has no position'
                WHEN ({is_far} AND x * y = 0) OR NOT {area.holds_sql("x", "y")}
                    THEN 'its position is out of range'
                WHEN {is_far} AND {usual.holds_sql("y", "x")}
                    THEN 'its longitude and latitude look swapped'
                WHEN {is_far} AND x = y THEN 'its longitude and latitude are the same'
            END AS position_problem
            FROM {table}
        )"""


def _usual_area(table: Table) -> Box:
    """Around the nearer half of the records, with a wide margin."""
    sample = f"rowid % {1 + table.count() // _SAMPLE_ROWS} = 0 AND {_USABLE} AND x <> y"
    query = f"SELECT median(x), median(y), greatest(mad(x), mad(y)) FROM {table} WHERE {sample}"
    x, y, spread = table.con.execute(query).fetchall()[0]
    if x is None:
        return WORLD
    margin = _MARGIN_DEGREES + 5 * spread
    return Box(x - margin, y - margin, x + margin, y + margin)


def _plain_decimal(number: str) -> str:
    """DuckDB writes 11 as `11.0`, and anything below 0.0001 with an exponent."""
    return f"""CASE
        WHEN {number} = trunc({number}) THEN {number}::INTEGER::VARCHAR
        WHEN abs({number}) >= 0.0001 THEN {number}::VARCHAR
        ELSE rtrim(rtrim(printf('%.12f', {number}), '0'), '.')
    END"""
