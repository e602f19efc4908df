"""A table of CKAN's datastore."""

import re

from siipipe.fetch.http.addresses import parameters, with_parameters
from siipipe.fetch.http.client import Client
from siipipe.fetch.services.pages import without_repeats
from siipipe.fetch.services.walking import NamedFile, by_offset, get_page, joined

PATH = re.compile(r".*/api/(?:3/)?action/datastore_search/?")


def read(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    given = parameters(address)
    order = given.get("sort", None if "distinct" in given else "_id")
    paged = with_parameters(
        address, {"limit": 32_000, "offset": None, "sort": order, "records_format": None}
    )
    first = get_page(client, paged)
    pages = by_offset(client, paged, "offset", first.extent.total, first)
    pages = without_repeats(pages, may_be_identical="fields" in given)
    return joined(client, pages, first.extent.total, given.get("resource_id", "datastore"))
