"""What a sheet shows beside its cells' values: merged cells, links, and zeros before a code.

calamine gives the values. The sheet's XML is parsed again only if a quick scan finds need.
"""

import posixpath
import re
from collections.abc import Iterator
from zipfile import ZipFile

import msgspec
from lxml import etree

Cell = tuple[int, int]  # row and column, from 0

_BLOCK_BYTES = 2**18
_OVERLAP_BYTES = 2**13  # the longest formula
# Each has a plain text to look for, which is quick, and then a pattern.
_XLSX_SIGNS = {
    "merges": (b"mergeCell ", b""),
    "links": (b"hyperlink ", b""),
    "link formulas": (b"/f>", rb"HYPERLINK\("),
    "no results": (b"/f>", rb"/f>\s*(<(\w+:)?v ?/>|<v></v>)?\s*</(\w+:)?c>"),
}
_ODS_SIGNS = {
    "merges": (b"-spanned=", b""),
    "links": (b":href", b""),
    "zeros": (b"p>0", rb"p>0\d+<"),
}
# 00000, 00000\-000 or "0"#: formats for codes, which a number alone would shorten.
_CODE_FORMAT = re.compile(r'(?:0|"0\d*"(?=[0#]))(?:[0# -]|\\[ .-]|"[\d -]+")+')
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"\s*[,;)]')


class Details(msgspec.Struct):
    merges: list[tuple[Cell, Cell]] = []  # first and last
    links: dict[Cell, str] = {}
    shown: dict[Cell, str] = {}  # where that differs from the value
    without_result: list[Cell] = []  # formulas that were never worked out


def xlsx_signs(book: ZipFile, sheet: str) -> set[str]:
    """Which of `_XLSX_SIGNS` the sheet has."""
    return _signs(book, _xlsx_part(book, sheet), _XLSX_SIGNS)


def xlsx_details(book: ZipFile, sheet: str, signs: set[str]) -> Details:
    """All but merges and plain links, which calamine reads."""
    details, formats = Details(), _code_formats(book)
    if not formats and not signs & {"link formulas", "no results"}:
        return details
    number = 0
    for row in _elements(book, _xlsx_part(book, sheet), "{*}row"):
        number, column = int(row.get("r") or number + 1), -1
        for cell in row.iterchildren("{*}c"):
            column = _column(reference) if (reference := cell.get("r")) else column + 1
            at, kind = (number - 1, column), cell.get("t", "n")
            value, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
            if link := _LINK_FORMULA.match(formula or ""):
                details.links[at] = link[1]
            elif formula is not None and not value and (kind != "str" or value is None):
                details.without_result.append(at)
            code = formats.get(cell.get("s", "0"))
            if code and kind == "n" and value and value.isdecimal():
                details.shown[at] = _as_code(value, code)
    return details


def ods_details(book: ZipFile, sheet: str) -> Details:
    details, number = Details(), 0
    if not _signs(book, "content.xml", _ODS_SIGNS):
        return details
    for row in _elements(book, "content.xml", "{*}table-row"):
        if _attributes(next(row.iterancestors("{*}table"))).get("name") != sheet:
            continue
        column, rows = 0, int(_attributes(row).get("number-rows-repeated", 1))
        for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            own, at = _attributes(cell), (number, column)
            down, across = (int(own.get(f"number-{x}-spanned", 1)) for x in ("rows", "columns"))
            if down * across > 1:
                details.merges.append((at, (number + down - 1, column + across - 1)))
            if (link := cell.find(".//{*}a")) is not None:
                details.links[at] = _attributes(link).get("href", "")
            text = cell.findtext("{*}p") or ""
            if own.get("value-type") == "float" and re.fullmatch(r"0\d+", text):
                details.shown[at] = text
            column += int(own.get("number-columns-repeated", 1))
        number += rows
    return details


def _signs(book: ZipFile, part: str, signs: dict[str, tuple[bytes, bytes]]) -> set[str]:
    found, text = set(), b""
    with book.open(part) as file:
        while block := file.read(_BLOCK_BYTES):
            text = text[-_OVERLAP_BYTES:] + block
            present = {plain for plain in {plain for plain, _ in signs.values()} if plain in text}
            for name, (plain, pattern) in signs.items():
                if plain in present and re.search(pattern, text):
                    found.add(name)
    return found


def _elements(book: ZipFile, part: str, tag: str) -> Iterator[etree._Element]:
    with book.open(part) as file:
        for _, element in etree.iterparse(file, tag=tag, resolve_entities=False, recover=True):
            yield element
            element.clear()


def _attributes(element: etree._Element) -> dict[str, str]:
    return {re.split("[}:]", name)[-1]: value for name, value in element.items()}


def _xlsx_part(book: ZipFile, sheet: str) -> str:
    sheets = map(_attributes, _elements(book, "xl/workbook.xml", "{*}sheet"))
    link = {each["name"]: each["id"] for each in sheets}[sheet]
    parts = map(_attributes, _elements(book, "xl/_rels/workbook.xml.rels", "{*}Relationship"))
    target = {each["Id"]: each["Target"] for each in parts}[link]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _code_formats(book: ZipFile) -> dict[str, str]:
    """By the number of each style that has one."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    formats = map(_attributes, _elements(book, "xl/styles.xml", "{*}numFmt"))
    codes = {
        each["numFmtId"]: code
        for each in formats
        if _CODE_FORMAT.fullmatch(code := each.get("formatCode", ""))
    }
    lists = _elements(book, "xl/styles.xml", "{*}cellXfs")
    used = [style.get("numFmtId") for styles in lists for style in styles]
    return {str(number): codes[key] for number, key in enumerate(used) if key in codes}


def _as_code(digits: str, code: str) -> str:
    """Each 0 or # takes a digit, from the right, and the first takes all that are left."""
    parts = re.findall(r'"[^"]*"|\\.|.', code)
    slots = [n for n, part in enumerate(parts) if part in "0#"]
    for slot in reversed(slots):
        taken = digits if slot == slots[0] else digits[-1:]
        parts[slot], digits = taken or parts[slot].strip("#"), digits[:-1]
    return "".join(part.strip('"\\') for part in parts)


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
