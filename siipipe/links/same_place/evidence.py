"""What speaks for and against a pair, as numbers. Each is the same if the sides are swapped."""

from siipipe.links.same_place.places import RAREST
from siipipe.links.words import known_words
from siipipe.records.distance import distance_sql
from siipipe.table import Table

# Without a position, the same house counts as this near, and anything else as this far.
_SAME_HOUSE_M, _UNKNOWN_M = 60, 500
# A name that weighs no more than this, such as "Farmacia" on every record, is no name.
_KIND_OF_THING = 2

# `inner` is the name that the other one covers better, and `outer` is that other one.
EVIDENCE = {
    "distance": "ln(metres + 15)",
    "far": "least(metres, 600) / 200",
    "same_letters": "same_letters",
    "same_main_part": "same_main_part",
    "same_start": "same_start",
    "same_end": "same_end",
    "spelling": "spelling",
    "edits": "edits",
    "few_edits": "few_edits",
    "inner_covered": "inside.covered",
    "outer_covered": "outside.covered",
    "inner_whole": "inside.missed = 0",
    "outer_whole": "outside.missed = 0",
    "shared_weight": "ln(1 + inside.shared)",
    "rarest_shared": "inside.rarest_shared",
    "shared_beyond_street": "ln(1 + inside.shared_beyond_street)",
    "inner_missed": "ln(1 + inside.missed)",
    "outer_missed": "ln(1 + outside.missed)",
    "inner_rarest_missed": "inside.rarest_missed",
    "outer_rarest_missed": "outside.rarest_missed",
    "outer_missed_beyond_street": "ln(1 + outside.missed_beyond_street)",
    "inner_first": "inside.first",
    "outer_first": "outside.first",
    "inner_last": "inside.last",
    "outer_last": "outside.last",
    "inner_words": "ln(1 + inside.words)",
    "marks_differ": "inside.missed_mark AND outside.missed_mark",
    "extra_mark": "inside.missed_mark OR outside.missed_mark",
    "extra_part": "inside.missed_part OR outside.missed_part",
    "chain": "least(chain, 5)",
    "same_street": "coalesce(same_street, false)",
    "other_street": "coalesce(NOT same_street, false)",
    "same_house": "coalesce(house_gap = 0, false)",
    "other_house": "coalesce(house_gap > 0, false)",
    "house_gap": "coalesce(ln(1 + least(house_gap, 100)), 0)",
}


def evidence_sql(pairs: Table, places: Table, weights: Table) -> str:
    """For each of `pairs` (the ids `a` and `b`): `metres`, `is_placed`, EVIDENCE, and `names`,
    which is how many of the two have one."""
    numbers = ", ".join(f"({value})::FLOAT AS {name}" for name, value in EVIDENCE.items())
    return f"""
        WITH sides AS MATERIALIZED (
            SELECT pair.a, pair.b, x.words AS x_words, y.words AS y_words,
                x.letters AS x_letters, y.letters AS y_letters,
                list_concat(x.street, y.street) AS streets,
                {_has_name("x")} + {_has_name("y")} AS names,
                x.letters = y.letters AS same_letters,
                x.main_part = y.main_part AS same_main_part,
                starts_with(x.letters, y.letters) OR starts_with(y.letters, x.letters)
                    AS same_start,
                ends_with(x.letters, y.letters) OR ends_with(y.letters, x.letters) AS same_end,
                jaro_winkler_similarity(
                    least(x.letters, y.letters), greatest(x.letters, y.letters)) AS spelling,
                if(same_letters, 0, levenshtein(x.letters[:40], y.letters[:40])) AS edit_count,
                edit_count / greatest(strlen(x.letters[:40]), strlen(y.letters[:40]), 1) AS edits,
                least(edit_count, 4) AS few_edits,
                if(x.street <> [] AND y.street <> [], list_has_any(x.street, y.street), NULL)
                    AS same_street,
                {RAREST} - least(x_name.weight, y_name.weight, {RAREST}) AS chain,
                abs(x.house - y.house) AS house_gap,
                x.lon IS NOT NULL AND y.lon IS NOT NULL AS is_placed,
                coalesce({distance_sql("x.lon", "x.lat", "y.lon", "y.lat")},
                    if(same_street AND house_gap = 0, {_SAME_HOUSE_M}, {_UNKNOWN_M})) AS metres
            FROM {pairs} AS pair
            JOIN {places} AS x ON x.id = pair.a JOIN {places} AS y ON y.id = pair.b
            LEFT JOIN {weights} AS x_name ON x_name.word = '=' || x.main_part
            LEFT JOIN {weights} AS y_name ON y_name.word = '=' || y.main_part)
        SELECT a, b, metres, is_placed, names, {numbers} FROM (
            SELECT sides.*, least(x.cover, y.cover) AS outside, greatest(x.cover, y.cover) AS inside
            FROM sides
            JOIN ({_cover_sql("x", "y", weights)}) AS x USING (a, b)
            JOIN ({_cover_sql("y", "x", weights)}) AS y USING (a, b))"""


