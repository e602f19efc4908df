"""What the GTFS standard says of a feed's tables, from `gtfs.toml`."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from siipipe.files import read_toml


class FeedTable(msgspec.Struct, frozen=True):
    key: list[str] = []
    links: dict[str, str] = {}  # from a field to the table whose key it holds
    kind: str | None = None
    texts: list[str] = []

    @property
    def record_class(self) -> str:
        return f"http://vocab.gtfs.org/terms#{self.kind}" if self.kind else "schema:Thing"


def feed_tables(names: Collection[str]) -> dict[str, FeedTable]:
    """The standard tables among these, or none if they are no feed."""
    if not {"stops", "stop_times", "trips"} <= set(names):
        return {}
    tables = read_toml(Path(__file__).with_name("gtfs.toml"), dict[str, FeedTable])
    return {name: table for name, table in tables.items() if name in names}
