"""Reads XLSX, XLS and ODS workbooks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, islice
from operator import call
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.readers.contract import ReadOptions
from siipipe.readers.declared import types_of_values
from siipipe.readers.layers import BYTES_PER_VALUE, Layer
from siipipe.readers.positions.coordinates import labelled_pairs
from siipipe.readers.raw import RawReading, clean, raw_table, unlabelled_columns, usable_labels
from siipipe.readers.tables.footer import drop_other_rows, left_out
from siipipe.readers.tables.header import HEAD_ROWS, Row, filled, find_header, header_index
from siipipe.readers.tables.sheet_details import Details, ods_details, xlsx_details, xlsx_signs
from siipipe.sql import Connection
from siipipe.table import Table

_Values = tuple[int, list[Any]]  # a row's number, and its cells as calamine gives them
_Kinds = dict[tuple[type, ...], list[int]]  # the rows that have each series of types


def workbook_layers(path: Path, options: ReadOptions) -> list[Layer]:
    try:
        kind = _kind(path, options.limits)
        # Given a path, the library would go by its extension.
        book = CalamineWorkbook.from_filelike(BytesIO(path.read_bytes()))
        return [
            _layer(path, kind, book, about, options)
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except (calamine.CalamineError, BadZipFile, KeyError) as error:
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
        names = archive.namelist()
    return "ODS" if "content.xml" in names else "XLSX" if "xl/workbook.xml" in names else "XLSB"


def _layer(
    path: Path,
    kind: str,
    book: CalamineWorkbook,
    about: calamine.SheetMetadata,
    options: ReadOptions,
) -> Layer:
    sheet, details = _open_sheet(path, kind, book, about.name)
    head = list(islice(_texts(_values(sheet, details), defaultdict(list)), HEAD_ROWS))
    return Layer(
        sheet.name,
        partial(_read_sheet, sheet=sheet, details=details, kind=kind, options=options),
        size=sheet.height * sheet.width * BYTES_PER_VALUE if head else 0,
        has_positions=bool(head and labelled_pairs(head[header_index(head)][1])),
        is_hidden=about.visible != calamine.SheetVisibleEnum.Visible,
    )


def _open_sheet(
    path: Path, kind: str, book: CalamineWorkbook, name: str
) -> tuple[CalamineSheet, Details]:
    """Merges and links each cost calamine another pass, so it is asked only if there are any."""
    signs, details = {"merges"}, Details()
    if kind == "ODS":
        with ZipFile(path) as archive:
            signs, details = set(), ods_details(archive, name)
    elif kind == "XLSX":
        with ZipFile(path) as archive:
            signs = xlsx_signs(archive, name)
            details = xlsx_details(archive, name, signs)
    has_merges, has_links = "merges" in signs, "links" in signs
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges, load_hyperlinks=has_links)
    if has_merges:
        details.merges = sheet.merged_cell_ranges
    if has_links:
        details.links |= {link.range[0]: link.target for link in sheet.hyperlinks if link.target}
    return sheet, details


def _read_sheet(
    con: Connection, sheet: CalamineSheet, details: Details, kind: str, options: ReadOptions
) -> RawReading:
    kinds: _Kinds = defaultdict(list)
    rows = _texts(_values(sheet, details), kinds)
    head = list(islice(rows, HEAD_ROWS))
    if not head or sheet.start is None:
        raise SiipipeError(f"the sheet `{sheet.name}` is empty. Check the source and `layer`.")
    index, header, warnings = find_header(head, "row")
    top, left = head[index][0], sheet.start[1]
    rows, headings = chain(head[index + 1 :], rows), dict[int, list[str]]()
    if details.merges and not options.as_published:
        rows = _without_headings(rows, details, len(header), headings)
    labels = usable_labels(header, options.limits)
    if linked := _links_by_column(details, top, left, len(header)):
        rows = _with_links(rows, linked)
    added = [f"{labels[column]}_url" for column in linked]
    all_labels = usable_labels(labels + added, options.limits)
    table = raw_table(con, all_labels, ([number, None, None, *cells] for number, cells in rows))
    dropped = set(headings)
    if not options.as_published:
        others, notes = drop_other_rows(table, header + [""] * len(added), "row")
        warnings += left_out(headings, "row", "a heading or a note") + notes
        dropped |= others
    kept = [key for key in kinds if any(n > top and n not in dropped for n in kinds[key])]
    _mend_midnights(table, kept)
    return RawReading(
        table,
        kind,
        "row",
        unlabelled=unlabelled_columns(header + [""] * len(added)),
        declared_types=types_of_values(labels, zip(*kept, strict=True)),
        warnings=warnings + _formula_warnings(details, labels, top, left),
    )


def _values(sheet: CalamineSheet, details: Details) -> Iterator[_Values]:
    if sheet.start is None:
        return iter([])
    rows: Iterator[_Values] = enumerate(sheet.iter_rows(empty_as_none=True), 1)
    if details.shown or details.merges:
        return _as_shown(rows, details, sheet.start[1], sheet.width)
    return rows


def _as_shown(
    rows: Iterable[_Values], details: Details, left: int, width: int
) -> Iterator[_Values]:
    """A cell that is merged downwards gives its value to each of its rows."""
    shown, merged_to = defaultdict(list), defaultdict(list)
    for (row, column), text in details.shown.items():
        shown[row + 1].append((column - left, text))
    for (row, column), (last, _) in details.merges:
        if last > row and 0 <= column - left < width:
            merged_to[row + 1].append((column - left, last + 1))
    running: list[tuple[int, int, Any]] = []
    for number, values in rows:
        for column, text in shown.get(number, ()):
            values[column] = text
        running = [each for each in running if each[1] >= number]
        if values.count(None) < len(values):  # or else the merge only makes a record taller
            for column, _, value in running:
                values[column] = value
        running += [(column, last, values[column]) for column, last in merged_to.get(number, ())]
        yield number, values


def _texts(rows: Iterable[_Values], kinds: _Kinds) -> Iterator[Row]:
    for number, values in rows:
        types = tuple(map(type, values))
        cells = list(map(call, _converters(types), values))
        if text := "".join(cells):
            kinds[types].append(number)
            yield number, list(map(clean, cells)) if "\r" in text else cells


@lru_cache(maxsize=1024)
def _converters(types: tuple[type, ...]) -> list[Callable[[Any], str]]:
    return [_TO_TEXT[kind] for kind in types]


def _without_headings(
    rows: Iterable[Row], details: Details, width: int, headings: dict[int, list[str]]
) -> Iterator[Row]:
    """A lone value that is merged across most of the table heads a section, or is a note."""
    spans = ((first[0] + 1, last[1] - first[1] + 1) for first, last in details.merges)
    wide = {number for number, span in spans if span > max(2, width / 2)}
    for number, cells in rows:
        if number in wide and filled(cells) == 1:
            headings[number] = cells
        else:
            yield number, cells


def _links_by_column(
    details: Details, top: int, left: int, width: int
) -> dict[int, dict[int, str]]:
    links: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), address in details.links.items():
        if row >= top and 0 <= column - left < width:
            links[column - left][row + 1] = address
    return dict(sorted(links.items()))


def _with_links(rows: Iterable[Row], linked: dict[int, dict[int, str]]) -> Iterator[Row]:
    """A link's address goes in a field of its own, unless the cell shows it already."""

    def bare(address: str) -> str:
        return address.removeprefix("mailto:").rpartition("://")[2].rstrip("/").lower()

    for number, cells in rows:
        pairs = ((links.get(number, ""), cells[column]) for column, links in linked.items())
        yield number, cells + [link if bare(link) != bare(text) else "" for link, text in pairs]


