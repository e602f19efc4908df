"""Finds fields in which both sources give a place the same code, whatever they are called."""

from siipipe.links.words import known_words
from siipipe.records.distance import distance_sql
from siipipe.sql import literal
from siipipe.table import Table, new_table

_UNIQUE = 0.95  # the share of a field's values that occur once
_FEWEST_SHARED = 3
_CONFIRMED = 0.8  # the share of shared codes that other evidence must bear out
_NEAR_M = 250
_LONG_CODE = 5  # shorter ones may be row numbers

# A JSON member whose value has a digit and no space.
_CODE = r'"[^"]+": ?"[^" ]{0,60}\d[^" ]{0,60}"'
_MEASURE_OR_DATE = r'": ?"(-?\d+[.,]\d|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d\d)'


def codes_sql(fields: str) -> str:
    """The members of a JSON object that may be codes, as a list of `"label":"value"`."""
    return f"""list_filter(regexp_extract_all({fields}, '{_CODE}'),
        lambda member: NOT regexp_matches(member, '{_MEASURE_OR_DATE}'))"""


def unique_codes(places: Table) -> Table:
    """Rows of id, side, lon, lat, label and code, from fields that tell a source's places apart."""
    return new_table(
        places.con,
        f"""WITH codes AS MATERIALIZED (
            SELECT id, side, lon, lat, split_part(member, '"', 2) AS label,
                upper(split_part(member, '"', 4)) AS code
            FROM (SELECT id, side, lon, lat, unnest(codes) AS member FROM {places})),
        single AS MATERIALIZED (
            SELECT side, label, code, first(id) AS id, first(lon) AS lon, first(lat) AS lat
            FROM codes GROUP BY side, label, code HAVING count(*) = 1)
        FROM single SEMI JOIN (
            FROM (SELECT side, label, count(*) AS uses FROM codes GROUP BY ALL)
            JOIN (SELECT side, label, count(*) AS singles FROM single GROUP BY ALL)
                USING (side, label)
            WHERE singles >= {_UNIQUE} * uses
                AND NOT regexp_matches(lower(label), {literal(known_words().postcode_label)})
        ) USING (side, label)""",
    )


def identified_pairs(codes: Table, judged: Table) -> Table:
    """`a`, `b`, `metres`, `a_label` and `b_label` of each pair that shares a trusted code.

    Two fields are trusted if most pairs that share a code are also each other's best match, or,
    where names differ, if the codes are long, have the same label and are in the same spot.
    """
    return new_table(
        codes.con,
        f"""WITH shared AS MATERIALIZED (
            SELECT x.id AS a, y.id AS b, x.label AS a_label, y.label AS b_label, code,
                {distance_sql("x.lon", "x.lat", "y.lon", "y.lat")} AS metres
            FROM {codes} AS x JOIN {codes} AS y USING (code) WHERE x.side = 0 AND y.side = 1)
        SELECT a, b, metres, a_label, b_label FROM shared SEMI JOIN (
            SELECT a_label, b_label FROM shared LEFT JOIN {judged} AS judged USING (a, b)
            GROUP BY ALL HAVING count(*) >= {_FEWEST_SHARED} AND (
                count_if(judged.is_best) >= {_CONFIRMED} * count(*)
                OR (lower(a_label) = lower(b_label) AND min(length(code)) >= {_LONG_CODE}
                    AND count_if(shared.metres <= {_NEAR_M}) >= {_CONFIRMED} * count(*)))
        ) USING (a_label, b_label)""",
    )
