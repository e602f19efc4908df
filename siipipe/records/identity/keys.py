"""Keys. Reads the views `incoming` and `earlier`, and makes `keys(ordinal, key)`."""

import json
from functools import partial

from siipipe.errors import SiipipeError
from siipipe.records.problems import Problem, find_problem
from siipipe.sql import Connection, create_table, literal, scalar

_CONTENT = "concat_ws('|', fields, source_lon, source_lat, wkt)"
# Without case, so that two installations agree however the labels were saved.
_CONTENT_KEY = f"md5(lower({_CONTENT}))[:12]"


def declared_key_sql(values: list[str]) -> str:
    if len(values) < 2:
        return values[0] if values else "NULL::VARCHAR"
    # Escaped, so that (`a_b`, `c`) and (`a`, `b_c`) stay two keys.
    parts = [f"coalesce(replace(replace({value}, '~', '~~'), '_', '~_'), '')" for value in values]
    joined = " || '_' || ".join(parts)
    return f"CASE WHEN coalesce({', '.join(values)}) IS NOT NULL THEN {joined} END"


def declare_keys(con: Connection, labels: list[str]) -> list[Problem]:
    """Exact duplicates become one record. A record with no key gets one from its content."""
    con.execute(
        "CREATE OR REPLACE TABLE keys AS SELECT min(ordinal) AS ordinal,"
        f" coalesce(declared_key, 'nokey-' || md5({_CONTENT})[:16]) AS key FROM incoming GROUP BY 2"
    )
    places = "SELECT ordinal, place AS example FROM incoming"
    problems = find_problem(con, "records with no key", f"{places} WHERE declared_key IS NULL")
    if repeats := find_problem(con, "exact duplicates", f"{places} ANTI JOIN keys USING (ordinal)"):
        _refuse_clashes(con, labels)
    return problems + repeats


def _refuse_clashes(con: Connection, labels: list[str]) -> None:
    clashes = con.execute(f"""
        SELECT declared_key, arg_min(place, ordinal, 2), count(*) OVER ()
        FROM (SELECT declared_key, min(ordinal) AS ordinal, arg_min(place, ordinal) AS place
              FROM incoming WHERE declared_key IS NOT NULL GROUP BY declared_key, {_CONTENT})
        GROUP BY declared_key HAVING count(*) > 1 ORDER BY min(ordinal) LIMIT 1""").fetchall()
    for key, (first, second), count in clashes:
        others = f" {count - 1} other keys are repeated too." if count > 1 else ""
        raise SiipipeError(
            f"Two different records have the key {'+'.join(labels)}={key}: {first} and {second}."
            f"{others} Add a field to `key` so that it is unique, or remove `key` to have"
            " identity inferred."
        )


def infer_keys(con: Connection, positional: list[str]) -> list[Problem]:
    """Each record inherits the key of the earlier record that it plainly is, or gets a new one."""
    # Twins pair off in turn, the live ones first.
    con.execute(f"""
        CREATE OR REPLACE TABLE twins AS
        SELECT ordinal, digest, row_number() OVER (PARTITION BY digest ORDER BY ordinal) AS turn
        FROM (SELECT ordinal, md5_number({_CONTENT}) AS digest FROM incoming);
        CREATE OR REPLACE TABLE keys AS
        SELECT ordinal, key FROM twins JOIN (
            SELECT key, digest, row_number() OVER (
                PARTITION BY digest ORDER BY is_removed, length(key), key) AS turn
            FROM (SELECT key, change = 'removed' AS is_removed, md5_number({_CONTENT}) AS digest
                  FROM earlier)
        ) USING (digest, turn)""")
    if scalar(con, f"SELECT EXISTS (SELECT 1 {_NEW}) AND EXISTS (SELECT 1 {_OLD})"):
        _inherit_edited(con, positional)
    _mint_keys(con)
    return find_problem(
        con,
        "exact duplicates, kept as separate records",
        "SELECT ordinal, place AS example FROM twins JOIN incoming USING (ordinal) WHERE turn > 1",
    )


