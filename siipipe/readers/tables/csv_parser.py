"""Splits the lines of a CSV file into rows of values."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from siipipe.errors import SiipipeError
from siipipe.readers.raw import cut_short
from siipipe.readers.tables.header import Row


class Dialect(NamedTuple):
    separator: str
    quote: str = '"'
    # A spreadsheet program that took each line for one value has put quotes around it.
    has_quoted_lines: bool = False


class Parser:
    """The csv module, with the line that each row starts on, and forgiving stray quotes."""

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        self.separator, self._quote, self._has_quoted_lines = dialect
        self.last_line = ""
        self._lines = iter(lines)
        self._row_lines: list[str] = []
        self._given_back: deque[str] = deque()
        self._unclosed: list[int] = []

    def warnings(self) -> list[str]:
        return [
            f"line {line} opens a quote and does not close it; it is read as one row"
            for line in self._unclosed[:10]
        ]

    def _remember(self) -> Iterator[str]:
        again = (self._given_back.popleft() for _ in range(len(self._given_back)))
        for line in chain(again, self._lines):
            # Padding from fixed-width exports, a second byte-order mark, and DOS's end of file.
            self.last_line = line.replace("\0", "").strip("\ufeff\x1a")
            self._row_lines.append(self.last_line)
            yield self.last_line

    def rows(self) -> Iterator[Row]:
        lines, start = self._row_lines, 1
        row: list[str] = []
        while True:
            try:
                for row in csv.reader(
                    self._remember(),
                    delimiter=self.separator,
                    quotechar=self._quote,
                    skipinitialspace=True,
                    strict=True,
                ):
                    if len(lines) > 1:
                        self._refuse_swallowed_rows(row, start)
                    if self._has_quoted_lines and len(row) == 1:
                        row = split_again(row[0], self.separator)
                    if any(cells := list(map(str.strip, row))):
                        yield start, cells
                    start += len(lines)
                    lines.clear()
                return
            except csv.Error as error:
                if len(lines) > 1 or "expected after" not in str(error):
                    self._give_back_rows(len(row), start)
                yield start, self._split_with_stray_quotes(lines[0])
                start += 1
                lines.clear()

    def _give_back_rows(self, width: int, start: int) -> None:
        """An open quote is a typing error, if the lines that it runs over are whole rows."""
        lines = self._row_lines
        widths = [line.count(self.separator) + 1 for line in lines if line.strip()]
        if width < 3 or len(widths) < 2 or widths[0] != width or min(widths) < width:
            raise cut_short(f"the quote opened on line {start} is not closed") from None
        self._given_back.extendleft(reversed(lines[1:]))
        self._unclosed.append(start)

    def _refuse_swallowed_rows(self, row: list[str], start: int) -> None:
        """Two stray quotes make one value of the rows between. Each line is then a whole row."""
        lines = self.separator.join(row).split("\n")
        if len(row) > 2 and all(line.count(self.separator) == len(row) - 1 for line in lines):
            raise SiipipeError(
                f"a stray quote on line {start} makes one value of {len(lines)} rows."
                " Tell its publisher, or correct a copy and make that the source."
            )

    def _split_with_stray_quotes(self, line: str) -> list[str]:
        """Read `"Bar "Sport" Roma"`: only a quote beside a separator ends a value."""
        gap, line = re.escape(self.separator), line.rstrip("\n") + self.separator
        quote = self._quote
        cells = re.findall(f" *(?:{quote}(.*?){quote} *|([^{gap}]*)){gap}", line)
        return [(quoted.replace(2 * quote, quote) or bare).strip() for quoted, bare in cells]


def split_again(value: str, separator: str) -> list[str]:
    """The values of a row that was saved as one value."""
    return [
        cell.strip() for cell in next(csv.reader([value.replace("\n", " ")], delimiter=separator))
    ]
