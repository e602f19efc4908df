"""Pages of records in JSON, CSV or GML, and joining them with every value as it was written."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.http.error_replies import Refused
from siipipe.fetch.http.file_names import extension_of_bytes
from siipipe.fetch.services.extent import (
    USE_AN_EXPORT,
    Extent,
    Members,
    gml_extent,
    is_about_one_page,
    json_extent,
)

MAX_PAGES = 5000


class Page(msgspec.Struct, frozen=True):
    """A whole file is `opening`, the records with `separator` between them, and `closing`."""

    extension: str
    records: list[bytes]
    opening: bytes
    separator: bytes
    closing: bytes
    extent: Extent = Extent()

    def with_member(self, name: str, value: object) -> "Page":
        """For a page of JSON features: the whole file gets one more member before them."""
        member = msgspec.json.encode({name: value}).removesuffix(b"}")
        return replace(self, opening=member + b"," + self.opening.removeprefix(b"{"))


def read_page(path: Path) -> Page:
    extension = extension_of_bytes(path)
    try:
        if extension.endswith("json"):
            return _json_page(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), extension)
        return _csv_page(path) if extension == "csv" else _gml_page(path)
    except (msgspec.DecodeError, SyntaxError, RecursionError, UnicodeError):
        raise SiipipeError(
            f"the service's reply is cut short, or is no list of records. {USE_AN_EXPORT}"
        ) from None


def read_json(path: Path) -> Any:
    """None if it is not JSON."""
    try:
        return msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def join(pages: Iterable[Page], path: Path, at_least: int | None) -> str:
    """Writes the pages as one file, and returns its extension."""
    count, first = 0, None
    with path.open("wb") as file:
        for number, page in enumerate(pages):
            if number >= MAX_PAGES:
                raise SiipipeError(f"the service has over {MAX_PAGES} pages. {USE_AN_EXPORT}")
            if first is None:
                first = page
                file.write(first.opening)
            if page.records:
                _check_alike(first, page)
                file.write((first.separator if count else b"") + first.separator.join(page.records))
                count += len(page.records)
        if first is None or count < (at_least or 0):
            raise TemporaryError(
                f"the service counts {at_least} records but sent {count}. Try again later, "
                "or set `source` to the portal's download of the whole dataset."
            )
        file.write(first.closing)
    return first.extension


def without_repeats(pages: Iterable[Page], may_be_identical: bool) -> Iterator[Page]:
    """Refuses repeats, which mean missed records. If records may be identical, compares pages."""
    seen: set[int] = set()
    for page in pages:
        hashes = {hash(tuple(page.records))} if may_be_identical else set(map(hash, page.records))
        if page.records and not seen.isdisjoint(hashes):
            raise Refused(
                "the service sends the same records on different pages, so it cannot be read "
                f"whole. {USE_AN_EXPORT}"
            )
        seen |= hashes
        yield page


def _check_alike(first: Page, page: Page) -> None:
    has_other_header = page.extension == "csv" and page.opening != first.opening
    if has_other_header or page.closing != first.closing:
        raise SiipipeError(
            f"the service's pages differ in their format or their columns. {USE_AN_EXPORT}"
        )


def _json_page(content: bytes, extension: str) -> Page:
    if content.lstrip().startswith(b"["):
        return Page("json", _items(content), b"[", b",\n", b"]")
    top = msgspec.json.decode(content, type=Members)
    records, extent = json_extent(top)
    if "features" not in top:
        return Page("json", _items(records or b"null"), b"[", b",\n", b"]", extent)
    kept = {k: v for k, v in top.items() if k != "features" and not is_about_one_page(k)}
    opening = msgspec.json.encode({**kept, "features": []}).removesuffix(b"]}")
    return Page(extension, _items(top["features"]), opening, b",\n", b"]}", extent)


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
    kept = {name: value for name, value in root.items() if not is_about_one_page(name)}
    shell = etree.Element(root.tag, kept, nsmap=root.nsmap)
    # Some servers name the coordinate system only in the collection's bounds.
    shell.extend(root.findall("{*}boundedBy"))
    shell.text = "\n"
    opening, mark, end = etree.tostring(shell, encoding="utf-8").rpartition(b"</")
    return Page("gml", records, opening, b"\n", mark + end, gml_extent(dict(root.items())))
