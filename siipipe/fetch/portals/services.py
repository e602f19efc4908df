"""Services that send a dataset a page at a time: ArcGIS, WFS, Socrata and CKAN's datastore.

A limit or an offset in the address is dropped. Such addresses are mostly copied from a preview,
and the records past the limit would count as removed.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import parameters, redacted, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import Refused, head_of
from siipipe.fetch.http.file_names import published_name
from siipipe.fetch.portals.pages import Page, join, read_json, read_page, without_repeats
from siipipe.formats import format_named

NamedFile = tuple[Path, str]

_ARCGIS = re.compile(r"(.*/([^/]+)/(?:Feature|Map)Server)(?:/(\d+)(?:/query)?)?/?", re.IGNORECASE)
_SOCRATA = re.compile(
    r"(.*/(?:resource|api/id)/([a-z0-9]{4}-[a-z0-9]{4}))(\.(?:csv|(?:geo)?json))?"
)
_DATASTORE = re.compile(r".*/api/(?:3/)?action/datastore_search/?")
_IDS_PER_REQUEST = 150  # keeps the address under the 2,048 characters that IIS allows


def reader_for(address: str) -> Callable[[Client], NamedFile] | None:
    path = urlsplit(address).path
    if parameters(address).get("request", "").lower() == "getfeature":
        return partial(_wfs, address)
    if found := _ARCGIS.fullmatch(path):
        return partial(_arcgis, address, found)
    if found := _SOCRATA.fullmatch(path):
        return partial(_socrata, address, found)
    return partial(_datastore, address) if _DATASTORE.fullmatch(path) else None


def _arcgis(address: str, parts: re.Match[str], client: Client) -> NamedFile:
    number = parts[3] or _only_layer(client, with_path(address, parts[1]))
    layer, given = with_path(address, f"{parts[1]}/{number}"), parameters(address)
    query = with_parameters(
        with_path(address, f"{parts[1]}/{number}/query"),
        {
            "where": given.get("where", "1=1"),
            "outFields": given.get("outfields", "*"),
            "outSR": given.get("outsr", 4326),
            "f": "geojson" if given.get("f", "").lower() == "geojson" else "json",
            "resultOffset": None,
            "resultRecordCount": None,
        },
    )
    first = _page(client, query)
    total = _ask_arcgis(client, query, "count", int, returnCountOnly="true")
    name = _ask_arcgis(client, layer, "name", str) or unquote(parts[2])
    if not first.has_more and total in (None, len(first.records)):
        return _joined(client, iter([first]), total, name)
    # Without an offset the order is not fixed, so the first page is asked for again.
    paged = with_parameters(query, {"resultRecordCount": len(first.records) or None})
    try:
        pages = _by_offset(client, paged, "resultOffset", total)
        return _joined(client, without_repeats(pages, may_be_identical=False), total, name)
    except Refused:
        # Servers before 10.3, and layers kept in shapefiles, refuse an offset or ignore it.
        if not (ids := _ask_arcgis(client, query, "objectIds", list, returnIdsOnly="true")):
            raise
    size = min(len(first.records) or _IDS_PER_REQUEST, _IDS_PER_REQUEST)
    batches = (",".join(map(str, ids[at : at + size])) for at in range(0, len(ids), size))
    pages = (_page(client, with_parameters(query, {"objectIds": batch})) for batch in batches)
    pages = without_repeats(pages, may_be_identical=True)
    return _joined(client, pages, total or len(ids), name)


def _only_layer(client: Client, service: str) -> str:
    listed = _ask_arcgis(client, service, "layers", list) or []
    layers = {str(one.get("id")): one.get("name") for one in listed if isinstance(one, dict)}
    if len(layers) == 1:
        return next(iter(layers))
    root = redacted(service.partition("?")[0])
    choices = "".join(f"\n  {root}/{number}  {name!r}" for number, name in layers.items())
    raise SiipipeError(
        f"this is a whole ArcGIS service. Set `source` to one layer:{choices or f' {root}/0'}"
    )


def _ask_arcgis(client: Client, address: str, key: str, kind: type, **flags: str) -> Any:
    answer = _ask(client, with_parameters(address, {**flags, "f": "json", "orderByFields": None}))
    value = answer.get(key) if isinstance(answer, dict) else None
    return value if isinstance(value, kind) else None


def _wfs(address: str, client: Client) -> NamedFile:
    address = with_parameters(address, dict.fromkeys(["count", "maxFeatures", "startIndex"]))
    reply = client.get(address)
    name = published_name(reply.path, [address], reply.headers)
    asked = format_named(parameters(address).get("outputformat", ""))
    if asked in (None, "gml", "json", "geojson", "csv"):
        return _whole_wfs(client, address, read_page(reply.path)) or reply.path, name
    # Other formats give no count and cannot be joined, but the same cap holds for GML.
    as_gml = with_parameters(address, {"outputFormat": None})
    if _whole_wfs(client, as_gml, _page(client, as_gml)):
        raise SiipipeError(
            "the service sends this layer in several pages, which cannot be joined in this "
            "format. Put `outputFormat=application/json` in `source`, or leave the format out."
        )
    return reply.path, name


def _whole_wfs(client: Client, address: str, first: Page) -> Path | None:
    """None if the first page is all there is."""
    count, total = len(first.records), first.total
    if total == count or not (count or total):
        return None
    # Before WFS 2.0 a server's cap can also cut its count, and caps are round numbers.
    may_be_capped = first.has_more or count % 100 == 0
    hits = total or _wfs_hits(client, address)
    if hits == count and not may_be_capped:
        return None
    pages = _by_offset(client, address, "startIndex", total, first)
    path = client.new_file()
    try:
        _, joined = join(without_repeats(pages, may_be_identical=False), path, hits)
    except Refused as error:
        if hits is None and not may_be_capped:
            return None
        raise SiipipeError(
            f"the service sent {count} records and may hold more, but {error} It may also help to "
            "put `version=2.0.0`, and `sortBy=` with a unique field, in the address."
        ) from None
    return path if joined > count else None


def _wfs_hits(client: Client, address: str) -> int | None:
    version = parameters(address).get("version")
    changes = {"resultType": "hits", "outputFormat": None}
    # WFS 1.0 cannot count.
    changes["version"] = "1.1.0" if version == "1.0.0" else version
    head = _ask(client, with_parameters(address, changes), head_of) or b""
    found = re.search(rb'number(?:Matched|OfFeatures)=["\'](\d{1,18})["\']', head)
    return int(found[1]) if found else None


def _socrata(address: str, parts: re.Match[str], client: Client) -> NamedFile:
    given = parameters(address)
    if "$query" in given:
        raise SiipipeError(
            "a Socrata `$query` cannot be read in pages. Write it as `$select` and `$where`."
        )
    is_summary = "$group" in given or re.search(r"\(|distinct", given.get("$select", ""), re.I)
    # `:id` breaks ties, so that no row falls between two pages. A summary has no `:id`.
    order = [given.get("$order"), given.get("$group") if is_summary else ":id"]
    total = None if is_summary else _socrata_count(client, with_path(address, f"{parts[1]}.json"))
    paged = with_parameters(
        address, {"$limit": 50_000, "$order": ",".join(dict.fromkeys(filter(None, order))) or None}
    )
    pages = without_repeats(_by_offset(client, paged, "$offset", total), may_be_identical=True)
    return _joined(client, pages, total, parts[2])


def _socrata_count(client: Client, address: str) -> int | None:
    changes = {"$select": "count(*)", "$order": None, "$limit": None, "$offset": None}
    match _ask(client, with_parameters(address, changes)):
        case [{"count": count}] if str(count).isdecimal():
            return int(count)
    return None


def _datastore(address: str, client: Client) -> NamedFile:
    given = parameters(address)
    order = given.get("sort", None if "distinct" in given else "_id")
    paged = with_parameters(
        address, {"limit": 32_000, "offset": None, "sort": order, "records_format": None}
    )
    first = _page(client, paged)
    pages = _by_offset(client, paged, "offset", first.total, first)
    pages = without_repeats(pages, may_be_identical="fields" in given)
    return _joined(client, pages, first.total, given.get("resource_id", "datastore"))


def _by_offset(
    client: Client, address: str, offset_name: str, total: int | None, first: Page | None = None
) -> Iterator[Page]:
    """A short page is not the last one: services lower a page's size without saying so."""
    offset = 0
    while True:
        page = first or _page(client, with_parameters(address, {offset_name: offset}))
        yield page
        first, offset = None, offset + len(page.records)
        if not page.records and page.has_more and (total is None or offset < total):
            raise Refused("the service says that it has more records, but sends none.")
        if not page.records or (total is not None and offset >= total and not page.has_more):
            return


def _joined(client: Client, pages: Iterator[Page], total: int | None, name: str) -> NamedFile:
    path = client.new_file()
    extension, _ = join(pages, path, total)
    return path, f"{name.replace('/', ' ')}.{extension}"


def _page(client: Client, address: str) -> Page:
    path = client.get(address).path
    page = read_page(path)
    path.unlink()
    return page


def _ask(client: Client, address: str, read: Callable[[Path], Any] = read_json) -> Any:
    """An optional request, such as a count. None if this server does not support it."""
    reply = client.get_if_there(address)
    return reply and read(reply.path)
