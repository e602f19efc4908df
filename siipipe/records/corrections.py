"""Single values put right. A correction lapses when the publisher changes that value."""

import csv
import io
from collections.abc import Collection
from typing import NamedTuple

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.records.labels import find_label
from siipipe.records.problems import Problem, listed_problem
from siipipe.records.sheet import Sheet
from siipipe.sql import literal
from siipipe.table import Table, table_of_rows

_DEGREES = {"lon": 180, "lat": 90}


class Correction(NamedTuple):
    key: str
    field: str
    published: str
    corrected: str


def read_corrections(text: str, name: str) -> list[Correction]:
    # Spreadsheets save with the separator of their locale.
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        return []
    header = [cell.lower() for cell in rows[0][1]]
    if not set(Correction._fields) <= set(header):
        raise SiipipeError(f"{name}: the first line must have `{','.join(Correction._fields)}`.")
    corrections: dict[tuple[str, ...], Correction] = {}
    for line, cells in rows[1:]:
        by_column = dict(zip(header, cells, strict=False))
        fix = Correction(*(by_column.get(column, "") for column in Correction._fields))
        if not (fix.key and fix.field) or "corrected" not in by_column or any(cells[len(header) :]):
            raise SiipipeError(f"{name}, line {line}: give one value for each column.")
        if corrections.setdefault(fix[:3], fix) != fix:
            raise SiipipeError(f"{name}, line {line}: that value is corrected twice. Keep one.")
    return list(corrections.values())


def apply_corrections(sheet: Sheet, keys: Table, corrections: list[Correction]) -> list[Problem]:
    """Besides the source's fields, `lon` and `lat` can be corrected."""
    targets = {
        label: text for label, text in sheet.published.items() if label.lower() not in _DEGREES
    }
    targets |= {axis: axis for axis in _DEGREES}
    rows = [
        (number, fix.key, find_label(fix.field, targets), fix.published, fix.corrected)
        for number, fix in enumerate(corrections)
    ]
    columns = {"number": "INT"} | dict.fromkeys(("key", "label", "was", "value"), "VARCHAR")
    listed = table_of_rows(keys.con, columns, rows)
    applied: set[int] = set()
    for label in sorted({label for _, _, label, _, _ in rows if label}):
        matches = (
            f"SELECT number, ordinal, value FROM {listed} JOIN {keys} USING (key)"
            f" JOIN {sheet.table} USING (ordinal)"
            f" WHERE label = {literal(label)} AND {_spaced('was')} = {_spaced(targets[label])}"
        )
        applied.update(row[0] for row in keys.con.execute(matches).fetchall())
        column = sheet.add_column(matches)
        if label not in _DEGREES:
            sheet.values[label] = f"nullif(coalesce({column}, {sheet.values[label]}), '')"
        else:
            _check_degrees(label, [value for _, _, own, _, value in rows if own == label])
            setattr(sheet, label, f"nullif(coalesce(replace({column}, ',', '.'), {label}), '')")
    unknown = set(
        keys.con.execute(f"SELECT key FROM {listed} ANTI JOIN {keys} USING (key)").fetchall()
    )
    lapsed = [
        _why_lapsed(fix, (fix.key,) in unknown, targets)
        for number, fix in enumerate(corrections)
        if number not in applied
    ]
    return listed_problem("lapsed corrections", lapsed)


def _spaced(text: str) -> str:
    """Nobody can see, or copy, which kind of space a value has."""
    return f"regexp_replace(coalesce({text}, ''), '[\\s\\pZ]+', ' ', 'g')"


def _why_lapsed(fix: Correction, is_unknown_key: bool, labels: Collection[str]) -> str:
    if not find_label(fix.field, labels):
        return f"there is no field `{fix.field}`. {did_you_mean(fix.field, labels)}"
    if is_unknown_key:
        return f"no record has the key {fix.key}"
    return f"{fix.field} of {fix.key} is not `{fix.published}`"


def _check_degrees(axis: str, values: list[str]) -> None:
    for value in filter(None, values):
        number = value.replace(",", ".")
        is_number = number.removeprefix("-").replace(".", "", 1).isdecimal()
        if not is_number or abs(float(number)) > _DEGREES[axis]:
            raise SiipipeError(f"The correction `{value}` for `{axis}` must be decimal degrees.")
