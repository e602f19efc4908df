"""A collection of OGC API Features."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import parameters, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import Refused
from siipipe.fetch.http.file_names import published_name
from siipipe.fetch.services.pages import Page, without_repeats
from siipipe.fetch.services.walking import NamedFile, by_next_link, follow, get_page, joined
from siipipe.formats import format_named

PATH = re.compile(r"(.*/collections/([^/]+)/items)(?:\.(\w+))?/?")
_PAGE_SIZE = 1000


def read(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    asked = parameters(address).get("f") or parts[3] or "json"
    kind = "json" if re.search("json|html", asked, re.IGNORECASE) else format_named(asked)
    # Without `crs`, positions are WGS84 with longitude first. With it, only a header says which.
    address = with_parameters(address, dict.fromkeys(["limit", "offset", "startindex", "crs"]))
    if parts[3] and parts[3] not in ("json", "geojson"):
        address = with_path(address, parts[1])
    address, first = _first_page(client, address)
    name = unquote(parts[2])
    if kind == "json":
        return follow(client, first, name)
    if kind in ("csv", "gml"):
        pages = without_repeats(_in_format(client, address, first, asked), may_be_identical=True)
        return joined(client, pages, first.extent.total, name)
    if first.extent.is_part(len(first.records)):
        raise SiipipeError(
            "the service sends this collection in several pages, which cannot be joined in this "
            "format. Put `f=json` in `source`."
        )
    reply = client.get(with_parameters(address, {"f": asked}))
    suffix = PurePosixPath(published_name(reply.path, [reply.address], reply.headers)).suffix
    return reply.path, name + suffix


def _first_page(client: Client, address: str) -> tuple[str, Page]:
    """Some servers refuse a limit above their own, and some know no `f`."""
    *hopeful, plain = (
        with_parameters(address, {"f": kind, "limit": limit})
        for kind in ("json", None)
        for limit in (_PAGE_SIZE, None)
    )
    for attempt in hopeful:
        try:
            return attempt, get_page(client, attempt)
        except Refused:
            continue
    return plain, get_page(client, plain)


def _in_format(client: Client, address: str, first: Page, asked: str) -> Iterator[Page]:
    """CSV has no room for a link to the next page, so the GeoJSON pages lead the way."""
    for leader in by_next_link(client, first):
        if leader.records:
            page = get_page(client, with_parameters(address, {"f": asked}))
            if len(page.records) != len(leader.records):
                raise SiipipeError(
                    f"the service's pages in {asked} and in GeoJSON differ in length. "
                    "Put `f=json` in `source`."
                )
            yield page
        elif leader is first:
            yield first
        address = leader.extent.next_address or address
