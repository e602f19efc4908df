"""Single values put right. A correction lapses when the publisher changes that value."""

import csv
import io
from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.records.labels import find_label
from siipipe.records.problems import Problem, listed_problem
from siipipe.records.sheet import Sheet
from siipipe.sql import create_table, literal

_HEADER = ["key", "field", "published", "corrected"]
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
    if rows and [cell.lower() for cell in rows[0][1]] != _HEADER:
        raise SiipipeError(f"{name}: the first line must be `{','.join(_HEADER)}`.")
    corrections: dict[tuple[str, ...], Correction] = {}
    for line, cells in rows[1:]:
        if len(cells) != len(_HEADER) or not all(cells[:2]):
            raise SiipipeError(f"{name}, line {line}: give {', '.join(_HEADER)}.")
        if corrections.setdefault(tuple(cells[:3]), Correction(*cells)) != tuple(cells):
            raise SiipipeError(f"{name}, line {line}: that value is corrected twice. Keep one.")
    return list(corrections.values())


def apply_corrections(sheet: Sheet, corrections: list[Correction]) -> list[Problem]:
    """Reads the table `keys`. Besides the source's fields, `lon` and `lat` can be corrected."""
    targets = {
        label: text for label, text in sheet.published.items() if label.lower() not in _DEGREES
    }
    targets |= {axis: axis for axis in _DEGREES}
    rows = [
        (number, fix.key, find_label(fix.field, targets), fix.published, fix.corrected)
        for number, fix in enumerate(corrections)
    ]
    columns = {"number": "INT"} | dict.fromkeys(("key", "label", "was", "value"), "VARCHAR")
    create_table(sheet.con, "corrections", columns, rows)
    applied: set[int] = set()
    for label in sorted({label for _, _, label, _, _ in rows if label}):
        matches = (
            f"SELECT number, ordinal, value FROM corrections JOIN keys USING (key)"
            f" JOIN {sheet.table} USING (ordinal)"
            f" WHERE label = {literal(label)} AND was = coalesce({targets[label]}, '')"
        )
        applied.update(row[0] for row in sheet.con.execute(matches).fetchall())
        column = sheet.add_column(matches)
        if label not in _DEGREES:
            sheet.values[label] = f"nullif(coalesce({column}, {sheet.values[label]}), '')"
        else:
            _check_degrees(label, [value for _, _, own, _, value in rows if own == label])
            setattr(sheet, label, f"nullif(coalesce(replace({column}, ',', '.'), {label}), '')")
    lapsed = [
        f"{fix.field} of {fix.key} is not `{fix.published}`"
        for number, fix in enumerate(corrections)
        if number not in applied
    ]
    return listed_problem("lapsed corrections", lapsed)


def _check_degrees(axis: str, values: list[str]) -> None:
    for value in filter(None, values):
        number = value.replace(",", ".")
        is_number = number.removeprefix("-").replace(".", "", 1).isdecimal()
        if not is_number or abs(float(number)) > _DEGREES[axis]:
            raise SiipipeError(f"The correction `{value}` for `{axis}` must be decimal degrees.")
