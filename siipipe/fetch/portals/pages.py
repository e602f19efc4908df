"""Pages of records in JSON, CSV or GML, and joining them with every value as it was written."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.http.error_replies import HEAD_BYTES, Refused, head_of
from siipipe.fetch.http.file_names import extension_of_bytes

MAX_PAGES = 5000
_TOTALS = ("numberMatched", "totalFeatures", "total_count", "nhits")
_MORE = ("exceededTransferLimit", "records_truncated")
_ABOUT_ONE_PAGE = {*_TOTALS, *_MORE, "numberReturned", "numberOfFeatures", "next", "previous"}
_ABOUT_ONE_PAGE |= {"timeStamp", "links", "bbox", "properties"}
_PAGING_WORDS = re.compile("|".join([*_TOTALS, *_MORE, "datastore_search"]).encode())
_USE_AN_EXPORT = "Set `source` to the portal's download of the whole dataset."

_Object = dict[str, msgspec.Raw]


class Page(msgspec.Struct, frozen=True):
    """A whole file is `opening`, the records with `separator` between them, and `closing`."""

    extension: str
    records: list[bytes]
    opening: bytes
    separator: bytes
    closing: bytes
    total: int | None = None  # of all pages
    has_more: bool = False


def read_page(path: Path) -> Page:
    extension = extension_of_bytes(path)
    try:
        if extension.endswith("json"):
            return _json_page(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), extension)
        return _csv_page(path) if extension == "csv" else _gml_page(path)
    except (msgspec.DecodeError, SyntaxError, RecursionError, UnicodeError):
        raise SiipipeError(
            f"the service's reply is cut short, or is no list of records. {_USE_AN_EXPORT}"
        ) from None


def read_json(path: Path) -> Any:
    """None if it is not JSON."""
    try:
        return msgspec.json.decode(path.read_bytes())
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def join(pages: Iterable[Page], path: Path, at_least: int | None) -> tuple[str, int]:
    """Writes the pages as one file, and returns its extension and its number of records."""
    count, first = 0, None
    with path.open("wb") as file:
        for number, page in enumerate(pages):
            if number >= MAX_PAGES:
                raise SiipipeError(f"the service has over {MAX_PAGES} pages. {_USE_AN_EXPORT}")
            if first is None:
                first = page
                file.write(first.opening)
            if page.records:
                file.write((first.separator if count else b"") + first.separator.join(page.records))
                count += len(page.records)
        if first is None or count < (at_least or 0):
            raise TemporaryError(
                f"the service counts {at_least} records but sent {count}. Try again later, "
                "or set `source` to the portal's download of the whole dataset."
            )
        file.write(first.closing)
    return first.extension, count


def without_repeats(pages: Iterable[Page], may_be_identical: bool) -> Iterator[Page]:
    """Refuses repeats, which mean missed records. If records may be identical, compares pages."""
    seen: set[int] = set()
    for page in pages:
        hashes = {hash(tuple(page.records))} if may_be_identical else set(map(hash, page.records))
        if page.records and not seen.isdisjoint(hashes):
            raise Refused(
                "the service sends the same records on different pages, so it cannot be read "
                f"whole. {_USE_AN_EXPORT}"
            )
        seen |= hashes
        yield page


def refuse_single_page(path: Path) -> None:
    """For an address of no known service: the file itself may say that it is only a part."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - HEAD_BYTES))
        ends = head_of(path) + file.read()
    if not _PAGING_WORDS.search(ends):
        return
    try:
        page = read_page(path)
    except SiipipeError:
        return  # the readers give a better message for a broken file
    if page.has_more or (page.total or 0) > len(page.records):
        raise SiipipeError(
            f"this is one page, with {len(page.records)} of {page.total or 'more'} records. "
            f"{_USE_AN_EXPORT}"
        )


def _json_page(content: bytes, extension: str) -> Page:
    if content.lstrip().startswith(b"["):
        return Page("json", _items(content), b"[", b",\n", b"]")
    top = msgspec.json.decode(content, type=_Object)
    facts = top | _members(top.get("properties")) | _members(top.get("result"))
    says = {name: bytes(value).strip(b'"') for name, value in facts.items() if len(value) < 20}
    totals = [says.get(name, b"") for name in (*_TOTALS, "total")]
    is_estimate = says.get("total_was_estimated") == b"true"
    total = None if is_estimate else next((int(n) for n in totals if n.isdigit()), None)
    has_more = any(says.get(name) == b"true" for name in _MORE)
    if "features" not in top:
        rows = facts.get("records") or facts.get("results") or b"null"
        return Page("json", _items(rows), b"[", b",\n", b"]", total, has_more)
    kept = {k: v for k, v in top.items() if k != "features" and k not in _ABOUT_ONE_PAGE}
    opening = msgspec.json.encode({**kept, "features": []}).removesuffix(b"]}")
    return Page(extension, _items(top["features"]), opening, b",\n", b"]}", total, has_more)


def _members(value: msgspec.Raw | None) -> _Object:
    is_object = value is not None and bytes(value).startswith(b"{")
    return msgspec.json.decode(value, type=_Object) if value and is_object else {}


def _items(array: bytes | msgspec.Raw) -> list[bytes]:
    return [bytes(item) for item in msgspec.json.decode(array, type=list[msgspec.Raw])]


def _csv_page(path: Path) -> Page:
    rows, lines, is_in_quotes = [], [], False
    with path.open("rb") as file:
        for line in file:
            lines.append(line)
            is_in_quotes ^= line.count(b'"') % 2 == 1
            if not is_in_quotes:
                rows.append(b"".join(lines).rstrip(b"\r\n"))
                lines.clear()
    if is_in_quotes:
        raise SyntaxError
    header, *records = rows or [b""]
    if b"," in header:  # under a single column, an empty line is a record
        records = list(filter(None, records))
    return Page("csv", records, header + b"\n", b"\n", b"\n")


def _gml_page(path: Path) -> Page:
    from lxml import etree

    records: list[bytes] = []
    holders = ("{*}member", "{*}featureMember", "{*}featureMembers")
    elements = etree.iterparse(path, tag=holders, resolve_entities=False)
    for _, holder in elements:
        parent = holder.getparent()
        if parent is not None and parent.getparent() is None:
            for feature in list(holder.iterchildren("*")):
                member = etree.Element(str(holder.tag).removesuffix("s"), nsmap=holder.nsmap)
                member.append(feature)
                records.append(etree.tostring(member, encoding="utf-8"))
    root = elements.root
    if root is None or not str(root.tag).endswith("FeatureCollection"):
        raise SyntaxError
    matched = root.get("numberMatched", "")
    kept = {name: value for name, value in root.items() if name not in _ABOUT_ONE_PAGE}
    shell = etree.Element(root.tag, kept, nsmap=root.nsmap)
    shell.text = "\n"
    opening, _, closing = etree.tostring(shell, encoding="utf-8").rpartition(b"\n")
    total = int(matched) if matched.isdecimal() else None
    # Some servers link to a next page from the last one, too.
    has_more = total is None and bool(root.get("next"))
    return Page("gml", records, opening, b"\n", closing, total, has_more)
