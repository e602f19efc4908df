"""Leaves out the rows that are not records: totals, notes, comments and a repeated header."""

import re
from collections.abc import Iterator
from math import isclose

from siipipe import sql
from siipipe.readers.tables.header import filled
from siipipe.readers.words import any_of
from siipipe.table import Table

_Rows = dict[int, list[str]]  # by their number in the file
_Sums = dict[int, list[tuple[float, float, int]]]

_FOOT_ROWS = 20
_CAPTION_COLUMNS = 4
_MIN_ADDENDS = 3
_GROUPS_PER_TOTAL = 100  # how far back a total may reach, short of the table's top
_PROSE_CHARACTERS = 120
_MAX_WARNINGS = 20
# Patterns are compiled on first use, since most tables have no such rows.
_TOTAL, _MAYBE_TOTAL = any_of("rows", "total"), any_of("rows", "maybe_total")
_TOTAL_IN_CAPTION = f"(?i)(^| )({_TOTAL}|{_MAYBE_TOTAL})([ :]|$)"
_AMOUNT = r"(?!0\d)[-\d€% ]+([.,]\d+)*[€% ]*"  # 055999888 is a code
_COORDINATE = r"-?\d+[.,]\d{4,}"


def is_note(cells: list[str]) -> bool:
    text = "".join(cells)
    is_prose = len(text) > _PROSE_CHARACTERS and " " in text
    return filled(cells) == 1 and (is_prose or bool(re.match(any_of("rows", "note"), text, re.I)))


def drop_other_rows(table: Table, header: list[str], place: str) -> tuple[set[int], list[str]]:
    """Delete them from the table. Gives their numbers, and the warnings."""
    rows = _suspect_rows(table, header)
    repeats = [number for number, cells in rows.items() if cells == header and filled(cells) > 1]
    others = _totals_and_notes(table, {n: rows[n] for n in rows if rows[n] != header})
    if dropped := {*repeats, *others}:
        listed = f"SELECT unnest(string_split('{','.join(map(str, dropped))}', ','))::BIGINT"
        table.con.execute(f"DELETE FROM {table} WHERE ordinal IN ({listed})")
    warnings = left_out({number: rows[number] for number in others}, place, "a total or a note")
    if repeats:
        numbers = ", ".join(map(str, repeats[:10]))
        more = f" and {len(repeats) - 10} more" if repeats[10:] else ""
        warnings.insert(0, f"the header is repeated, and is not a record: {place} {numbers}{more}")
    return dropped, warnings


def left_out(rows: _Rows, place: str, what: str) -> list[str]:
    warnings = [
        f"{place} {number} is {what}, and not a record: {' '.join(' '.join(cells).split())[:80]}"
        for number, cells in sorted(rows.items())[:_MAX_WARNINGS]
    ]
    if (more := len(rows) - _MAX_WARNINGS) > 0:
        warnings.append(f"{more} more {place}s like that are left out, up to {place} {max(rows)}")
    return warnings


def _suspect_rows(table: Table, header: list[str]) -> _Rows:
    """The last rows; and any that may be a total, a comment or the header, with the row above."""
    columns = list(table.fields.values())
    leading = f"concat_ws(' ', {', '.join(columns[:_CAPTION_COLUMNS])})"
    same = " AND ".join(
        f"coalesce({column}, '') = {sql.literal(label)}"
        for column, label in zip(columns, header, strict=True)
    )
    found = table.con.execute(f"""
        WITH suspects AS (
            SELECT rowid AS row FROM {table} WHERE starts_with(f0, '#') OR ({same})
                OR regexp_matches({leading}, {sql.literal(_TOTAL_IN_CAPTION)})
        )
        SELECT ordinal, {", ".join(columns)} FROM {table} WHERE rowid IN (
            FROM suspects UNION ALL SELECT row - 1 FROM suspects
            UNION ALL (SELECT rowid FROM {table} ORDER BY 1 DESC LIMIT {_FOOT_ROWS})
        ) ORDER BY ordinal""").fetchall()
    return {number: [cell or "" for cell in cells] for number, *cells in found}


def _totals_and_notes(table: Table, rows: _Rows) -> set[int]:
    comments = {n for n, row in rows.items() if row[0][:2] == "# " and row[1:] and not any(row[1:])}
    if all(filled(cells) == 1 for cells in rows.values()):
        return comments  # nothing else sets these apart from records
    totals = _totals(table, rows)
    foot: list[int] = []
    for number in list(reversed(rows))[:_FOOT_ROWS]:
        if filled(rows[number]) > 1 and number not in totals:
            break
        foot.append(number)
    else:
        foot = []
    # A lone value may be a record's name, unless it comes under a total or a note.
    while foot and not (foot[-1] in totals or is_note(rows[foot[-1]])):
        foot.pop()
    return {*totals, *foot, *comments}


