"""Links a field's value to the record of another process that has it as its key."""

from siipipe.table import Table, new_table


def plain_code(value: str) -> str:
    """SQL. A spreadsheet writes the code 12 as `12.0`."""
    return rf"regexp_replace({value}, '^(\d+)[.,]0+$', '\1')"


def find_references(values: Table, targets: Table) -> Table:
    """For each of `values` that is not empty: `key`, `value`, and `target`, which is NULL unless
    exactly one of `targets` has that value. Both tables have `key` and `value`."""
    # Leading zeros count, unless one side has lost them all, as it does in a spreadsheet.
    padded = [table.count(r"regexp_full_match(value, '0\d+')") > 0 for table in (values, targets)]
    code = plain_code("value")
    if padded[0] != padded[1]:
        code = rf"regexp_replace({code}, '^0+(\d+)$', '\1')"
    return new_table(
        values.con,
        f"""SELECT key, value, coalesce(exact.target, loose.target) AS target
        FROM (SELECT key, value, {code} AS code FROM {values} WHERE value IS NOT NULL)
        LEFT JOIN ({_only_holders(targets, "value", "value")}) AS exact USING (value)
        LEFT JOIN ({_only_holders(targets, code, "code")}) AS loose USING (code)""",
    )


def _only_holders(targets: Table, value: str, name: str) -> str:
    return f"""SELECT {value} AS {name}, first(key) AS target FROM {targets}
        GROUP BY 1 HAVING count(*) = 1"""
