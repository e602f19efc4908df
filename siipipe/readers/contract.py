"""What every reader is given, and what it gives back."""

from collections.abc import Callable, Iterable

import msgspec

from siipipe.fetch.contract import Limits
from siipipe.table import Table

READ_COLUMNS = {
    "ordinal": "BIGINT",  # unique, and in the file's order
    "place": "VARCHAR",  # for messages: "line 4", "doc.kml, placemark 12"
    "lon": "VARCHAR",  # WGS84 degrees as a plain decimal: no exponent, no trailing zeros
    "lat": "VARCHAR",  # both are NULL if the record has no usable position; 0,0 is none
    "wkt": "VARCHAR",  # lines, areas and several points only; lon and lat are then a point on it
    "problem": "VARCHAR",  # what is wrong with this one record, such as a bad position
}


class ReadOptions(msgspec.Struct, frozen=True):
    """The process keys that say how to read."""

    crs: str | None = None
    layer: str | None = None
    lon: str | None = None  # empty for no positions at all
    lat: str | None = None
    encoding: str | None = None
    limits: Limits = Limits()
    as_published: bool = False  # a table's HTML descriptions are not split into fields
    # Gives a point in the workspace's town, if one is known. It is asked only about doubtful axes.
    town: Callable[[], tuple[float, float] | None] | None = None


class Reading(msgspec.Struct, frozen=True):
    """A source's records. The table has READ_COLUMNS, and then a column for each field.

    Values are text as published, trimmed, with LF line ends; an empty one is NULL.
    Labels are distinct, but two may differ only in case.
    """

    table: Table
    format: str
    # Fields that an exporter numbers or names anew each time: FID, `colonninericarica.73`.
    generated: list[str] = []
    # Fields that the position was taken from.
    positional: list[str] = []
    # What the file calls itself: its document's or layer's name.
    title: str | None = None
    warnings: list[str] = []
    # From label to text, integer, decimal, boolean, date, dateTime or time, where the source says
    # so. Such values are written with a decimal point, `true` and `false`, and ISO dates.
    declared_types: dict[str, str] = {}

    @property
    def labels(self) -> list[str]:
        return list(self.table.fields)


def numbered_fields(labels: Iterable[str]) -> dict[str, str]:
    """Labels can hold any text, so their columns are named f0, f1 and so on."""
    return {label: f"f{number}" for number, label in enumerate(labels)}
