"""Reads CSV and TSV, whatever the separator, encoding and line end."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.raw import RawReading, cut_short, raw_table, unlabelled_columns, usable_labels
from siipipe.readers.tables.csv_parser import Dialect, Parser, split_again
from siipipe.readers.tables.footer import drop_other_rows, is_note
from siipipe.readers.tables.header import (
    HEAD_ROWS,
    Row,
    find_header,
    header_index,
    is_comment,
    reads_as_labels,
    usual_width,
)
from siipipe.readers.tables.tidy_csv import read_tidy_rows
from siipipe.readers.text import text_encoding
from siipipe.sql import Connection
from siipipe.table import Table

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_JSON_START = re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:')
_MAX_VALUE_CHARACTERS = 2**28  # a region's outline as WKT is far over the csv module's default


def read_delimited(con: Connection, path: Path, options: ReadOptions) -> RawReading:
    csv.field_size_limit(_MAX_VALUE_CHARACTERS)
    data = path.read_bytes()
    encoding, has_formulas = text_encoding(data, options.encoding), b'="' in data or b'=\0"' in data
    del data
    with path.open(encoding=encoding) as file:
        first_lines = list(islice(file, 10 * HEAD_ROWS))
        _refuse_preamble(first_lines)
        if first_lines and (declared := _SEPARATOR_LINE.fullmatch(first_lines[0])):
            dialect, first_lines[0] = Dialect(declared[1]), "\n"
        else:
            dialect = _choose_dialect(first_lines)
        parser = Parser(chain(first_lines, file), dialect)
        rows = parser.rows()
        head = list(islice(rows, HEAD_ROWS))
        if not head:
            raise SiipipeError("the file is empty. Check the source's address.")
        index, header, warnings = find_header(head, "line")
        labels, table = usable_labels(header, options.limits), None
        if encoding == "utf-8-sig" and dialect == Dialect(dialect.separator):
            table = read_tidy_rows(con, path, dialect.separator, head[index][0], labels)
        records = _records(chain(head[index + 1 :], rows), len(header), parser)
        table = table or raw_table(con, labels, records)
    warnings += parser.warnings()
    if has_formulas:
        _unwrap_codes(table)
    if not options.as_published:
        warnings += drop_other_rows(table, header, "line")[1]
    unlabelled = unlabelled_columns(header)
    return RawReading(table, "CSV", "line", warnings=warnings, unlabelled=unlabelled)


def _unwrap_codes(table: Table) -> None:
    """Exporters write ="007", so that a spreadsheet program keeps the zeros."""
    changes = (
        f"""{column} = if({column} LIKE '="%"' AND NOT contains({column}[3:-2], '"'),"""
        f" trim({column}[3:-2]), {column})"
        for column in table.fields.values()
    )
    table.con.execute(f"UPDATE {table} SET {', '.join(changes)}")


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


def _choose_dialect(lines: list[str]) -> Dialect:
    """Of those that split the rows equally well, the most usual."""
    dialects = [Dialect(separator) for separator in _SEPARATORS]
    text = "".join(lines[:HEAD_ROWS])
    for separator in _SEPARATORS:
        if re.search(f"^'[^'\n]*'[{separator}] ?'.*'$", text, re.MULTILINE):
            dialects.insert(0, Dialect(separator, quote="'"))
    fits = {dialect: _fit(lines, dialect) for dialect in dialects}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > (0, 0):
        return best
    if text.startswith('"'):
        for dialect in (Dialect(separator, has_quoted_lines=True) for separator in _SEPARATORS):
            share, width = _fit(lines, dialect)
            if share > 0.9 and (width > 2 or f"{dialect.separator} " not in lines[0]):
                return dialect
    return Dialect(_NO_SEPARATOR)


def _fit(lines: list[str], dialect: Dialect) -> tuple[float, int]:
    """The share of rows that this dialect splits as it does the header, and into how many."""
    head: list[Row] = []
    with suppress(SiipipeError):  # the sample may end inside a quoted value
        head.extend(islice(Parser(lines, dialect).rows(), HEAD_ROWS))
    width, separator = usual_width(head), dialect.separator
    head = [row for row in head if not is_comment(row[1], width)]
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


def _records(rows: Iterable[Row], width: int, parser: Parser) -> Iterator[list[Any]]:
    """Rows for the raw table. The checks that need the whole file come after the last."""
    line = count = 0
    cells: list[str] = []
    short_widths: Counter[int] = Counter()
    long_lines = []
    for line, cells in rows:
        count += 1
        problem = None
        if len(cells) != width and is_comment(cells, width):
            cells = ["# " + parser.separator.join(cells).lstrip("# ")]  # as the footer knows one
        elif len(cells) == 1 and width > 2 and cells[0].count(parser.separator) >= width - 1:
            # A spreadsheet program has saved the row as one value, unless this is prose.
            again = split_again(cells[0], parser.separator)
            is_prose = f"{parser.separator} " in cells[0] and '"' not in cells[0]
            cells = again if len(again) == width and not is_prose else cells
        elif len(cells) < width:
            short_widths[len(cells)] += 1
        elif len(cells) > width and any(cells[width:]):
            long_lines.append(line)
            problem = f"it has {len(cells)} values for {width} columns, so some may be misplaced"
            cells[width - 1 :] = [parser.separator.join(cells[width - 1 :])]
        yield [line, problem, None, *cells]
    # Some exporters leave out every row's trailing blanks; then a short row proves nothing.
    ends_in_row = not parser.last_line.endswith("\n") and parser.last_line.strip()
    if ends_in_row and short_widths[len(cells)] == 1 and not is_note(cells):
        raise cut_short(f"line {line}, the last, has {len(cells)} of {width} values")
    if 2 * len(long_lines) > count:
        raise SiipipeError(
            f"most rows, such as line {long_lines[0]}, have more values than the header's {width}."
            f" Values that contain `{parser.separator}` need quotes, and each column a label."
        )
