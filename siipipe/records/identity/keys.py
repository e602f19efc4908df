"""Gives each incoming record a key: the declared one, or an inferred one."""

from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.records.identity.roles import Roles
from siipipe.records.problems import Problem, find_problem
from siipipe.records.stored import SOURCE_COLUMNS
from siipipe.table import Table, new_table, new_view, table_of_rows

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


class Keys(NamedTuple):
    table: Table  # of `ordinal` and `key`
    problems: list[Problem]


def declare_keys(incoming: Table, labels: list[str]) -> Keys:
    """Exact duplicates become one record. A record with no key gets one from its content."""
    # In two parts, so that the content is put together only where it is needed.
    keyed = f"""SELECT ordinal, declared_key AS key FROM {incoming} WHERE declared_key IS NOT NULL
        UNION ALL SELECT ordinal, 'nokey-' || md5({_CONTENT})[:16] FROM {incoming}
        WHERE declared_key IS NULL"""
    con = incoming.con
    keys = new_table(con, f"SELECT min(ordinal) AS ordinal, key FROM ({keyed}) GROUP BY key")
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
            " identity inferred. A new `key` gives the records that are loaded already new IRIs,"
            " and waits for `siipipe approve`; removing it does not."
        )


def infer_keys(incoming: Table, earlier: Table, roles: Roles) -> Keys:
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
    _inherit_edited(keys, incoming, earlier, roles)
    _add_new_keys(keys, incoming)
    repeats = f"SELECT ordinal, place AS example FROM {copies} JOIN {incoming} USING (ordinal)"
    what = "exact duplicates, kept as separate records"
    return Keys(keys, find_problem(con, what, f"{repeats} WHERE copy > 1"))


def _inherit_edited(keys: Table, incoming: Table, earlier: Table, roles: Roles) -> None:
    con, columns = keys.con, ", ".join(SOURCE_COLUMNS)
    rows = f"SELECT ordinal AS id, false AS is_removed, {columns} FROM {incoming}"
    unkeyed = new_table(con, f"{rows} ANTI JOIN {keys} USING (ordinal)")
    if not unkeyed.count():
        return
    old_rows = f"SELECT key AS id, change = 'removed' AS is_removed, {columns} FROM {earlier}"
    unclaimed = new_table(con, f"{old_rows} ANTI JOIN {keys} USING (key)")
    if not unclaimed.count():
        return
    from siipipe.records.identity.resemblance import compare_records

    same = new_view(con, f"{old_rows} SEMI JOIN {keys} USING (key)")
    matches = compare_records(unkeyed, unclaimed, same, roles).matches
    pairs = ((new.id, old.id) for new, old in matches.items())
    inherited = table_of_rows(con, {"ordinal": "BIGINT", "key": "VARCHAR"}, pairs)
    con.execute(f"INSERT INTO {keys} FROM {inherited}")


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