def _mend_midnights(table: Table, kinds: list[tuple[type, ...]]) -> None:
    """A closing time of 24:00 is stored as a whole day, which reads as the first date."""
    for column, types in zip(table.fields.values(), zip(*kinds, strict=True), strict=False):
        if {time, date} <= set(types):
            change = f"SET {column} = '24:00:00' WHERE {column} IN ('1900-01-01', '1904-01-02')"
            table.con.execute(f"UPDATE {table} {change}")


def _formula_warnings(details: Details, labels: list[str], top: int, left: int) -> list[str]:
    columns = {column - left for row, column in details.without_result if row >= top}
    return [
        f"`{label}` holds formulas with no stored result, which are read as empty."
        " Open the workbook in a spreadsheet program and save it, or tell its publisher"
        for column, label in enumerate(labels)
        if column in columns
    ]


def _number_text(number: float) -> str:
    text = repr(number).removesuffix(".0")
    return f"{Decimal(text):f}" if "e" in text else text


def _duration_text(duration: timedelta) -> str:
    seconds = round(duration.total_seconds())
    minutes, second = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"


_TO_TEXT: dict[type, Callable[[Any], str]] = {
    str: str.strip,
    type(None): lambda _: "",
    float: _number_text,
    int: str,
    bool: lambda value: str(value).lower(),
    date: date.isoformat,
    datetime: datetime.isoformat,
    time: time.isoformat,
    timedelta: _duration_text,
}
