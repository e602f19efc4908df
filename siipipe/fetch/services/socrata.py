"""A Socrata dataset, through SODA 2 (`/resource/…`) or SODA 3 (`/api/v3/views/…`)."""

import re
from collections.abc import Iterator
from itertools import count

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import parameters, with_parameters, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.services.pages import Page, without_repeats
from siipipe.fetch.services.walking import NamedFile, ask, by_offset, get_page, joined

_ID, _FORMAT = r"([a-z0-9]{4}-[a-z0-9]{4})", r"(\.(?:csv|(?:geo)?json))?"
SODA2_PATH = re.compile(rf"(.*/(?:resource|api/id)/{_ID}){_FORMAT}")
SODA3_PATH = re.compile(rf"(.*/api/v3/views/{_ID}/query){_FORMAT}")
_PAGE_SIZE = 50_000


def read_soda2(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    given = parameters(address)
    if "$query" in given:
        raise SiipipeError(
            "a Socrata `$query` cannot be read in pages. Write it as `$select` and `$where`."
        )
    is_summary = "$group" in given or re.search(r"\(|distinct", given.get("$select", ""), re.I)
    # `:id` breaks ties, so that no row falls between two pages. A summary has no `:id`.
    order = [given.get("$order"), given.get("$group") if is_summary else ":id"]
    counting = {"$select": "count(*)", "$order": None, "$limit": None, "$offset": None}
    total = None if is_summary else _count(client, address, parts, counting)
    sort = ",".join(dict.fromkeys(filter(None, order))) or None
    paged = with_parameters(address, {"$limit": _PAGE_SIZE, "$order": sort})
    pages = without_repeats(by_offset(client, paged, "$offset", total), may_be_identical=True)
    return joined(client, pages, total, parts[2])


def read_soda3(client: Client, address: str, parts: re.Match[str]) -> NamedFile:
    query = parameters(address).get("query", "").strip()
    query = re.sub(r"(?i)(?:\s+(?:limit|offset)\s+\d+)+$", "", query)
    counting = {"query": "SELECT count(*)", "pageNumber": None, "pageSize": None}
    total = _count(client, address, parts, counting) if query.upper() in ("", "SELECT *") else None
    pages = _by_number(client, with_parameters(address, {"query": query or None}), total)
    return joined(client, without_repeats(pages, may_be_identical=True), total, parts[2])


def _by_number(client: Client, address: str, total: int | None) -> Iterator[Page]:
    """The first page shows how many rows the server sends at once."""
    size, seen = _PAGE_SIZE, 0
    for number in count(1):
        page = get_page(client, with_parameters(address, {"pageNumber": number, "pageSize": size}))
        yield page
        seen += len(page.records)
        size = len(page.records) if number == 1 else size
        if not page.records or seen == total:
            return


def _count(
    client: Client, address: str, parts: re.Match[str], changes: dict[str, str | None]
) -> int | None:
    match ask(client, with_parameters(with_path(address, f"{parts[1]}.json"), changes)):
        case [{"count": rows}] if str(rows).isdecimal():
            return int(rows)
    return None
