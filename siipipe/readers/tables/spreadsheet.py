"""Reads XLSX, XLS and ODS workbooks."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook, SheetMetadata

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.readers.contract import ReadOptions
from siipipe.readers.layers import BYTES_PER_VALUE, Layer
from siipipe.readers.positions.coordinates import labelled_pairs
from siipipe.readers.raw import RawReading, clean, raw_table, unlabelled_columns, usable_labels
from siipipe.readers.tables.footer import drop_other_rows
from siipipe.readers.tables.header import HEAD_ROWS, Row, find_header, header_index
from siipipe.sql import Connection


def workbook_layers(path: Path, options: ReadOptions) -> list[Layer]:
    try:
        kind = _kind(path, options.limits)
        # Given a path, the library would go by its extension.
        book = CalamineWorkbook.from_filelike(BytesIO(path.read_bytes()))
        return [
            _layer(book, about, kind, options)
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except (calamine.CalamineError, BadZipFile) as error:
        raise SiipipeError(
            f"the file is not a readable workbook ({error}). It may be cut short or need a"
            " password. Download it again, or save it as XLSX or CSV."
        ) from None


def _kind(path: Path, limits: Limits) -> str:
    if not is_zipfile(path):
        return "XLS"
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.max_unzipped_mb * 2**20:
            raise SiipipeError(
                f"the workbook unzips to over {limits.max_unzipped_mb} MB."
                " If that is right, raise `max_unzipped_mb` in luigi.cfg."
            )
        return "ODS" if "content.xml" in archive.namelist() else "XLSX"


def _layer(book: CalamineWorkbook, about: SheetMetadata, kind: str, options: ReadOptions) -> Layer:
    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
    head = list(islice(_rows(sheet), HEAD_ROWS))
    return Layer(
        sheet.name,
        partial(_read_sheet, sheet=sheet, kind=kind, options=options),
        size=sheet.height * sheet.width * BYTES_PER_VALUE if head else 0,
        has_positions=bool(head and labelled_pairs(head[header_index(head)][1])),
        is_hidden=about.visible != calamine.SheetVisibleEnum.Visible,
    )


def _read_sheet(
    con: Connection, sheet: CalamineSheet, kind: str, options: ReadOptions
) -> RawReading:
    rows = _rows(sheet)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise SiipipeError(f"the sheet `{sheet.name}` is empty. Check the source and `layer`.")
    index, header, warnings = find_header(head, "row")
    records = ([number, None, None, *cells] for number, cells in chain(head[index + 1 :], rows))
    table = raw_table(con, usable_labels(header, options.limits), records)
    if not options.as_published:
        warnings += drop_other_rows(table, header, "row")
    return RawReading(table, kind, "row", unlabelled=unlabelled_columns(header), warnings=warnings)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    for number, values in enumerate(sheet.iter_rows(), 1):
        if any(cells := [_TO_TEXT[type(value)](value) for value in values]):
            yield number, cells


def _number_text(number: float) -> str:
    text = repr(number).removesuffix(".0")
    return f"{Decimal(text):f}" if "e" in text else text


def _duration_text(duration: timedelta) -> str:
    seconds = round(duration.total_seconds())
    minutes, second = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"


_TO_TEXT: dict[type, Callable[[Any], str]] = {
    str: clean,
    float: _number_text,
    int: str,
    bool: lambda value: str(value).lower(),
    date: date.isoformat,
    datetime: datetime.isoformat,
    time: time.isoformat,
    timedelta: _duration_text,
}
