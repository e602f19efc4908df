"""Finds the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from siipipe.errors import SiipipeError

Row = tuple[int, list[str]]  # its number in the file, and its trimmed cells

HEAD_ROWS = 100
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/T -]*")
_LATITUDE = re.compile(r"lat|latitud(in)?e", re.IGNORECASE)
_MEASUREMENT = re.compile(r"-?\d+[.,]\d{3,}")


def find_header(head: Sequence[Row], place: str) -> tuple[int, list[str], list[str]]:
    """The index of its last row, its labels, and a warning for each row that is passed over."""
    index = header_index(head)
    number, cells = head[index]
    if value := next(filter(_MEASUREMENT.fullmatch, cells), None):
        raise SiipipeError(
            f"{place} {number} should name the columns, but holds the value `{value}`."
            " Add a header row above it."
        )
    first, header = _joined_labels(head, index)
    above = [(n, " ".join(row).strip()[:80]) for n, row in head[:first]]
    warnings = [f"{place} {n} is above the header and is not a record: {text}" for n, text in above]
    if head[index + 1 :] and (role := _role_under_header([row for _, row in head[index + 1 :]])):
        index += 1
        warnings.append(f"{place} {head[index][0]} {role}, and is not a record")
    return index, header, warnings


def header_index(head: Sequence[Row]) -> int:
    """Which of these non-empty rows is the header, or its lowest row."""
    width = usual_width(head)
    sizes = [0 if is_comment(cells, width) else filled(cells) for _, cells in head]
    fullest = max(sizes)
    index = next((n for n, size in enumerate(sizes) if 2 * size > fullest), 0)
    if index and sizes[index - 1] and not reads_as_labels(head[index][1]):
        # The sparse row above is then a header with many blanks, unless it is a lone title.
        above = head[index - 1][1]
        if filled(above) > 1 or not above[0]:
            return index - 1
    while index + 1 < len(head) and (
        _is_title(head[index], head[index + 1]) or _is_upper_half(head[index], head[index + 1])
    ):
        index += 1
    return index


def usual_width(head: Sequence[Row]) -> int:
    widths = Counter(len(cells) for _, cells in head if not cells[0].startswith("#"))
    return max(widths, key=widths.__getitem__, default=1)


def is_comment(cells: list[str], width: int) -> bool:
    """`#` also labels a column of numbers, or starts a name, but then the row is a whole one."""
    return cells[0].startswith("# " if cells[1:] else "#") and 1 < width != len(cells)


def reads_as_labels(cells: list[str]) -> bool:
    return not any(map(_NUMBER_OR_DATE.fullmatch, cells))


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _joined_labels(head: Sequence[Row], index: int) -> tuple[int, list[str]]:
    """The index of the header's top row, and its labels."""
    first, labels = index, head[index][1]
    if index and _is_upper_half(head[index - 1], head[index], is_header=True):
        first -= 1
        labels = [own or above for own, above in zip(labels, head[first][1], strict=True)]
    # Labels that repeat, such as `#` and `%`, are told apart by the headings over them.
    longer = labels
    repeated = {label for label, count in Counter(labels).items() if label and count > 1}
    for top in range(index - 1, -1, -1):
        number, cells = head[top]
        if number != head[top + 1][0] - 1 or len(cells) != len(labels) or filled(cells) < 2:
            break
        headings = _spread(cells)
        longer = [
            f"{heading} {text}".strip() if label in repeated and heading != label else text
            for label, text, heading in zip(labels, longer, headings, strict=True)
        ]
        if repeated and len(set(longer) - {""}) == filled(longer):
            return min(first, top), longer
    return first, labels


def _spread(headings: list[str]) -> list[str]:
    """A heading stands over the blanks to its right."""
    spread = headings[:1]
    for heading in headings[1:]:
        spread.append(heading or spread[-1])
    return spread


def _is_upper_half(row: Row, below: Row, is_header: bool = False) -> bool:
    """Headings over groups of labels. A label with no group stands in the upper row, or in both.

    `is_header` says that the lower row is known not to be a record.
    """
    (number, upper), (next_number, lower) = row, below
    if next_number != number + 1 or len(upper) != len(lower) or filled(upper) < 2:
        return False
    pairs = list(zip(upper, lower, strict=True))
    spanning = [n for n, (above, own) in enumerate(pairs) if above and own in ("", above)]
    grouped = [n for n, (above, own) in enumerate(pairs) if n and own and not above]
    if is_header and len(spanning) > 1:
        return True
    if not (spanning and grouped and reads_as_labels(lower)):
        return False
    # A record too may have blanks, but hardly in its first column.
    starts_blank = not any(lower[: spanning[0] + 1])
    is_merged = any(lower[n] for n in spanning)
    has_heading = any(all(pairs[n - 1]) for n in grouped)
    return has_heading and (is_header or starts_blank or is_merged)


def _is_title(row: Row, below: Row) -> bool:
    """Whether a row of several cells gives way to a better header under it."""
    (number, cells), (next_number, next_cells) = row, below
    if any(map(_LATITUDE.fullmatch, next_cells)) and not any(map(_LATITUDE.fullmatch, cells)):
        return True
    if filled(next_cells) <= filled(cells) or not reads_as_labels(next_cells):
        return False
    if next_cells[0].startswith("# "):
        return False
    return len(cells) < filled(next_cells) or next_number > number + 1 or not reads_as_labels(cells)


def _role_under_header(rows: list[list[str]]) -> str | None:
    """What the first of these rows does, if it is plainly not a record."""
    cells, *records = rows
    # As SQL clients print one. A single dash in each cell is a record of placeholders.
    if "--" in cells[0] and not "".join(cells).strip("-"):
        return "underlines the header"
    if filled(cells) > 1 and all(re.match(r"#[a-z]|$", cell) for cell in cells):
        return "tags the columns"  # as the Humanitarian Exchange Language does
    if cells[0] or filled(cells) < 2 or not reads_as_labels(cells) or not records:
        return None
    # Words over columns of numbers, and nothing where every record has its first value.
    first, *columns = zip_longest(cells, *records, fillvalue="")
    under_words = [list(filter(None, values)) for word, *values in columns if word]
    are_numbers = (
        values and 2 * sum(bool(_NUMBER_OR_DATE.match(value)) for value in values) >= len(values)
        for values in under_words
    )
    return "gives the columns' units" if all(first[1:]) and all(are_numbers) else None
