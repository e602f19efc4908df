"""An Opendatasoft dataset. Its pages end at 10,000 records; its exports have no end."""

import re
from urllib.parse import urlsplit

from siipipe.fetch.http.addresses import parameters, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import Refused
from siipipe.fetch.services.pages import without_repeats
from siipipe.fetch.services.walking import NamedFile, by_offset, get_page, joined

RECORDS_PATH = re.compile(r"(.*/api/explore/v2\.1/catalog/datasets/([^/]+))/records/?")
SEARCH_PATH = re.compile(r"(.*/api/records/1\.0)/search/?")
_EXPORT_PATH = re.compile(
    r".*/(?:catalog/datasets/[^/]+/exports/\w+|(?:explore/dataset/[^/]+|records/1\.0)/download)/?"
)
_WINDOW = dict.fromkeys(["limit", "offset", "rows", "start"])
_PAGE_SIZE = 100


def read_records(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    export = with_path(address, f"{parts[1]}/exports/json")
    return _whole(client, address, export, ("limit", "offset"), parts[2])


def read_search(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    address = with_parameters(address, {"format": None})
    export = with_parameters(with_path(address, f"{parts[1]}/download/"), {"format": "json"})
    name = parameters(address).get("dataset", "records")
    return _whole(client, address, export, ("rows", "start"), name)


def without_window(address: str) -> str:
    """An export is a plain file, once it has no limit."""
    is_export = _EXPORT_PATH.fullmatch(urlsplit(address).path)
    return with_parameters(address, _WINDOW) if is_export else address


def _whole(
    client: Client, address: str, export: str, window: tuple[str, str], name: str
) -> NamedFile:
    """The export has the same records as the pages, in the same form."""
    limit_name, offset_name = window
    paged = with_parameters(address, _WINDOW | {limit_name: _PAGE_SIZE})
    first = get_page(client, paged)
    total = first.extent.total
    if total == len(first.records) < _PAGE_SIZE:
        return joined(client, iter([first]), total, name)
    try:
        pages = iter([get_page(client, with_parameters(export, _WINDOW))])
    except Refused:  # a publisher can turn exports off
        pages = by_offset(client, paged, offset_name, total, first)
    return joined(client, without_repeats(pages, may_be_identical=True), total, name)