def _has_name(side: str) -> str:
    weight = f"coalesce({side}_name.weight, {RAREST})"
    return f"({side}.letters <> '' AND {weight} > {_KIND_OF_THING})::INTEGER"


def _cover_sql(own: str, other: str, weights: Table) -> str:
    """How much of one side's name is found in the other's."""
    words = f"if({own}_words = [], [''], {own}_words)"
    return f"""
        SELECT a, b, struct_pack(
            covered := sum(bits * found::INTEGER) / sum(bits),
            missed := sum(bits * (NOT found)::INTEGER)::INTEGER,
            shared := sum(bits * found::INTEGER)::INTEGER,
            rarest_shared := max(bits * found::INTEGER),
            rarest_missed := max(bits * (NOT found)::INTEGER),
            shared_beyond_street := sum(bits * (found AND NOT in_street)::INTEGER)::INTEGER,
            missed_beyond_street := sum(bits * (NOT found AND NOT in_street)::INTEGER)::INTEGER,
            first := bool_or(found AND is_first), last := bool_or(found AND is_last),
            words := count(*),
            missed_part := bool_or(NOT found AND word IN {tuple(known_words().parts)}),
            -- A number or a single letter, as in "Gate 2" and "Block C".
            missed_mark := bool_or(NOT found AND (strlen(word) = 1 OR word BETWEEN '0' AND ':')))
                AS cover
        FROM (
            SELECT a, b, word, greatest(coalesce(weight, {RAREST}), 1) AS bits,
                word = own[1] AS is_first, word = own[-1] AS is_last,
                list_contains(streets, word) AS in_street, {_FOUND} AS found
            FROM (
                SELECT a, b, streets, {own}_words AS own, {other}_words AS others,
                    {other}_letters AS letters, {own}_letters AS own_letters,
                    unnest({words}) AS word
                FROM sides)
            LEFT JOIN {weights} USING (word))
        GROUP BY a, b"""


# A word is found as it is, run together with another, misspelt, cut short ("Ave") or
# contracted ("Rd"). Numbers, which sort before ':', must be equal.
_FOUND = """CASE
    WHEN list_contains(others, word) OR (own_letters = letters AND word <> '') THEN true
    WHEN word < ':' OR strlen(word) = 1 THEN false
    WHEN strlen(word) > 3 AND contains(letters, word) THEN true
    ELSE list_filter(others, lambda other: ascii(other) = ascii(word) AND strlen(other) > 1 AND (
        (least(strlen(word), strlen(other)) > 2
            AND (starts_with(word, other) OR starts_with(other, word)))
        OR (least(strlen(word), strlen(other)) = 2 AND greatest(strlen(word), strlen(other)) > 3
            AND right(word, 1) = right(other, 1))
        OR jaro_winkler_similarity(word, other) > 0.91)) <> [] END"""
