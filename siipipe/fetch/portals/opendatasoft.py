"""Opendatasoft. A dataset's page stands for its export."""

import re
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from siipipe.fetch.http.addresses import parameters, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.portals import datasets
from siipipe.fetch.portals.datasets import Dataset, Resource, member, objects, text, texts
from siipipe.fetch.services.walking import ask, by_offset

_CATALOG = "/api/explore/v2.1/catalog"
_PAGE = re.compile(
    r"(.*?)/(?:explore/(?:embed/)?(?:dataset|assets)|api/explore/v2\.1/catalog/datasets)"
    r"/([^/]+)(?:/(?:information|table|map|export|api|analyze|custom|view))?/?"
)
_SITE = re.compile(r"/(?:explore|api|pages?)(?:/.*)?$|/$")
_FILTER = re.compile(r"q|(?:refine|exclude|geofilter)\..+")
_MOST_IN_PAGES = 9900  # offset and limit together must stay below 10,000


def file_at(client: Client, address: str) -> tuple[Resource, dict[str, str]] | None:
    if not (page := _PAGE.fullmatch(urlsplit(address).path)):
        return None
    call = with_path(address, f"{page[1]}{_CATALOG}/datasets/{page[2]}")
    listed = ask(client, call)
    if not member(listed, "dataset_id"):
        return None
    dataset = _dataset(listed, address, page[1])
    file = datasets.choose(dataset.resources, lambda one: one.address)
    return file, dataset.about


def list_datasets(client: Client, address: str, words: list[str]) -> list[Dataset] | None:
    root = _SITE.sub("", urlsplit(address).path)
    call = with_path(address, f"{root}{_CATALOG}/datasets")
    total = member(ask(client, with_parameters(call, {"limit": 1})), "total_count")
    if not isinstance(total, int):
        return None
    if total > _MOST_IN_PAGES:
        listed = ask(client, with_path(address, f"{root}{_CATALOG}/exports/json"))
    else:
        paged = with_parameters(call, {"limit": 100, "order_by": "dataset_id"})
        pages = by_offset(client, paged, "offset", total)
        listed = [msgspec.json.decode(record) for page in pages for record in page.records]
    return [_dataset(one, address, root) for one in objects(listed)]


def _dataset(listed: dict[str, Any], address: str, root: str) -> Dataset:
    name, facts = text(listed.get("dataset_id")), member(listed.get("metas"), "default")
    page = with_path(address.partition("?")[0], f"{root}/explore/dataset/{quote(name, '@')}/")
    about = datasets.described(
        title=member(facts, "title"),
        description=member(facts, "description"),
        publisher=member(facts, "publisher"),
        licence=datasets.licence(member(facts, "license_url"), member(facts, "license")),
        landing_page=page,
    )
    kind = "geojson" if "geo" in texts(listed.get("features")) else "json"
    export = Resource(name, name, _export(address, root, quote(name, "@"), kind), kind)
    resources = [] if listed.get("has_records") is False else [export]
    return Dataset(name, about, resources, page, texts(member(facts, "keyword")))


def _export(address: str, root: str, name: str, kind: str) -> str:
    given = parameters(address)
    if any(map(_FILTER.fullmatch, given)):  # only the older export takes a page's own filters
        download = with_path(address, f"{root}/explore/dataset/{name}/download/")
        return with_parameters(download, {"format": kind})
    export = with_path(address, f"{root}{_CATALOG}/datasets/{name}/exports/{kind}")
    return with_parameters(export, dict.fromkeys(given.keys() - {"apikey"}))
