"""A layer of a Web Feature Service, in any version."""

import re
from collections.abc import Iterator
from pathlib import Path

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.http.addresses import parameters, with_parameters
from siipipe.fetch.http.client import Client, Reply
from siipipe.fetch.http.error_replies import Refused, head_of
from siipipe.fetch.http.file_names import published_name
from siipipe.fetch.services.pages import Page, join, read_page, without_repeats
from siipipe.fetch.services.walking import NamedFile, ask, by_offset, get_page
from siipipe.formats import format_named, format_starting

_ANY_SYSTEM = re.compile(rb"""srsName=["'][^"']*EPSG[^"']*?(\d{4,6})["']""", re.IGNORECASE)
_SHORT_SYSTEM = re.compile(rb"""srsName=["']EPSG:(\d+)["']""", re.IGNORECASE)
_LONG_NAME = "urn:ogc:def:crs:EPSG::{}"
_HITS = re.compile(rb"""number(?:Matched|OfFeatures)=["'](\d{1,18})["']""")
_CAP = re.compile(
    rb"""name=["'](?:CountDefault|DefaultMaxFeatures)["']\s*>(?:\s*<[^<>]*>)*\s*(\d{1,18})\s*<"""
)
_ROUND_CAP = 50


def read(client: Client, address: str) -> NamedFile:
    address = with_parameters(address, dict.fromkeys(["count", "maxFeatures", "startIndex"]))
    reply = client.get(address)
    kind = _format_of(reply)
    address, reply = _with_clear_axes(client, reply, kind)
    name = published_name(reply.path, [address], reply.headers)
    if kind not in ("gml", "json", "geojson", "csv"):
        _refuse_several_pages(client, address)
        return reply.path, name
    first = read_page(reply.path)
    system = _missing_system(client, address, first)
    if not _is_all(client, address, first):
        pages, total = _all_pages(client, address), first.extent.total or _hits(client, address)
    elif system:
        pages, total = iter([first]), None
    else:
        return reply.path, name
    if system:
        crs = {"type": "name", "properties": {"name": _LONG_NAME.format(system)}}
        pages = (page.with_member("crs", crs) for page in pages)
    join(pages, path := client.new_file(), total)
    return path, name


def _format_of(reply: Reply) -> str | None:
    """Publishers name their formats freely, so the bytes decide. Only CSV has no mark."""
    named = f"{parameters(reply.asked).get('outputformat')} {reply.headers.get('content-type')}"
    kind = format_starting(head_of(reply.path)) or format_named(named)
    return "gml" if kind == "xml" else kind


def _with_clear_axes(client: Client, reply: Reply, kind: str | None) -> tuple[str, Reply]:
    """Asks for the layer's own system by the name that leaves no doubt which axis is first."""
    address, system = reply.asked, None
    if parameters(address).get("version") == "1.0.0":  # always east first
        return address, reply
    if kind == "csv" and (code := _system_code(client, address)):
        # CSV cannot say which axis is first. To the short name, servers answer east first.
        system = f"EPSG:{code}"
    elif kind == "gml" and (found := _SHORT_SYSTEM.search(head_of(reply.path))):
        # Servers differ on what the short name means in GML, but agree on the long one.
        system = _LONG_NAME.format(found[1].decode())
    if system and system != parameters(address).get("srsname"):
        clear = with_parameters(address, {"srsName": system})
        if clearer := client.get_if_there(clear):
            return clear, clearer
    return address, reply


def _missing_system(client: Client, address: str, page: Page) -> str | None:
    """MapServer writes GeoJSON in the layer's own system, and does not always say which."""
    if page.extension != "geojson" or b'"crs"' in page.opening or _are_degrees(page):
        return None
    return _system_code(client, address)


def _system_code(client: Client, address: str) -> str | None:
    one = with_parameters(address, {"outputFormat": None, "maxFeatures": 1, "count": 1})
    found = _ANY_SYSTEM.search(ask(client, one, head_of) or b"")
    return found[1].decode() if found else None


def _are_degrees(page: Page) -> bool:
    """Servers that follow RFC 7946 write WGS84, whatever the layer's own system is."""
    numbers = (re.search(rb'"coordinates"\s*:[\s\[]*(-?\d+)', record) for record in page.records)
    return all(abs(int(number[1])) <= 180 for number in numbers if number)


def _is_all(client: Client, address: str, first: Page) -> bool:
    """A server's cap can cut its counts as well as its pages, so it is asked for what follows."""
    count = len(first.records)
    if not count or (first.extent.total or 0) > count:
        return not (count or first.extent.total)
    try:
        after = get_page(client, with_parameters(address, {"startIndex": count}))
        if after.records and _content(after) != _content(first):
            return False
        if not after.records:
            return (_hits(client, address) or 0) <= count
    except TemporaryError:
        if _may_be_capped(client, address, first):
            raise
    except SiipipeError:
        pass  # it cannot page, so its own figures must decide
    return not _may_be_capped(client, address, first)


def _content(page: Page) -> bytes:
    """Without the ids that GeoServer makes up anew for each reply."""
    return re.sub(rb"fid-[\w-]+", b"", b"".join(page.records))


def _may_be_capped(client: Client, address: str, first: Page) -> bool:
    count = len(first.records)
    if first.extent.is_part(count) or (_hits(client, address) or 0) > count:
        return True
    capabilities = with_parameters(address, {"request": "GetCapabilities", "version": None})
    if cap := _CAP.search(ask(client, capabilities, Path.read_bytes) or b""):
        return count == int(cap[1])
    return first.extent.total is None and count % _ROUND_CAP == 0


def _all_pages(client: Client, address: str) -> Iterator[Page]:
    """Without a `startIndex` the order is not fixed, so the first page is asked for again."""
    try:
        pages = by_offset(client, address, "startIndex", None)
        yield from without_repeats(_until_counted(pages), may_be_identical=False)
    except Refused as error:
        raise SiipipeError(
            f"the service may hold more records than it sends at once, but {error} It may also "
            "help to put `version=2.0.0`, and `sortBy=` with a unique field, in the address, "
            "and to take `outputFormat` out."
        ) from None


def _until_counted(pages: Iterator[Page]) -> Iterator[Page]:
    """A count above a page's size has not been cut by the cap, and can be believed."""
    count = 0
    for page in pages:
        yield page
        count += len(page.records)
        if len(page.records) < (page.extent.total or 0) <= count:
            return


def _refuse_several_pages(client: Client, address: str) -> None:
    """Other formats give no count and cannot be joined, but the same cap holds for GML."""
    as_gml = with_parameters(address, {"outputFormat": None})
    if not _is_all(client, as_gml, get_page(client, as_gml)):
        raise SiipipeError(
            "the service sends this layer in several pages, which cannot be joined in this "
            "format. Take `outputFormat` out of `source`, or put `outputFormat=application/json` "
            "there if the service offers that."
        )


def _hits(client: Client, address: str) -> int | None:
    version = parameters(address).get("version")
    changes = {"resultType": "hits", "outputFormat": None}
    # WFS 1.0 cannot count.
    changes["version"] = "1.1.0" if version == "1.0.0" else version
    found = _HITS.search(ask(client, with_parameters(address, changes), head_of) or b"")
    return int(found[1]) if found else None