def _totals(table: Table, rows: _Rows) -> set[int]:
    """Amounts with at most one caption. Either that says no more than "total", or they add up."""
    last = max(number for number, cells in rows.items() if filled(cells) > 1)
    plain, to_check = set(), {}
    for (number, cells), above in zip(rows.items(), [[], *rows.values()], strict=False):
        is_sparse = any(upper and not own for own, upper in zip(cells, above, strict=False))
        captions = _captions(cells, above if is_sparse else [])
        if len(captions) > 1 or (captions and filled(cells) == 1 and number < last):
            continue
        caption, is_last = "".join(captions), number >= last
        has_total = bool(re.search(_TOTAL_IN_CAPTION, caption))
        coordinates = [cell if re.fullmatch(_COORDINATE, cell) else "" for cell in cells]
        if any(coordinates):  # a record's, unless a spreadsheet has added those up too
            if has_total:
                to_check[number] = coordinates, _MIN_ADDENDS - 1
        elif has_total and _says_only_total(caption, cells, is_last) and (is_sparse or is_last):
            plain.add(number)
        elif has_total:
            at = cells.index(caption)  # what stands before it is a code
            to_check[number] = [*[""] * at, *cells[at:]], 1
        elif is_last and 2 * filled(cells) <= len(cells):
            to_check[number] = ["", *cells[1:]], _MIN_ADDENDS  # the first is more likely a code
    proved = dict(_adding_up(table, to_check, plain))
    # One equal value above is chance, unless the table has other totals.
    return plain | set(proved) if plain or any(count > 1 for count in proved.values()) else plain


def _captions(cells: list[str], above: list[str]) -> list[str]:
    """A subtotal may repeat the name of its group from the row above."""
    words = {n: cell for n, cell in enumerate(cells) if cell and not re.fullmatch(_AMOUNT, cell)}
    own = [cell for n, cell in words.items() if [cell] != above[n : n + 1]]
    has_total = any(re.search(_TOTAL_IN_CAPTION, cell) for cell in own)
    return own if has_total else list(words.values())


def _says_only_total(caption: str, cells: list[str], is_last: bool) -> bool:
    if re.fullmatch(f"{_TOTAL} ?:?", caption, re.IGNORECASE):
        return True
    # `Total` and `Totale Benessere` may be names, but the latter's record starts with something.
    has_amount = any(cells[cells.index(caption) + 1 :])
    is_bare = bool(re.fullmatch(_MAYBE_TOTAL, caption, re.IGNORECASE))
    return has_amount and is_last and (is_bare or not cells[0])


def _adding_up(
    table: Table, to_check: dict[int, tuple[list[str], int]], plain: set[int]
) -> Iterator[tuple[int, int]]:
    """The rows with an amount that is the sum of its column, from the top or since a total.

    Each comes with the number of values that add up to it.
    """
    amounts = {
        number: {n: _readings(cell) for n, cell in enumerate(cells) if re.fullmatch(_AMOUNT, cell)}
        for number, (cells, _) in to_check.items()
    }
    columns = sorted({n for found in amounts.values() for n in found})
    if not columns:
        return
    sums = _running_sums(table, columns, {*to_check, *plain})
    starts = [[(0.0, 0.0, 0)] * len(columns)]
    for number, reached in sums.items():
        if number in plain:
            starts.append(reached)
            continue
        addends = max(
            _addends(amounts[number].get(column, []), start[at], reached[at])
            for start in (starts[0], *starts[-_GROUPS_PER_TOTAL:])
            for at, column in enumerate(columns)
        )
        if addends >= to_check[number][1]:
            starts.append(reached)
            yield number, addends


def _addends(amounts: list[float], start: tuple[float, ...], end: tuple[float, ...]) -> int:
    *sums, count = (after - before for before, after in zip(start, end, strict=True))
    return int(count) if any(map(isclose, amounts, sums)) else 0


def _readings(amount: str) -> list[float]:
    """`1.060` with a decimal point, and as thousands; `_running_sums` reads it both ways too."""
    digits = re.sub("[€% ]", "", amount)
    ways = digits.replace(",", "."), re.sub(r"[.,](\d{3})\b", r"\1", digits).replace(",", ".")
    return [float(way) if re.fullmatch(r"-?\d+(\.\d+)?", way) else float("nan") for way in ways]


def _running_sums(table: Table, columns: list[int], totals: set[int]) -> _Sums:
    """At each of `totals`, each column's two sums so far and its count, without those rows."""
    parts = []
    for n in columns:
        digits = f"if(is_total, NULL, regexp_replace(f{n}, '[€% ]', '', 'g'))"
        ways = digits, rf"regexp_replace({digits}, '[.,](\d{{3}})\b', '\1', 'g')"
        point, thousands = (f"try_cast(replace({way}, ',', '.') AS DOUBLE)" for way in ways)
        terms = point, thousands, f"({thousands} > 0)::INTEGER"
        parts.append(f"[{', '.join(f'coalesce(sum({term}) OVER above, 0)' for term in terms)}]")
    found = table.con.execute(f"""
        SELECT ordinal, {", ".join(parts)}
        FROM (SELECT *, ordinal IN ({", ".join(map(str, totals))}) AS is_total FROM {table})
        WINDOW above AS (ORDER BY ordinal ROWS UNBOUNDED PRECEDING)
        QUALIFY is_total ORDER BY ordinal""").fetchall()
    return {number: sums for number, *sums in found}
