"""OGC API. A collection's address stands for its items."""

import re
from typing import Any
from urllib.parse import quote, urlsplit

from siipipe.fetch.http.addresses import resolved, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.file_names import has_data_extension
from siipipe.fetch.portals import datasets
from siipipe.fetch.portals.datasets import Dataset, Resource, member, objects, text, texts
from siipipe.fetch.services.walking import ask

_COLLECTION = re.compile(r"(.*/collections)/[^/]+/?")


def file_at(client: Client, address: str) -> tuple[Resource, dict[str, str]] | None:
    path = urlsplit(address).path
    if not (found := _COLLECTION.fullmatch(path)) or has_data_extension(path):
        return None
    listed = _ask(client, address)
    if not _links(listed, "items"):
        return None
    dataset = _dataset(listed, with_path(address, found[1]), None)
    return datasets.choose(dataset.resources, lambda one: one.address), dataset.about


def list_datasets(client: Client, address: str, words: list[str]) -> list[Dataset] | None:
    root = urlsplit(address).path.rstrip("/").removesuffix("/collections")
    collections = with_path(address, f"{root}/collections")
    page = _ask(client, collections)
    if not isinstance(member(page, "collections"), list):
        return None
    found = []
    while listed := objects(member(page, "collections")):
        found += [_dataset(one, collections, page) for one in listed]
        onward = [resolved(collections, text(link.get("href"))) for link in _links(page, "next")]
        earlier, page = page, _ask(client, onward[0]) if onward else None
        if member(page, "collections") == earlier["collections"]:
            break
    return found


def _ask(client: Client, address: str) -> Any:
    """`f=json` is a custom that not every server follows."""
    return ask(client, with_parameters(address, {"f": "json"})) or ask(client, address)


def _dataset(listed: dict[str, Any], collections: str, site: object) -> Dataset:
    name = text(listed.get("id"))
    address = with_path(collections, f"{urlsplit(collections).path}/{quote(name, ':')}")
    page, terms = address.partition("?")[0], _links(listed, "license") or _links(site, "license")
    about = datasets.described(
        title=listed.get("title"),
        description=listed.get("description"),
        licence=datasets.licence(*(link.get(key) for link in terms for key in ("href", "title"))),
        landing_page=page,
    )
    items = with_path(address, f"{urlsplit(address).path}/items")
    has_features = listed.get("itemType", "feature") == "feature" and _links(listed, "items")
    resources = [Resource(name, name, items, "geojson")] if has_features else []
    return Dataset(name, about, resources, page, texts(listed.get("keywords")))


def _links(holder: object, relation: str) -> list[dict[str, Any]]:
    return [link for link in objects(member(holder, "links")) if link.get("rel") == relation]
