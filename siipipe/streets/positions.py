"""What a register's positions and house numbers add to a match by name."""

from siipipe.records.distance import METRES_PER_DEGREE
from siipipe.sql import literal
from siipipe.streets.matcher import ACCEPTED, MATCHED, NO_MATCH, REVIEW
from siipipe.streets.register import RegisterRow
from siipipe.table import Table, new_table, table_of_rows

# How far a record may be from its street's nearest house number, or from its only point.
_REACH_KM = 1
_REACH_OF_ONE_POINT_KM = 3
_OTHER_TOWN_KM = 10

_POINT_COLUMNS = {"code": "VARCHAR", "number": "VARCHAR", "lon": "DOUBLE", "lat": "DOUBLE"}


def _plain(number: str) -> str:
    """SQL that makes `7/R` and `7 R` equal, but not `3/3` and `33`."""
    return rf"ltrim(regexp_replace(upper({number}), '[ /]+(\D)', '\1', 'g'), '0')"


def refine_links(verdicts: Table, register: list[RegisterRow]) -> Table:
    """Break ties, refuse far streets, and place the records that have no position."""
    links = new_table(verdicts.con, f"FROM {verdicts}")
    rows = ((row.code, row.house_number, row.lon, row.lat) for row in register)
    points = table_of_rows(links.con, _POINT_COLUMNS, rows)
    links.con.execute(f"UPDATE {points} SET number = {_plain('number')}")
    _choose(links, _measure_contenders(links, points))
    _place(links, points)
    return links


def _measure_contenders(links: Table, points: Table) -> Table:
    query = f"""
        WITH contenders AS (
            SELECT ordinal, unnest(contenders) AS code, {_plain("house_number")} AS number, lon, lat
            FROM {links}
        ), outline AS (  -- a point every hundred metres is enough
            SELECT DISTINCT code, round(lon, 3) AS x, round(lat, 3) AS y
            FROM {points} WHERE lon IS NOT NULL
        ), distances AS (
            SELECT ordinal, code,
                sqrt(min(((lon - x) * cos(radians(lat))) ** 2 + (lat - y) ** 2))
                    * {METRES_PER_DEGREE / 1000} AS km
            FROM contenders JOIN outline USING (code) WHERE lon IS NOT NULL GROUP BY ALL
        ), streets AS (
            SELECT code, count(number) > 0 AS has_numbers FROM {points} GROUP BY code
        )
        SELECT ordinal, code, km,
            km <= if(has_numbers, {_REACH_KM}, {_REACH_OF_ONE_POINT_KM}) AS is_near,
            CASE WHEN has_numbers THEN listed.code IS NOT NULL END AS has_number
        FROM contenders
        JOIN streets USING (code)
        LEFT JOIN distances USING (ordinal, code)
        LEFT JOIN (SELECT DISTINCT code, number FROM {points}) listed USING (code, number)"""
    return new_table(links.con, query)


def _choose(links: Table, contenders: Table) -> None:
    """A contender wins only if every other is known to be far, or to lack the house number."""
    links.con.execute(f"""
        UPDATE {links} v SET
            code = CASE WHEN outcome IN ('near', 'number') THEN winner END,
            status = CASE outcome WHEN 'elsewhere' THEN '{NO_MATCH}' WHEN 'far' THEN '{REVIEW}'
                ELSE '{MATCHED}' END,
            reason = CASE outcome
                WHEN 'near' THEN 'the only street of that name near the record'
                WHEN 'number' THEN 'the only street of that name with that house number'
                ELSE printf('the street is %.1f km from the record', km) END
        FROM (
            SELECT ordinal, min(km) AS km, count(*) AS rivals,
                count(*) FILTER (is_near IS NOT false) AS possible,
                CASE WHEN count(km) = rivals AND min(km) > {_OTHER_TOWN_KM} THEN 'elsewhere'
                    WHEN possible = 0 THEN 'far'
                    WHEN rivals > 1 AND possible = 1 AND bool_or(is_near) THEN 'near'
                    WHEN rivals > 1 AND bool_or(has_number AND is_near IS NOT false)
                        AND count(*) FILTER (has_number IS NOT false AND is_near IS NOT false) = 1
                        THEN 'number'
                END AS outcome,
                min(code) FILTER (is_near IS NOT false) AS nearest,
                min(code) FILTER (is_near IS NOT false AND has_number) AS numbered,
                if(outcome = 'near', nearest, numbered) AS winner
            FROM {contenders} GROUP BY ordinal
        ) c
        WHERE v.ordinal = c.ordinal AND outcome IS NOT NULL
            AND NOT (outcome = 'far' AND v.reason = {literal(ACCEPTED)})""")
    links.con.execute(f"""
        UPDATE {links} SET is_confirmed = true
        WHERE ordinal IN (SELECT ordinal FROM {contenders} WHERE is_near AND km <= 0.3)""")


def _place(links: Table, points: Table) -> None:
    """At the same house number, else at one with the same digits, else at the street's point."""
    digits = r"coalesce(regexp_extract({}, '^\d+'), '')"
    number = _plain("house_number")
    links.con.execute(f"""
        UPDATE {links} v SET derived = placed.point
        FROM (
            SELECT ordinal, arg_min([p.lon, p.lat],
                (p.number IS NULL, p.number <> wanted, p.number, p.lon, p.lat)) AS point
            FROM (
                SELECT ordinal, code, {number} AS wanted,
                    unnest([{digits.format(number)}, '']) AS digits
                FROM {links} WHERE code IS NOT NULL AND lon IS NULL
            ) r
            JOIN {points} p ON p.code = r.code AND {digits.format("p.number")} = r.digits
            WHERE p.lon IS NOT NULL GROUP BY ordinal
        ) placed
        WHERE v.ordinal = placed.ordinal""")
