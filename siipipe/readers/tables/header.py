"""Finds the header among the first rows of a CSV file or a sheet."""

import re
from collections.abc import Sequence

from siipipe.errors import SiipipeError

Row = tuple[int, list[str]]  # its number in the file, and its trimmed cells

HEAD_ROWS = 100
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/T -]*")
_LATITUDE = re.compile(r"lat|latitud(in)?e", re.IGNORECASE)
_MEASUREMENT = re.compile(r"-?\d+[.,]\d{3,}")


def header_index(head: Sequence[Row]) -> int:
    """Which of these non-empty rows is the header. Those above it are a title or notes."""
    fullest = max(filled(cells) for _, cells in head)
    index = next(n for n, (_, cells) in enumerate(head) if 2 * filled(cells) > fullest)
    if index and not reads_as_labels(head[index][1]):
        # The sparse row above is then a header with many blanks, unless it is a lone title.
        above = head[index - 1][1]
        if filled(above) > 1 or not above[0]:
            return index - 1
    while index + 1 < len(head) and _is_title(head[index], head[index + 1]):
        index += 1
    return index


def _header_cells(head: Sequence[Row], index: int) -> list[str]:
    """In a header of two rows, the labels that span both are in the upper one."""
    (number, cells), (upper_number, upper) = head[index], head[index - 1]
    pairs = list(zip(cells, upper, strict=False))
    is_upper_half = index and upper_number == number - 1 and len(upper) == len(cells)
    if is_upper_half and sum(bool(above and not own) for own, above in pairs) > 1:
        return [own or above for own, above in pairs]
    return cells


def reads_as_labels(cells: list[str]) -> bool:
    return not any(map(_NUMBER_OR_DATE.fullmatch, cells))


def find_header(head: Sequence[Row], place: str) -> tuple[int, list[str], list[str]]:
    """Its index, its labels, and a warning for each row above it."""
    index = header_index(head)
    number, cells = head[index]
    if value := next(filter(_MEASUREMENT.fullmatch, cells), None):
        raise SiipipeError(
            f"{place} {number} should name the columns, but holds the value `{value}`."
            " Add a header row above it."
        )
    header = _header_cells(head, index)
    above = [(n, " ".join(row).strip()[:80]) for n, row in head[: index - (header != cells)]]
    warnings = [f"{place} {n} is above the header and is not a record: {text}" for n, text in above]
    return index, header, warnings


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_title(row: Row, below: Row) -> bool:
    """Whether a row of several cells gives way to a better header under it."""
    (number, cells), (next_number, next_cells) = row, below
    if any(map(_LATITUDE.fullmatch, next_cells)) and not any(map(_LATITUDE.fullmatch, cells)):
        return True
    if filled(next_cells) <= filled(cells) or not reads_as_labels(next_cells):
        return False
    return len(cells) < filled(next_cells) or next_number > number + 1 or not reads_as_labels(cells)
