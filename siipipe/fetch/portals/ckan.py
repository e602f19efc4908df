"""CKAN. A dataset's page or a resource's page stands for the file that it offers today."""

import re
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec

from siipipe.fetch.http.addresses import parameters, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.file_names import has_data_extension
from siipipe.fetch.portals import datasets
from siipipe.fetch.portals.datasets import Dataset, Resource, member, objects, text
from siipipe.fetch.services.pages import without_repeats
from siipipe.fetch.services.walking import ask, by_offset, get_page

_LANGUAGE = r"(/[a-z]{2}(?:_\w+)?)?"
_PAGE = re.compile(rf"(.*?){_LANGUAGE}/dataset/([^/]+)(?:/resource/([^/]+))?/?")
_API = re.compile(r"(.*)/api/(?:3/)?action/package_show/?")
_SITE = re.compile(
    rf"(.*?){_LANGUAGE}(?:/dataset|/view-dataset|/organization/([^/]+)|/api(?:/.*)?)?/?"
)
# dati.gov.it shows its datasets on pages of its own, and keeps its CKAN under /opendata.
_ITALIAN_PAGE, _ITALIAN_ROOT = "/view-dataset/dataset", "/opendata"
_FACETS = ("organization", "groups", "tags", "res_format", "license_id")
_PAGE_SIZE = 500


def file_at(client: Client, address: str) -> tuple[Resource, dict[str, str]] | None:
    """The resource and what the portal says of it. None if no CKAN dataset is behind it."""
    roots, name, wanted = _dataset_named(address)
    for root in dict.fromkeys(roots):
        call = with_path(address, f"{root}/api/3/action/package_show")
        match ask(client, with_parameters(call, {"id": name})):
            case {"result": {"resources": list()} as listed}:
                dataset = _dataset({"name": name} | listed, address, root)
                page = with_path(address, f"{root}/dataset/{name}").partition("?")[0]
                file = _choose(dataset.resources, wanted, page)
                return file, dataset.about_file(file)
    return None


def list_datasets(client: Client, address: str, words: list[str]) -> list[Dataset] | None:
    site = _SITE.fullmatch(urlsplit(address).path)
    assert site, "every part of the pattern is optional"
    for root in dict.fromkeys([site[1], site[1] + (site[2] or ""), site[1] + _ITALIAN_ROOT]):
        search = with_path(address.partition("?")[0], f"{root}/api/3/action/package_search")
        match ask(client, with_parameters(search, {"rows": 0})):
            case {"result": {"count": int()}}:
                query = _query(parameters(address), words, site[3])
                listed = _packages(client, with_parameters(search, query))
                return [_dataset(one, address, root) for one in listed]
    return None


def _query(given: dict[str, str], words: list[str], owner: str | None) -> dict[str, str | None]:
    """The search and the facets of the page whose address was given still hold."""
    facets = {name: given[name] for name in _FACETS if name in given}
    facets |= {"organization": owner} if owner else {}
    plain_words = re.findall(r"\w+", " ".join(words))  # punctuation is syntax to Solr
    return {
        "q": " ".join([given.get("q", ""), *plain_words]).strip() or None,
        "fq": " AND ".join(f'{name}:"{value}"' for name, value in facets.items()) or None,
        "sort": "name asc",
        "rows": str(_PAGE_SIZE),
    }


def _packages(client: Client, search: str) -> list[dict[str, Any]]:
    first = get_page(client, search)
    pages = by_offset(client, search, "start", first.extent.total, first)
    records = (
        one for page in without_repeats(pages, may_be_identical=True) for one in page.records
    )
    return objects([msgspec.json.decode(record) for record in records])


def _dataset_named(address: str) -> tuple[list[str], str, str | None]:
    """Where the CKAN may be, the dataset's name, and the id of the resource that is wanted."""
    path, name = urlsplit(address).path, parameters(address).get("id", "")
    if api := _API.fullmatch(path):
        return [api[1]], name, None
    if name and (path := path.rstrip("/")).endswith(_ITALIAN_PAGE):
        return [path.removesuffix(_ITALIAN_PAGE) + _ITALIAN_ROOT], name, None
    if (page := _PAGE.fullmatch(path)) and not has_data_extension(path):
        # Two letters before `/dataset` are usually a language, but may be part of the site.
        return [page[1], page[1] + (page[2] or "")], unquote(page[3]), page[4]
    return [], "", None


def _choose(resources: list[Resource], wanted: str | None, page: str) -> Resource:
    def page_of(resource: Resource) -> str:
        return f"{page}/resource/{resource.id}"

    if not wanted:
        return datasets.choose(resources, page_of)
    if chosen := next((one for one in resources if one.id == wanted and one.address), None):
        return chosen
    raise datasets.no_choice("the dataset no longer has this resource", resources, page_of)


def _dataset(listed: dict[str, Any], address: str, root: str) -> Dataset:
    # Harvested datasets keep the fields of DCAT among their extras.
    extras = {text(one.get("key")): one.get("value") for one in objects(listed.get("extras"))}
    facts, name = extras | listed, text(listed.get("name") or listed.get("id"))
    page = _page(address, root, name)
    owner = member(facts.get("organization"), "title")
    terms = (facts.get(key) for key in ("license_url", "license_title", "license_id"))
    about = datasets.described(
        title=facts.get("title"),
        description=facts.get("notes"),
        publisher=facts.get("publisher_name") or owner or facts.get("author"),
        licence=datasets.licence(*terms),
        landing_page=page,
    )
    resources = [_resource(one, address) for one in objects(listed.get("resources"))]
    keywords = [text(tag.get("name")) for tag in objects(listed.get("tags"))]
    return Dataset(name, about, resources, page, keywords)


def _page(address: str, root: str, name: str) -> str:
    parts = urlsplit(address)._replace(query="", fragment="")
    is_italian = "/view-dataset" in parts.path or f".{parts.hostname}".endswith(".dati.gov.it")
    if is_italian and root.endswith(_ITALIAN_ROOT):
        path = root.removesuffix(_ITALIAN_ROOT) + _ITALIAN_PAGE
        return with_parameters(parts._replace(path=path).geturl(), {"id": name})
    return parts._replace(path=f"{root}/dataset/{quote(name)}").geturl()


def _resource(listed: dict[str, Any], page: str) -> Resource:
    terms = (listed.get(key) for key in ("license", "license_url", "license_type", "license_id"))
    return datasets.resource(
        page,
        listed.get("url"),
        id=listed.get("id"),
        name=listed.get("name"),
        stated=text(listed.get("format")),
        media=text(listed.get("mimetype")),
        terms=datasets.licence(*terms),
    )
