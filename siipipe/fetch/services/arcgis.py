"""A layer of an ArcGIS FeatureServer or MapServer."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import parameters, redacted, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import Refused
from siipipe.fetch.services.pages import Page, without_repeats
from siipipe.fetch.services.walking import NamedFile, ask, by_offset, get_page, joined

PATH = re.compile(r"(.*/([^/]+)/(?:Feature|Map)Server)(?:/(\d+)(?:/query)?)?/?", re.IGNORECASE)
_IDS_PER_REQUEST = 150  # keeps the address under the 2,048 characters that IIS allows
# Replies give dates and codes as bare numbers. These members of the layer say what they mean.
_DEFINITION = ("fields", "typeIdField", "types", "subtypeField", "subtypes")


def read(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    number = parts[3] or _only_layer(client, with_path(address, parts[1]))
    query = _query(with_path(address, f"{parts[1]}/{number}/query"))
    first = get_page(client, query)
    total = _ask(client, query, returnCountOnly="true").get("count")
    total = total if isinstance(total, int) else None
    layer = _ask(client, with_path(address, f"{parts[1]}/{number}"))
    name = str(layer.get("name") or unquote(parts[2]))
    definition = {key: layer[key] for key in _DEFINITION if layer.get(key)}

    def whole(pages: Iterator[Page], count: int | None) -> NamedFile:
        if definition:
            pages = (page.with_member("layerDefinition", definition) for page in pages)
        return joined(client, pages, count, name)

    if not first.extent.has_more and total in (None, len(first.records)):
        return whole(iter([first]), total)
    # Without an offset the order is not fixed, so the first page is asked for again.
    paged = with_parameters(query, {"resultRecordCount": len(first.records) or None})
    try:
        pages = by_offset(client, paged, "resultOffset", total)
        return whole(without_repeats(pages, may_be_identical=False), total)
    except Refused:
        # Servers before 10.3, and layers kept in shapefiles, refuse an offset or ignore it.
        ids = _ask(client, query, returnIdsOnly="true").get("objectIds")
        if not ids or not isinstance(ids, list):
            raise
    pages = _by_ids(client, query, ids, len(first.records))
    return whole(without_repeats(pages, may_be_identical=True), total or len(ids))


def _query(address: str) -> str:
    given = parameters(address)
    return with_parameters(
        address,
        {
            "where": given.get("where", "1=1"),
            "outFields": given.get("outfields", "*"),
            "outSR": given.get("outsr", 4326),
            "f": "geojson" if given.get("f", "").lower() == "geojson" else "json",
            "resultOffset": None,
            "resultRecordCount": None,
        },
    )


def _by_ids(client: Client, query: str, ids: list[Any], page_size: int) -> Iterator[Page]:
    size = min(page_size or _IDS_PER_REQUEST, _IDS_PER_REQUEST)
    for start in range(0, len(ids), size):
        batch = ",".join(map(str, ids[start : start + size]))
        yield get_page(client, with_parameters(query, {"objectIds": batch}))


def _only_layer(client: Client, service: str) -> str:
    listed = _ask(client, service).get("layers")
    listed = listed if isinstance(listed, list) else []
    layers = {str(one.get("id")): one.get("name") for one in listed if isinstance(one, dict)}
    if len(layers) == 1:
        return next(iter(layers))
    root = redacted(service.partition("?")[0])
    choices = "".join(f"\n  {root}/{number}  {name!r}" for number, name in layers.items())
    raise SiipipeError(
        f"this is a whole ArcGIS service. Set `source` to one layer:{choices or f' {root}/0'}"
    )


def _ask(client: Client, address: str, **flags: str) -> dict[str, Any]:
    answer = ask(client, with_parameters(address, {**flags, "f": "json", "orderByFields": None}))
    return answer if isinstance(answer, dict) else {}
