"""Reads CSV and TSV, whatever the separator, encoding and line end."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.raw import (
    RawReading,
    cut_short,
    detect_encoding,
    has_utf8_accents,
    raw_table,
    unlabelled_columns,
    usable_labels,
)
from siipipe.readers.tables.header import (
    HEAD_ROWS,
    Row,
    filled,
    find_header,
    header_index,
    reads_as_labels,
)
from siipipe.readers.tables.tidy_csv import read_tidy_rows
from siipipe.sql import Connection

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_JSON_START = re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:')
_TAIL_BYTES = 2**14
_MAX_VALUE_CHARACTERS = 2**28  # a region's outline as WKT is far over the csv module's default


def read_delimited(con: Connection, path: Path, options: ReadOptions) -> RawReading:
    csv.field_size_limit(_MAX_VALUE_CHARACTERS)
    data = path.read_bytes()
    encoding = _encoding(data, options.encoding)
    with path.open(encoding=encoding) as file:
        first_lines = list(islice(file, 10 * HEAD_ROWS))
        _refuse_preamble(first_lines)
        if first_lines and (declared := _SEPARATOR_LINE.fullmatch(first_lines[0])):
            separator, first_lines[0] = declared[1], "\n"
        else:
            separator = _choose_separator(first_lines)
        parser = _Parser(chain(first_lines, file), separator)
        rows = parser.rows()
        head = list(islice(rows, HEAD_ROWS))
        if not head:
            raise SiipipeError("the file is empty. Check the source's address.")
        index, header, warnings = find_header(head, "line")
        header_line = "".join(first_lines[head[index][0] - 1 : head[index][0]]).strip()
        if head[index + 1 :] and _is_underline(head[index + 1][1]):
            index += 1
            warnings.append(f"line {head[index][0]} underlines the header, and is not a record")
        labels = usable_labels(header, options.limits)
        # Judged from the bytes, so that an ordinary table costs no further query.
        byte_order_mark = "".encode(encoding)
        header_bytes = header_line.encode(encoding, "ignore").removeprefix(byte_order_mark)
        may_repeat = data.count(header_bytes) != 1
        last_cells = _last_cells(data[-_TAIL_BYTES:].decode(encoding, "ignore"), separator)
        del data
        is_utf8 = encoding == "utf_8_sig"
        table = read_tidy_rows(con, path, separator, head[index][0], labels) if is_utf8 else None
        records = _records(chain(head[index + 1 :], rows), len(header), parser)
        table = table or raw_table(con, labels, records)
    warnings += parser.warnings()
    if (may_repeat or _may_be_footer(last_cells, len(header))) and not options.as_published:
        from siipipe.readers.tables.footer import drop_other_rows

        warnings += drop_other_rows(table, header, "line")
    return RawReading(
        table, "CSV", "line", warnings=warnings, unlabelled=unlabelled_columns(header)
    )


def _is_underline(cells: list[str]) -> bool:
    """As SQL clients print one. A single dash in each cell is a record of placeholders."""
    return "--" in cells[0] and not "".join(cells).strip("-")


def _refuse_preamble(lines: list[str]) -> None:
    """A script's warning in front of JSON would make each of its lines a record."""
    for number, line in enumerate(lines[:HEAD_ROWS]):
        if number and _JSON_START.match("".join(lines[number : number + 3])):
            raise SiipipeError(
                f"JSON starts on line {number + 1}, after other text: {lines[0].strip()[:80]}."
                " Tell its publisher, or remove that from a copy and make it the source."
            )
        if set(line) & set("\t;|"):
            return  # a header: with these separators, a cell may hold JSON without quotes


def _may_be_footer(cells: list[str], width: int) -> bool:
    """Only a last row like this is worth a query."""
    return 2 * filled(cells) <= width or "tot" in "".join(cells).lower()


def _last_cells(tail: str, separator: str) -> list[str]:
    last_line = tail.rstrip(f'{separator}" \r\n\x1a').splitlines()[-1:]
    return [cell.strip('" ') for line in last_line for cell in line.split(separator)]


def _encoding(data: bytes, stated: str | None) -> str:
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
                    self._remember(), delimiter=self.separator, skipinitialspace=True, strict=True
                ):
                    if len(lines) > 1:
                        self._refuse_swallowed_rows(row, start)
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
    """Rows for the raw table. The checks that need the whole file come after the last."""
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
        from siipipe.readers.tables.footer import is_note

        if not is_note(cells):
            raise cut_short(f"line {line}, the last, has {len(cells)} of {width} values")
    if 2 * len(long_lines) > count:
        raise SiipipeError(
            f"most rows, such as line {long_lines[0]}, have more values than the header's {width}."
            f" Values that contain `{parser.separator}` need quotes, and each column a label."
        )
