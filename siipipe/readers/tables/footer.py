"""Leaves out the rows of a table that are not records: totals, footnotes and a repeated header."""

import re
from itertools import takewhile

from siipipe import sql
from siipipe.readers.tables.header import Row, filled
from siipipe.table import Table

_FOOT_ROWS = 20
_MIN_ADDENDS = 3
# Patterns are compiled on first use, since most tables have no footer.
_TOTAL = r"(?i)(sub-?)?total[eis]\b|(grand |sub-?)total\b|total:|tot\."
_NOTE = (
    r"(?i)\(?\*|\(\d\) |©|n\.b\.|(font[ei]|sources?|not[ae]s?|nb|legenda?|licen[zcs][ae]) ?:"
    r"|(dati )?aggiornat[io] al? |ultimo aggiornamento|last updated|\(\d+ (rows?|righe)\)"
)
_AMOUNT = r"[-\d€% ]+([.,]\d+)*[€% ]*"
_COORDINATE = r"-?\d+[.,]\d{4,}"


def is_note(cells: list[str]) -> bool:
    return filled(cells) == 1 and bool(re.match(_NOTE, "".join(cells)))


def drop_other_rows(table: Table, header: list[str], place: str) -> list[str]:
    """Delete them from the table, and give the warnings."""
    return _drop_repeated_header(table, header, place) + _drop_footer(table, place)


def _drop_footer(table: Table, place: str) -> list[str]:
    """Delete the totals and notes under the last record, and warn of each."""
    columns = ", ".join(table.fields.values())
    query = f"SELECT ordinal, {columns} FROM {table} ORDER BY 1 DESC LIMIT {_FOOT_ROWS}"
    last = table.con.execute(query).fetchall()
    rows = [(number, [cell or "" for cell in cells]) for number, *cells in last]
    foot = list(takewhile(lambda row: filled(row[1]) == 1 or _is_total(table, row), rows))
    if len(foot) == len(rows):
        return []  # nothing sets these apart from records
    # A lone value may be a record's name, unless it comes under a total or a note.
    while foot and not (is_note(foot[-1][1]) or _is_total(table, foot[-1])):
        foot.pop()
    if foot:
        table.con.execute(f"DELETE FROM {table} WHERE ordinal >= {foot[-1][0]}")
    return [
        f"{place} {number} is a total or a note, and not a record: {_text(cells)}"
        for number, cells in reversed(foot)
    ]


def _drop_repeated_header(table: Table, header: list[str], place: str) -> list[str]:
    """Tables that were pasted together, or made for print, have the header again further down."""
    if filled(header) < 2:
        return []
    same = " AND ".join(
        f"coalesce(f{n}, '') = {sql.literal(label)}" for n, label in enumerate(header)
    )
    found = table.con.execute(f"DELETE FROM {table} WHERE {same} RETURNING ordinal").fetchall()
    numbers = ", ".join(str(number) for (number,) in sorted(found)[:10])
    more = f" and {len(found) - 10} more" if found[10:] else ""
    return [f"the header is repeated, and is not a record: {place} {numbers}{more}"] * bool(found)


def _is_total(table: Table, row: Row) -> bool:
    """Amounts with at most one caption, which says so; or else one of them is its column's sum."""
    number, cells = row
    captions = [cell for cell in cells if cell and not re.fullmatch(_AMOUNT, cell)]
    if len(captions) > 1:
        return False
    # `Total` is also a filling station, which has no amount after its name.
    is_captioned = bool(captions) and (
        bool(re.match(_TOTAL, captions[0]))
        or (captions[0].lower() == "total" and any(cells[cells.index(captions[0]) + 1 :]))
    )
    coordinates = [cell if re.fullmatch(_COORDINATE, cell) else "" for cell in cells]
    if any(coordinates):  # a record's, unless a spreadsheet has added those up too
        return is_captioned and _has_a_sum(table, number, coordinates)
    return is_captioned or (2 * filled(cells) <= len(cells) and _has_a_sum(table, number, cells))


def _has_a_sum(table: Table, number: int, cells: list[str]) -> bool:
    sums = []
    for n, cell in enumerate(cells):
        # The first column is more likely a code.
        if n and re.fullmatch(r"[0-9]{1,15}([.,][0-9]+)?", cell):
            value = f"try_cast(replace(f{n}, ',', '.') AS DOUBLE)"
            sums.append(
                f"(abs(sum({value}) - {cell.replace(',', '.')}) < 1e-6"
                f" AND count_if({value} > 0) >= {_MIN_ADDENDS})"
            )
    query = f"SELECT {' OR '.join(sums)} FROM {table} WHERE ordinal < {number}"
    return bool(sums and sql.scalar(table.con, query))


def _text(cells: list[str]) -> str:
    return " ".join(" ".join(cells).split())[:80]