_NEW = "FROM incoming ANTI JOIN keys USING (ordinal)"
_OLD = "FROM earlier ANTI JOIN keys USING (key)"


def _inherit_edited(con: Connection, positional: list[str]) -> None:
    from siipipe.records.identity.resemblance import Candidate, pair_edited

    # Columns of coordinates are the position, and not fields that a move has edited.
    blanks = literal(json.dumps(dict.fromkeys(positional)))
    fields = f"json_merge_patch(fields, {blanks})::VARCHAR" if positional else "fields"
    con.execute(f"""
        CREATE OR REPLACE VIEW editions AS
        SELECT 'new' AS side, name, {fields} AS fields FROM incoming UNION ALL
        SELECT 'old', name, {fields} FROM earlier WHERE change <> 'removed';
        CREATE OR REPLACE TABLE unpaired AS
        SELECT ordinal, NULL AS key, false AS is_removed, name, {fields} AS fields,
            source_lon::DOUBLE AS lon, source_lat::DOUBLE AS lat {_NEW} UNION ALL
        SELECT NULL, key, change = 'removed', name, {fields}, source_lon::DOUBLE, source_lat::DOUBLE
        {_OLD}""")
    rows = con.execute(f"""
        SELECT ordinal, key, is_removed, fields, lon, lat,
            CASE WHEN coalesce(names.sharers, 0) < 2 THEN name END, coalesce(alike.sharers, 0)
        FROM unpaired
        LEFT JOIN ({_sharers_sql("name", "unpaired")}) AS names USING (name)
        LEFT JOIN ({_sharers_sql("fields", "unpaired")}) AS alike USING (fields)""").fetchall()
    new = [Candidate(ordinal, *rest) for ordinal, key, *rest in rows if key is None]
    old = [Candidate(key, *rest) for _, key, *rest in rows if key is not None]
    pairs = pair_edited(new, old, partial(_unique_among, con))
    create_table(con, "inherited", {"ordinal": "BIGINT", "key": "VARCHAR"}, pairs)
    con.execute("INSERT INTO keys FROM inherited")


def _sharers_sql(columns: str, wanted: str, records: str = "editions") -> str:
    """For each wanted value of `columns`, the most records that one edition has with it."""
    return f"""
        SELECT {columns},
            greatest(count(*) FILTER (side = 'new'), count(*) FILTER (side = 'old')) AS sharers
        FROM {records} SEMI JOIN {wanted} USING ({columns}) GROUP BY {columns}"""


def _unique_among(con: Connection, values: set[tuple[str, str]]) -> set[tuple[str, str]]:
    create_table(con, "telling", {"label": "VARCHAR", "text": "VARCHAR"}, values)
    cells = """(
        SELECT side, unnest(map_keys(cells)) AS label, unnest(map_values(cells)) AS text
        FROM (SELECT side, fields::JSON::MAP(VARCHAR, VARCHAR) AS cells FROM editions))"""
    common = f"SELECT label, text FROM ({_sharers_sql('label, text', 'telling', cells)})"
    return values - set(con.execute(f"{common} WHERE sharers > 1").fetchall())


def _mint_keys(con: Connection) -> None:
    """A key is its record's first content, numbered `-2`, `-3` if a present record has it.

    So a record that returns to its first content finds its first key, if that is free.
    """
    con.execute(f"""
        INSERT INTO keys
        SELECT ordinal, stem || CASE WHEN number > 1 THEN '-' || number ELSE '' END FROM (
            SELECT ordinal, stem, coalesce(used, 0)
                + row_number() OVER (PARTITION BY stem ORDER BY fields, ordinal) AS number
            FROM (SELECT ordinal, fields, {_CONTENT_KEY} AS stem {_NEW})
            LEFT JOIN (
                SELECT key[:12] AS stem, max(coalesce(try_cast(key[14:] AS INT), 1)) AS used
                FROM keys GROUP BY stem
            ) USING (stem))""")
