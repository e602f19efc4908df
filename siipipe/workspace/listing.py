"""How a process is presented to others. None of it shapes the records, so it makes no version."""

import re

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import is_web_address, redacted
from siipipe.workspace.accepted import last_accepted
from siipipe.workspace.history import History
from siipipe.workspace.layout import STORED_FORMAT, Process
from siipipe.workspace.process_file import ProcessFile, read_process_file
from siipipe.workspace.versions import Download, Version

_HARMLESS_HEADER = re.compile(r"accept(-\w+)?|user-agent|referer", re.IGNORECASE)


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    """listing.json: the process file's word and the portal's, as they were at the last load."""

    format: int = STORED_FORMAT
    title: str
    description: str | None = None
    publisher: str | None = None
    licence: str | None = None
    landing_page: str | None = None
    download_url: str | None = None
    # None if the source is open to all, and the process file does not say.
    is_public: bool | None = None


def may_be_public(settings: ProcessFile) -> bool:
    return not _needs_secret(settings) if settings.public is None else settings.public


def _needs_secret(settings: ProcessFile) -> bool:
    has_login = not all(map(_HARMLESS_HEADER.fullmatch, settings.headers))
    return has_login or _hides_something(settings.source)


def _hides_something(address: str) -> bool:
    return bool(re.search(r"\$\{|\*\*\*", redacted(address)))


def stored_listing(process: Process) -> Listing | None:
    return files.read_disposable(process.state / "listing.json", Listing)


def store_listing(process: Process, listing: Listing) -> None:
    files.write_json(process.state / "listing.json", listing)


def todays_listing(process: Process, version: str) -> Listing:
    """With no process file to read, what was last stored stands."""
    download = _last_download(process, version)
    try:
        settings = read_process_file(process)
    except SiipipeError:
        if stored := stored_listing(process):
            return stored
        settings = ProcessFile(source=download.source)
    own, portal, is_closed = settings.about, download.about, _needs_secret(settings)
    # An address that needs a secret leads nowhere without it, and a path is nobody's business.
    addresses = {} if is_closed else _addresses(download)
    return Listing(
        title=own.title or portal.get("title") or process.name,
        description=own.description or portal.get("description"),
        publisher=own.publisher or portal.get("publisher"),
        licence=own.license or portal.get("licence"),
        landing_page=addresses.get("landing_page"),
        download_url=addresses.get("download_url"),
        is_public=may_be_public(settings) if is_closed else settings.public,
    )


def _last_download(process: Process, version: str) -> Download:
    """A later download of the same records knows the source's present address and title."""
    accepted = last_accepted(History.of(process))
    made_from = Version(process.downloads / version).manifest.download
    return accepted.download if accepted and accepted.version == version else made_from


def _addresses(download: Download) -> dict[str, str]:
    # Where a portal has answered, the source is its page, and not the file.
    found = {"landing_page" if download.about else "download_url": download.source} | download.about
    return {
        name: address
        for name in ("landing_page", "download_url")
        if is_web_address(address := found.get(name, "")) and not _hides_something(address)
    }
