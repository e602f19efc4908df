"""Gives each incoming record a key: the declared one, or an inferred one."""

import json
from functools import partial
from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.records.problems import Problem, find_problem
from siipipe.sql import Connection, literal, scalar
from siipipe.table import Table, new_table, table_of_rows

_CONTENT = "concat_ws('|', fields, source_lon, source_lat, wkt)"
# Without case, so that two installations agree however the labels were saved.
_CONTENT_KEY = f"md5(lower({_CONTENT}))[:12]"
_Value = tuple[str, str]  # a label and its text


def declared_key_sql(values: list[str]) -> str:
    if len(values) < 2:
        return values[0] if values else "NULL::VARCHAR"
    # Escaped, so that (`a_b`, `c`) and (`a`, `b_c`) stay two keys.
    parts = [f"coalesce(replace(replace({value}, '~', '~~'), '_', '~_'), '')" for value in values]
    joined = " || '_' || ".join(parts)
    return f"CASE WHEN coalesce({', '.join(values)}) IS NOT NULL THEN {joined} END"


class Keys(NamedTuple):
    table: Table  # of `ordinal` and `key`
    problems: list[Problem]


def declare_keys(incoming: Table, labels: list[str]) -> Keys:
    """Exact duplicates become one record. A record with no key gets one from its content."""
    con, key = incoming.con, f"coalesce(declared_key, 'nokey-' || md5({_CONTENT})[:16])"
    keys = new_table(
        con, f"SELECT min(ordinal) AS ordinal, {key} AS key FROM {incoming} GROUP BY 2"
    )
    places = f"SELECT ordinal, place AS example FROM {incoming}"
    problems = find_problem(con, "records with no key", f"{places} WHERE declared_key IS NULL")
    repeats = find_problem(con, "exact duplicates", f"{places} ANTI JOIN {keys} USING (ordinal)")
    if repeats:
        _refuse_clashes(incoming, labels)
    return Keys(keys, problems + repeats)


def _refuse_clashes(incoming: Table, labels: list[str]) -> None:
    clashes = incoming.con.execute(f"""
        SELECT declared_key, arg_min(place, ordinal, 2), count(*) OVER ()
        FROM (SELECT declared_key, min(ordinal) AS ordinal, arg_min(place, ordinal) AS place
              FROM {incoming} WHERE declared_key IS NOT NULL GROUP BY declared_key, {_CONTENT})
        GROUP BY declared_key HAVING count(*) > 1 ORDER BY min(ordinal) LIMIT 1""").fetchall()
    for key, (first, second), count in clashes:
        others = f" {count - 1} other keys are repeated too." if count > 1 else ""
        raise SiipipeError(
            f"Two different records have the key {'+'.join(labels)}={key}: {first} and {second}."
            f"{others} Add a field to `key` so that it is unique, or remove `key` to have"
            " identity inferred."
        )


def infer_keys(incoming: Table, earlier: Table, positional: list[str]) -> Keys:
    """Each record inherits the key of the earlier record that it plainly is, or gets a new one."""
    con = incoming.con
    copies = new_table(
        con,
        f"""SELECT ordinal, digest, row_number() OVER (PARTITION BY digest ORDER BY ordinal) AS copy
        FROM (SELECT ordinal, md5_number({_CONTENT}) AS digest FROM {incoming})""",
    )
    # Identical records are matched one to one, live ones first, so duplicates keep their keys.
    keys = new_table(
        con,
        f"""SELECT ordinal, key FROM {copies} JOIN (
            SELECT key, digest, row_number() OVER (
                PARTITION BY digest ORDER BY is_removed, length(key), key) AS copy
            FROM (SELECT key, change = 'removed' AS is_removed, md5_number({_CONTENT}) AS digest
                  FROM {earlier})
        ) USING (digest, copy)""",
    )
    _inherit_edited(keys, incoming, earlier, positional)
    _add_new_keys(keys, incoming)
    repeats = f"SELECT ordinal, place AS example FROM {copies} JOIN {incoming} USING (ordinal)"
    what = "exact duplicates, kept as separate records"
    return Keys(keys, find_problem(con, what, f"{repeats} WHERE copy > 1"))


