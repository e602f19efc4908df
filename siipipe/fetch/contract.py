"""What every download is given, and what it gives back."""

from pathlib import Path

import msgspec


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
    validators: dict[str, str] = {}  # ETag and Last-Modified, to ask later whether it changed
    # What a portal says of the dataset: title, description, publisher, licence (an IRI where the
    # portal gives one), landing_page and download_url. Any of them may be missing.
    about: dict[str, str] = {}
