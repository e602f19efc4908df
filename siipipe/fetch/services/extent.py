"""What a reply says about being only a part: its total, its next page, or a failure on the way.

Downloads and readers share this, so a page saved to disk is refused like one from a portal.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from siipipe.errors import SiipipeError, TemporaryError

USE_AN_EXPORT = "Set `source` to the portal's download of the whole dataset."
USE_THE_SERVICE = "Set `source` to the address that it came from, or to a whole export."

# Names are compared as `_plain` writes them. Of the totals and lists, the earliest counts.
_TOTALS = ["numbermatched", "totalfeatures", "totalcount", "totalitems", "totalresults"]
_TOTALS += ["totalrecords", "totalelements", "totalrows", "nhits", "numfound", "total", "count"]
_LISTS = ("features", "data", "items", "results", "records", "value", "rows", "elements")
_PAGE_COUNTS = ("totalpages", "pagecount", "lastpage", "pages")
_MORE = ("exceededtransferlimit", "recordstruncated", "hasmore", "hasnext", "hasnextpage")
_NEXT = re.compile(r"next(?:page)?(?:link|url|uri|cursor|token)?")
_PREVIOUS = re.compile(r"prev(?:ious)?(?:page)?(?:link|url|uri)?")
_ADDRESS = re.compile(r"https?://|[/?]|[\w./-]+\?")
_NOTES = {"meta", "metadata", "pagination", "paging", "page", "pageinfo", "info", "links"}
_NOTES |= {"view", "properties"}
_ABOUT_ONE_PAGE = {*_TOTALS, *_PAGE_COUNTS, *_MORE, *_NOTES, "numberreturned", "numberoffeatures"}
_ABOUT_ONE_PAGE |= {"timestamp", "bbox"}
_REMARKS = ("remark", "totalwasestimated")
_MAX_WRAPPERS = 3  # as in {"result": {"records": [...]}}
_MAX_NOTE_BYTES = 1 << 16

Members = dict[str, Raw]


class Extent(msgspec.Struct, frozen=True):
    total: int | None = None  # of all pages
    next_address: str | None = None
    has_more: bool = False  # said outright. Some servers link to a next page from the last, too.
    has_earlier: bool = False
    failure: str | None = None

    def is_part(self, count: int) -> bool:
        """Whether there is more than these `count` records."""
        return self.has_more or (
            bool(self.next_address) if self.total is None else self.total > count
        )

    def refuse_part(self, count: int, advice: str = USE_AN_EXPORT) -> None:
        if self.failure:
            raise TemporaryError(
                f"the service stopped after {count} records (“{self.failure[:300]}”). "
                "Try again later, or give its query more time."
            )
        if self.is_part(count):
            total = self.total if (self.total or 0) > count else "more"
            raise SiipipeError(f"this is only one page, with {count} of {total} records. {advice}")


def is_about_one_page(name: str) -> bool:
    name = _plain(name)
    return name in _ABOUT_ONE_PAGE or bool(_NEXT.fullmatch(name) or _PREVIOUS.fullmatch(name))


def gml_extent(attributes: Mapping[str, str]) -> Extent:
    """From the attributes of a WFS reply's root."""
    return Extent(_number(attributes.get("numberMatched")), attributes.get("next") or None)


def json_extent(top: Members) -> tuple[Raw | None, Extent]:
    """The list of records in a JSON object, and what the objects around that list say of it."""
    lists = list(_lists(top, [], _MAX_WRAPPERS))
    if not lists or "geometry" in top:  # a single feature has no list of records
        return None, Extent()
    name, records, holders = min(lists, key=lambda found: (_rank(found[0]), -len(found[1])))
    said = dict(fact for holder in holders for fact in _facts(_small_members(holder)))
    # Beside several lists that are named after their subjects, a total may be their sum.
    has_total = said.get("totalwasestimated") is not True and (len(lists) == 1 or name in _LISTS)
    extent = _extent(said, has_total)
    # Overpass sends what it had found when it ran out of time or memory, and then a remark.
    remark = str(said.get("remark")) if "elements" in top else ""
    return records, replace(extent, failure=remark) if "error" in remark.lower() else extent


def _extent(said: dict[str, Any], has_total: bool) -> Extent:
    totals = [name for name in _TOTALS if has_total and _number(said.get(name)) is not None]
    onward = [str(value) for name, value in said.items() if value and _NEXT.fullmatch(name)]
    address = next(filter(_ADDRESS.match, onward), None)
    has_more = any(said.get(name) is True for name in _MORE)
    if totals == ["count"]:  # it may count only this page
        has_more |= bool(onward)
    elif not (totals or address):
        # A cursor or a number of pages says that there is more, but not where it is.
        has_more |= bool(onward) or any((_number(said.get(n)) or 0) > 1 for n in _PAGE_COUNTS)
    has_earlier = any(value and _PREVIOUS.fullmatch(name) for name, value in said.items())
    return Extent(_number(said[totals[0]]) if totals else None, address, has_more, has_earlier)


def _lists(
    members: Members, outer: list[Members], depth: int
) -> Iterator[tuple[str, Raw, list[Members]]]:
    """Each list that may be the records: its name, the list, and the objects around it."""
    for name, value in members.items():
        if _plain(name) in _NOTES or name == "fields":
            continue
        start = bytes(memoryview(value)[:1])
        if start == b"[" and (
            _plain(name) in _LISTS or re.match(rb"\[\s*[\]{]", memoryview(value))
        ):
            yield _plain(name), value, [*outer, members]
        elif start == b"{" and depth > 1 and "features" not in members:
            yield from _lists(
                msgspec.json.decode(value, type=Members), [*outer, members], depth - 1
            )


def _small_members(members: Members) -> dict[str, Any]:
    return {
        name: msgspec.json.decode(value)
        for name, value in members.items()
        if len(value) < _MAX_NOTE_BYTES and (is_about_one_page(name) or _plain(name) in _REMARKS)
    }


def _facts(members: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The single values in an object and in its notes. A link stands under its relation."""
    for name, value in ((_plain(name), value) for name, value in members.items()):
        if isinstance(value, list):
            links = [link for link in value if isinstance(link, dict)] if name == "links" else []
            # OGC API may offer the next page in several formats.
            links.sort(
                key=lambda link: "json" in str(link.get("type")) and "ld+" not in link["type"]
            )
            yield from ((str(link.get("rel")), link.get("href")) for link in links)
        elif not isinstance(value, dict):
            yield name, value
        elif name in _NOTES:
            yield from _facts(value)
        else:
            yield name, value.get("href") or value.get("url") or value.get("value")


def _plain(name: str) -> str:
    """`hydra:totalItems`, `@odata.nextLink` and `_links` lose their prefixes and punctuation."""
    return re.sub(r".*[:.]|[_@-]", "", name).lower()


def _rank(name: str) -> int:
    return _LISTS.index(name) if name in _LISTS else len(_LISTS)


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None
