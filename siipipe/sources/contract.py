"""What every download and every reader is given, and what it gives back."""

from pathlib import Path

import msgspec

SOURCE_TABLE = "source_records"
SOURCE_COLUMNS = {
    "ordinal": "BIGINT",  # unique, and in the file's order
    "place": "VARCHAR",  # for messages: "line 4", "doc.kml, placemark 12"
    "lon": "VARCHAR",  # WGS84 degrees as a plain decimal: no exponent, no trailing zeros
    "lat": "VARCHAR",  # both are NULL if the record has no usable position; 0,0 is none
    "wkt": "VARCHAR",  # lines, areas and several points only; lon and lat are then a point on it
    "problem": "VARCHAR",  # what is wrong with this one record, such as a bad position
}


class Limits(msgspec.Struct, frozen=True):
    """Input past one of these is refused. Each is a key of `[siipipe]` in luigi.cfg."""

    max_download_mb: int = 2048
    max_download_seconds: int = 1800
    max_unzipped_mb: int = 8192
    max_members: int = 10_000
    max_nesting: int = 100
    max_link_depth: int = 5
    max_fields: int = 1000


class Fetched(msgspec.Struct, frozen=True):
    path: Path
    sha256: str
    published_name: str  # the file's name at the source
    validators: dict[str, str] = {}
    about: dict[str, str] = {}  # title, publisher, licence


class ReadOptions(msgspec.Struct, frozen=True):
    """The process keys that say how to read."""

    crs: str | None = None
    layer: str | None = None
    lon: str | None = None
    lat: str | None = None
    encoding: str | None = None
    limits: Limits = Limits()
    as_published: bool = False  # a table's HTML descriptions are not split into fields


class Reading(msgspec.Struct, frozen=True):
    """Describes SOURCE_TABLE, whose column `f<i>` holds the field `labels[i]`.

    Values are text as published, trimmed, with LF line ends; an empty one is NULL.
    Labels are distinct, but two may differ only in case.
    """

    format: str
    labels: list[str]
    # Fields that an exporter numbers or names anew each time: FID, `colonninericarica.73`.
    generated: list[str] = []
    # Fields that the position was taken from.
    positional: list[str] = []
    # What the file calls itself: its document's or layer's name.
    title: str | None = None
    warnings: list[str] = []
