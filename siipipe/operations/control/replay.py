"""Replays an archive of dated downloads, each under its own date."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from siipipe.errors import SiipipeError
from siipipe.formats import SUFFIXES
from siipipe.operations.control.repair import catch_up
from siipipe.operations.setup.add import add_process
from siipipe.runs.failures import HeldBack
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Archived, Run
from siipipe.steps.chain import STEPS
from siipipe.steps.load import load
from siipipe.steps.result import RunResult, perform_steps
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.prune import prune
from siipipe.workspace.versions import Version, version_time

# 2014-05-12T10:33:11.123, 2024-08-19T110918Z, 20240819 and 2015_03/17/09/4512 all fit.
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)"
    r"(?:\D?(\d\d)\D?(\d\d)(?:\D?(\d\d)(?:[.,](\d{1,6}))?)?(?:([+-]\d\d:\d\d))?)?(?!\d)"
)


def import_archive(
    process: Process, folder: Path
) -> Iterator[tuple[Path | None, RunResult | SiipipeError]]:
    downloads = _dated_downloads(folder)
    if not process.file.exists():
        add_process(process, {"source": str(downloads[-1].path)})
    yield from _replay(process, _still_to_import(process, downloads))
    yield None, catch_up(process)


def _dated_downloads(folder: Path) -> list[Archived]:
    """Oldest first. A time with no zone is UTC."""
    if not folder.is_dir():
        raise SiipipeError(f"{folder} is not a folder.")
    by_time: dict[datetime, list[Path]] = {}
    for path in folder.rglob("[!.]*"):
        time = _time_in(path.relative_to(folder).as_posix())
        if time and path.is_file() and _rank(path) < len(SUFFIXES):
            by_time.setdefault(time, []).append(path)
    if not by_time:
        raise SiipipeError(
            f"{folder} has no dated downloads. Each file, or its folder, needs a name with a date,"
            " the year first, such as 2014-05-12T103311."
        )
    return [Archived(time, _the_download(paths)) for time, paths in sorted(by_time.items())]


def _time_in(name: str) -> datetime | None:
    for match in _DATE.finditer(name):
        year, month, day, hour, minute, second, fraction, zone = match.groups("00")
        zone = zone if ":" in zone else "Z"
        try:
            text = f"{year}-{month}-{day}T{hour}:{minute}:{second}.{fraction[:3]}{zone}"
            return datetime.fromisoformat(text).astimezone(UTC)
        except ValueError:
            continue
    return None


def _rank(path: Path) -> int:
    """A dated folder may hold a download and what was made of it. The download ranks first."""
    matches = (rank for rank, suffix in enumerate(SUFFIXES) if path.name.lower().endswith(suffix))
    return next(matches, len(SUFFIXES))


def _the_download(paths: list[Path]) -> Path:
    first, *others = sorted(paths, key=lambda path: (len(path.parts), _rank(path), path))
    if others and (len(others[0].parts), _rank(others[0])) == (len(first.parts), _rank(first)):
        raise SiipipeError(f"{first} and {others[0]} have one date. Keep one dataset to a folder.")
    return first.absolute()


def _still_to_import(process: Process, downloads: list[Archived]) -> list[Archived]:
    """An import that was cut short goes on after the last version that it made."""
    if downloads[-1].time > datetime.now(UTC):
        raise SiipipeError(f"{downloads[-1].path} is dated in the future. Rename it.")
    if not (history := History.of(process)):
        return downloads
    newest = history.newest
    last = version_time(newest.name)
    if downloads[0].time < last and last not in (download.time for download in downloads):
        raise SiipipeError(
            f"{process.name} already has version {newest.name}, and history only grows forwards."
            " Import into a process that has not run yet."
        )
    return [download for download in downloads if download.time > last]


def _replay(
    process: Process, downloads: list[Archived]
) -> Iterator[tuple[Path, RunResult | SiipipeError]]:
    """A download that is broken, or is held back, is passed over as it would have been then."""
    before_loading = list(takewhile(lambda step: step.action is not load, STEPS.values()))
    for download in downloads:
        outcome: RunResult | SiipipeError
        with claimed_run_id(process.workspace) as run_id:
            try:
                outcome = perform_steps(Run(process, run_id, archived=download), before_loading)
            except SiipipeError as error:
                outcome = error
        if isinstance(outcome, HeldBack) and download != downloads[-1]:
            # The usual advice to approve it will not work once the next one is in.
            objections = "; ".join(Version(process.held_back).manifest.objections)
            outcome = SiipipeError(f"held back by the guard, and passed over: {objections}.")
        with process.lock():
            prune(History.of(process))
        yield download.path, outcome
