"""The last download that the guard let pass, whether or not it made a version."""

from pathlib import Path

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.records.problems import Problem
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Download, GraphFolder, Version


class Remarks(msgspec.Struct, frozen=True):
    """What is wrong in a download, or is left out of it."""

    problems: list[Problem]
    warnings: list[str]


class Accepted(msgspec.Struct, frozen=True, kw_only=True):
    """accepted.json"""

    version: str  # the newest one at the time
    recipe_digest: str
    download_number: int = msgspec.field(name="turn")
    download: Download
    validators: dict[str, str]
    members_digest: str
    remarks: Remarks | None = None  # the first release kept none


def last_accepted(history: History) -> Accepted | None:
    accepted = files.read_disposable(history.process.state / "accepted.json", Accepted)
    return accepted if accepted and accepted.version == history.newest_name else None


def current_remarks(history: History) -> Remarks:
    """On the last accepted download, which may be later than the newest version."""
    accepted, newest = last_accepted(history), history.newest
    own = Remarks(newest.manifest.problems, newest.manifest.warnings)
    remarks = (accepted and accepted.remarks) or own
    graph = GraphFolder(history.process.name, history.process.triples / newest.name)
    of_model = graph.manifest.warnings if graph.manifest_file.exists() else []
    return Remarks(remarks.problems, [*remarks.warnings, *of_model])


def accept(process: Process, accepted: Accepted, download: Path | None = None) -> None:
    """Give `download` if it made no version: a later recipe may read what differs in it."""
    folder = process.state / "download"
    if download:
        folder.mkdir(exist_ok=True)
        download.replace(folder / accepted.download.sha256)
    files.write_json(process.state / "accepted.json", accepted)
    for path in folder.glob("*"):
        if path.name != accepted.download.sha256:
            path.unlink()


def accepted_download(history: History) -> tuple[Path, Download]:
    process, accepted = history.process, last_accepted(history)
    if not history:
        raise SiipipeError(f"{process.name} has no download yet. Run it once with its source.")
    if accepted and (path := process.state / "download" / accepted.download.sha256).exists():
        return path, accepted.download
    kept = history.newest.manifest.download
    if accepted and accepted.download.sha256 == kept.sha256:
        kept = accepted.download  # its source may have moved since
    return history.newest.download, kept


def newest_download(history: History) -> tuple[Path, Download]:
    """The one that is held back, or else the last accepted one."""
    held = Version(history.process.held_back)
    if held.manifest_file.exists():
        return held.download, held.manifest.download
    return accepted_download(history)


def last_judged_number(history: History) -> int:
    """Of the last download that was accepted or held back."""
    accepted, held = last_accepted(history), Version(history.process.held_back)
    judged = history.versions[-1:] + [held] * held.folder.exists()
    numbers = [version.manifest.download_number for version in judged]
    return max([accepted.download_number if accepted else 0, *numbers])


def next_download_number(history: History) -> int:
    """Numbers tell which of two downloads is the later, even if the clock has gone back."""
    path = history.process.state / "turn.json"
    number = max(files.read_disposable(path, int) or 0, last_judged_number(history)) + 1
    files.write_json(path, number)
    return number
