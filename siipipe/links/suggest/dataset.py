"""What suggestions are made from, and what they say."""

from functools import cached_property
from typing import Literal

import msgspec

from siipipe.table import Table


class Dataset(msgspec.Struct, frozen=True, dict=True):
    name: str
    # Has key, name, address, lon and lat (DOUBLE), wkt, and fields (a JSON object).
    records: Table
    labels: list[str]
    key: list[str]  # the labels, if it has a declared key
    kind: str | None = None  # its class, if that says more than "a thing" or "a place"

    @cached_property
    def are_areas(self) -> bool:
        return 2 * self.records.count("contains(wkt, 'POLYGON')") > self.records.count()


class Suggestion(msgspec.Struct, frozen=True):
    process: str
    kind: Literal["link", "within", "same_as"]
    target: str
    linked: int  # how many records would have the link
    records: int  # out of how many that could
    field: str | None = None
    by: str | None = None
