"""Tells a field that only counts the rows from one that identifies them."""

from siipipe.table import Table

# A list that is numbered anew has no gaps, but for a row such as a heading or a total.
_SHARE_OF_GAPS = 0.02
# In any order, numbers that begin later than this are more likely a block of codes.
_LAST_FIRST_NUMBER = 2


def is_row_number(table: Table, value: str) -> bool:
    """Whether `value`, the SQL of a field of `table`, numbers the rows 1, 2, 3… in any order.

    The publisher may number them anew when one goes, so such a field is no key. `1.0` and `001`
    count too, and so does any run without a gap that follows the file's `ordinal`, up or down.
    """
    number = rf"try_cast(regexp_extract({value}, '^(\d+)(?:[.,]0*)?$', 1) AS INT)"
    rows, filled, distinct, first, last, slope = table.con.execute(f"""
        SELECT count(*), count(text), count(DISTINCT number), min(number), max(number),
            corr(number, position)
        FROM (SELECT {value} AS text, {number} AS number,
                  row_number() OVER (ORDER BY ordinal) AS position FROM {table})""").fetchall()[0]
    if distinct < 2 or distinct < filled or rows - filled > _SHARE_OF_GAPS * rows:
        return False
    gaps = last - first + 1 - distinct
    is_in_order = not gaps and abs(slope) > 1 - 1e-12
    return bool(is_in_order or (first <= _LAST_FIRST_NUMBER and gaps <= _SHARE_OF_GAPS * distinct))
