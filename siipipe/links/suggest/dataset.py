"""What suggestions are made from, and what they say."""

from typing import Literal

import msgspec

from siipipe.table import Table


class Dataset(msgspec.Struct, frozen=True):
    name: str
    # Has key, name, address, lon and lat (DOUBLE), wkt, and fields (a JSON object).
    records: Table
    labels: list[str]
    key: list[str]  # the labels, if it has a declared key


class Suggestion(msgspec.Struct, frozen=True):
    process: str
    kind: Literal["link", "within", "same_as"]
    target: str
    linked: int  # how many records would have the link
    records: int  # out of how many that could
    field: str | None = None
    by: str | None = None
