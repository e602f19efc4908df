"""Saves a process's source in a folder."""

from pathlib import Path

from msgspec.structs import replace

from siipipe.workspace.accepted import Accepted
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import ProcessFile
from siipipe.workspace.versions import Download


def fetch_source(
    process: Process, settings: ProcessFile, folder: Path, known: Accepted | None = None
) -> tuple[Download, dict[str, str]]:
    """The download and its HTTP validators. Nothing is saved if the server says it is `known`."""
    from siipipe.fetch.download import fetch, redacted

    fetched = fetch(
        settings.source,
        folder,
        process.name,
        base=process.workspace.root,
        limits=process.workspace.settings.limits,
        headers=settings.headers,
        validators=known.validators if known else None,
    )
    if fetched is None:
        assert known, "only validators bring a 304"
        return replace(known.download, source=redacted(settings.source)), known.validators
    path, source = fetched.path, redacted(settings.source)
    if path.name.lower() in (f"{process.name.lower()}.csv", "version.json", "recipe.json"):
        path = path.rename(path.with_suffix(f".source{path.suffix}"))  # a dated folder's own names
    download = Download(path.name, fetched.sha256, source, fetched.published_name, fetched.about)
    return download, fetched.validators
