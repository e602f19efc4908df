"""Going through a service's pages: by offset, or by the link that each gives to the next.

A limit or an offset in the address is dropped. Such addresses are mostly copied from a preview,
and the records past the limit would count as removed.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from requests.utils import parse_header_links

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import parameters, resolved, with_parameters
from siipipe.fetch.http.client import Client, Reply
from siipipe.fetch.http.error_replies import Refused, head_of
from siipipe.fetch.http.file_names import extension_of_bytes
from siipipe.fetch.services.pages import Page, join, read_json, read_page, without_repeats

NamedFile = tuple[Path, str]

_POSITIONS = ("offset", "page", "page[number]", "page[offset]", "startindex", "$skip", "skip")
_HAS_ID = re.compile(rb'"(?:_*|gml[_:]|record)id"\s*:|gml:id=', re.IGNORECASE)
_MAX_EMPTY_PAGES = 3


def get_page(client: Client, address: str) -> Page:
    reply = client.get(address)
    page = _with_headers(reply, read_page(reply.path))
    reply.path.unlink()
    return page


def _with_headers(reply: Reply, page: Page) -> Page:
    """With the address of the next page in full, whether the body or the `Link` header gives it."""
    links, extent = _header_links(reply), page.extent
    if extent.total is None and (stated := reply.headers.get("x-total-count", "")).isdecimal():
        extent = replace(extent, total=int(stated))
    if onward := links.get("next") or extent.next_address:
        extent = replace(extent, next_address=resolved(reply.address, onward))
    return replace(page, extent=replace(extent, has_earlier=extent.has_earlier or "prev" in links))


def _header_links(reply: Reply) -> dict[str, str]:
    links = parse_header_links(reply.headers.get("link", ""))
    return {rel: link["url"] for link in links for rel in link.get("rel", "").lower().split()}


def ask(client: Client, address: str, read: Callable[[Path], Any] = read_json) -> Any:
    """An optional request, such as a count. None if this server does not support it."""
    reply = client.get_if_there(address)
    return reply and read(reply.path)


def by_offset(
    client: Client, address: str, offset_name: str, total: int | None, first: Page | None = None
) -> Iterator[Page]:
    """A short page is not the last one: services lower a page's size without saying so."""
    offset = 0
    while True:
        page = first or get_page(client, with_parameters(address, {offset_name: offset}))
        yield page
        first, offset, has_more = None, offset + len(page.records), page.extent.has_more
        if not page.records and has_more and (total is None or offset < total):
            raise Refused("the service says that it has more records, but sends none.")
        if not page.records or (total is not None and offset >= total and not has_more):
            return


def by_next_link(client: Client, page: Page) -> Iterator[Page]:
    total, count, empty_pages = page.extent.total, 0, 0
    while True:
        yield page
        count += len(page.records)
        empty_pages = 0 if page.records else empty_pages + 1
        if not page.extent.next_address:
            replace(page.extent, total=total).refuse_part(count)
            return
        # Some services link onward for ever, and some to a page that they then refuse.
        is_complete = total is not None and count >= total and not page.extent.has_more
        if empty_pages >= (1 if is_complete else _MAX_EMPTY_PAGES):
            return
        try:
            earlier, page = page, get_page(client, page.extent.next_address)
        except Refused as error:
            if is_complete:
                return
            raise Refused(f"after {count} records, on the next page, {error}") from None
        if is_complete and page.records == earlier.records:
            return


def joined(client: Client, pages: Iterator[Page], total: int | None, name: str) -> NamedFile:
    path = client.new_file()
    return path, f"{name.replace('/', ' ')}.{join(pages, path, total)}"


def follow(client: Client, first: Page, name: str) -> NamedFile:
    """`first` and the pages after it, as one file."""
    has_ids = any(map(_HAS_ID.search, first.records[:1]))
    pages = without_repeats(by_next_link(client, first), may_be_identical=not has_ids)
    return joined(client, pages, first.extent.total, name)


def whole_of_any_service(client: Client, reply: Reply, name: str) -> NamedFile | None:
    """For an address of no known service. None if the reply does not say that it is a part."""
    if (page := _stated_page(reply)) is None:
        return None
    extent, positions = page.extent, dict.fromkeys(parameters(reply.address).keys() & _POSITIONS)
    is_part = extent.is_part(len(page.records)) or (extent.has_earlier and positions)
    if not (is_part or extent.next_address or extent.failure):
        return None
    if positions:
        page = get_page(client, with_parameters(reply.address, positions))
    return follow(client, page, name)


def _stated_page(reply: Reply) -> Page | None:
    if _header_links(reply).keys() & {"next", "prev"} or "x-total-count" in reply.headers:
        return _with_headers(reply, read_page(reply.path))
    kind, head = extension_of_bytes(reply.path), head_of(reply.path)
    is_object = kind.endswith("json") and head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    if not (is_object or (kind == "gml" and re.search(rb"\s(numberMatched|next)=", head))):
        return None
    try:
        page = read_page(reply.path)
    except SiipipeError:
        return None  # the readers give a better message for a broken file
    return _with_headers(reply, page)