def _inherit_edited(keys: Table, incoming: Table, earlier: Table, positional: list[str]) -> None:
    con = keys.con
    unkeyed = f"FROM {incoming} ANTI JOIN {keys} USING (ordinal)"
    unclaimed = f"FROM {earlier} ANTI JOIN {keys} USING (key)"
    if not scalar(con, f"SELECT EXISTS (SELECT 1 {unkeyed}) AND EXISTS (SELECT 1 {unclaimed})"):
        return
    from siipipe.records.identity.resemblance import Candidate, pair_edited

    # Columns of coordinates are the position, and not fields that a move has edited.
    blanks = literal(json.dumps(dict.fromkeys(positional)))
    fields = f"json_merge_patch(fields, {blanks})::VARCHAR" if positional else "fields"
    both = f"""(
        SELECT 'new' AS side, name, {fields} AS fields FROM {incoming} UNION ALL
        SELECT 'old', name, {fields} FROM {earlier} WHERE change <> 'removed')"""
    unpaired = new_table(
        con,
        f"""SELECT ordinal, NULL AS key, false AS is_removed, name, {fields} AS fields,
            source_lon::DOUBLE AS lon, source_lat::DOUBLE AS lat {unkeyed} UNION ALL
        SELECT NULL, key, change = 'removed', name, {fields}, source_lon::DOUBLE, source_lat::DOUBLE
        {unclaimed}""",
    )
    rows = con.execute(f"""
        SELECT ordinal, key, is_removed, fields, lon, lat,
            CASE WHEN coalesce(names.sharers, 0) < 2 THEN name END, coalesce(alike.sharers, 0)
        FROM {unpaired}
        LEFT JOIN ({_sharers_sql("name", unpaired, both)}) AS names USING (name)
        LEFT JOIN ({_sharers_sql("fields", unpaired, both)}) AS alike USING (fields)""").fetchall()
    new = [Candidate(ordinal, *rest) for ordinal, key, *rest in rows if key is None]
    old = [Candidate(key, *rest) for _, key, *rest in rows if key is not None]
    pairs = pair_edited(new, old, partial(_unique_among, con, both))
    inherited = table_of_rows(con, {"ordinal": "BIGINT", "key": "VARCHAR"}, pairs)
    con.execute(f"INSERT INTO {keys} FROM {inherited}")


def _sharers_sql(columns: str, wanted: Table, records: str) -> str:
    """For each wanted value of `columns`, the most records that one side has with it."""
    return f"""
        SELECT {columns},
            greatest(count(*) FILTER (side = 'new'), count(*) FILTER (side = 'old')) AS sharers
        FROM {records} SEMI JOIN {wanted} USING ({columns}) GROUP BY {columns}"""


def _unique_among(con: Connection, records: str, values: set[_Value]) -> set[_Value]:
    wanted = table_of_rows(con, {"label": "VARCHAR", "text": "VARCHAR"}, values)
    cells = f"""(
        SELECT side, unnest(map_keys(cells)) AS label, unnest(map_values(cells)) AS text
        FROM (SELECT side, fields::JSON::MAP(VARCHAR, VARCHAR) AS cells FROM {records}))"""
    common = f"SELECT label, text FROM ({_sharers_sql('label, text', wanted, cells)})"
    return values - set(con.execute(f"{common} WHERE sharers > 1").fetchall())


def _add_new_keys(keys: Table, incoming: Table) -> None:
    """A key is a hash of its record's first content, numbered `-2`, `-3` if a record has it now.

    So a record that returns to its first content finds its first key, if that is free.
    """
    keys.con.execute(f"""
        INSERT INTO {keys}
        SELECT ordinal, stem || CASE WHEN number > 1 THEN '-' || number ELSE '' END FROM (
            SELECT ordinal, stem, coalesce(used, 0)
                + row_number() OVER (PARTITION BY stem ORDER BY fields, ordinal) AS number
            FROM (SELECT ordinal, fields, {_CONTENT_KEY} AS stem
                  FROM {incoming} ANTI JOIN {keys} USING (ordinal))
            LEFT JOIN (
                SELECT key[:12] AS stem, max(coalesce(try_cast(key[14:] AS INT), 1)) AS used
                FROM {keys} GROUP BY stem
            ) USING (stem))""")
