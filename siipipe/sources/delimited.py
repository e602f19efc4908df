"""Reads CSV and TSV, whatever the separator, encoding and line end."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from siipipe.errors import SiipipeError
from siipipe.sources.contract import ReadOptions
from siipipe.sources.header import HEAD_ROWS, Row, check_header, header_index, reads_as_labels
from siipipe.sources.table import (
    Table,
    blank_positions,
    cut_short,
    detect_encoding,
    has_utf8_accents,
    store_rows,
    usable_labels,
)
from siipipe.sources.tidy_csv import store_tidy_rows

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_MAX_VALUE_CHARACTERS = 2**28  # a region's outline as WKT is far over the csv module's default


def read_delimited(con: DuckDBPyConnection, path: Path, options: ReadOptions) -> Table:
    csv.field_size_limit(_MAX_VALUE_CHARACTERS)
    encoding = _encoding(path, options.encoding)
    with path.open(encoding=encoding) as file:
        first_lines = list(islice(file, 10 * HEAD_ROWS))
        if first_lines and (declared := _SEPARATOR_LINE.fullmatch(first_lines[0])):
            separator, first_lines[0] = declared[1], "\n"
        else:
            separator = _choose_separator(first_lines)
        parser = _Parser(chain(first_lines, file), separator)
        rows = parser.rows()
        head = list(islice(rows, HEAD_ROWS))
        if not head:
            raise SiipipeError("the file is empty. Check the source's address.")
        index = header_index(head)
        warnings = check_header(head, index, "line")
        header = head[index][1]
        labels = usable_labels(header, options.limits)
        is_utf8 = encoding == "utf_8_sig"
        if not (is_utf8 and store_tidy_rows(con, path, separator, head[index][0], len(header))):
            records = _records(chain(head[index + 1 :], rows), len(header), parser)
            store_rows(con, len(header), records)
    return Table("CSV", labels, "line", warnings=warnings, unlabelled=blank_positions(header))


def _encoding(path: Path, stated: str | None) -> str:
    data = path.read_bytes()
    encoding = detect_encoding(data, stated)
    if not stated and not encoding.startswith("utf") and has_utf8_accents(data):
        raise SiipipeError(
            "the text is only partly UTF-8: it mixes encodings, or is cut short inside a letter."
            ' Tell its publisher, or set encoding = "cp1252" to read it with garbled accents.'
        )
    return encoding


class _Parser:
    """The csv module, with the line that each row starts on, and forgiving stray quotes."""

    def __init__(self, lines: Iterable[str], separator: str) -> None:
        self.separator = separator
        self.last_line = ""
        self._reader = csv.reader(
            self._remember(lines), delimiter=separator, skipinitialspace=True, strict=True
        )

    def _remember(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            # Padding from fixed-width exports, a second byte-order mark, and DOS's end of file.
            self.last_line = line.replace("\0", "").strip("\ufeff\x1a")
            yield self.last_line

    def rows(self) -> Iterator[Row]:
        reader, start = self._reader, 1
        while True:
            try:
                for row in reader:
                    if reader.line_num > start:
                        self._refuse_swallowed_rows(row, start)
                    if any(cells := list(map(str.strip, row))):
                        yield start, cells
                    start = reader.line_num + 1
                return
            except csv.Error as error:
                # Forgiven over several lines, a stray quote would swallow the rows between.
                if reader.line_num > start or "expected after" not in str(error):
                    raise cut_short(f"the quote opened on line {start} is not closed") from None
                yield start, self._split_with_stray_quotes()
                start += 1

    def _refuse_swallowed_rows(self, row: list[str], start: int) -> None:
        """Two stray quotes make one value of the rows between. Each line is then a whole row."""
        lines = self.separator.join(row).split("\n")
        if len(row) > 2 and all(line.count(self.separator) == len(row) - 1 for line in lines):
            raise SiipipeError(
                f"a stray quote on line {start} makes one value of {len(lines)} rows."
                " Tell its publisher, or correct a copy and make that the source."
            )

    def _split_with_stray_quotes(self) -> list[str]:
        """Read `"Bar "Sport" Roma"`: only a quote beside a separator ends a value."""
        gap, line = re.escape(self.separator), self.last_line.rstrip("\n") + self.separator
        cells = re.findall(f' *(?:"(.*?)" *|([^{gap}]*)){gap}', line)
        return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in cells]


def _choose_separator(lines: list[str]) -> str:
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > (0, 0) else _NO_SEPARATOR


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """The share of rows that this separator splits as it does the header, and into how many."""
    head: list[Row] = []
    with suppress(SiipipeError):  # the sample may end inside a quoted value
        head.extend(islice(_Parser(lines, separator).rows(), HEAD_ROWS))
    if not head:
        return 0, 0
    index = header_index(head)
    header, *records = (cells for _, cells in head[index:])
    if len(header) == 1:
        return 0, 0
    matching = 1 + sum(len(cells) == len(header) for cells in records)
    # Under `address`, the row `Via Roma, 12` is a record of one column, and not a header.
    is_prose = len(header) == 2 or f"{separator} " in lines[head[index][0] - 1]
    is_regular = reads_as_labels(header) and matching > len(records)
    if index and len(head[0][1]) == 1 and separator == "," and is_prose and not is_regular:
        return 0, 0
    return matching / len(head), len(header)


def _records(rows: Iterable[Row], width: int, parser: _Parser) -> Iterator[list[Any]]:
    """Rows for RAW_TABLE. The checks that need the whole file come after the last."""
    line = count = 0
    cells: list[str] = []
    short_widths: Counter[int] = Counter()
    long_lines = []
    for line, cells in rows:
        count += 1
        problem = None
        if len(cells) < width:
            short_widths[len(cells)] += 1
        elif len(cells) > width and any(cells[width:]):
            long_lines.append(line)
            problem = f"it has {len(cells)} values for {width} columns, so some may be misplaced"
            cells[width - 1 :] = [parser.separator.join(cells[width - 1 :])]
        yield [line, problem, None, *cells]
    # Some exporters leave out every row's trailing blanks; then a short row proves nothing.
    ends_in_row = not parser.last_line.endswith("\n") and parser.last_line.strip()
    if ends_in_row and short_widths[len(cells)] == 1:
        raise cut_short(f"line {line}, the last, has {len(cells)} of {width} values")
    if 2 * len(long_lines) > count:
        raise SiipipeError(
            f"most rows, such as line {long_lines[0]}, have more values than the header's {width}."
            f" Values that contain `{parser.separator}` need quotes, and each column a label."
        )
