"""The steps Download and Unzip, and the shortcuts that spare an unchanged source the rest."""

import hashlib
import shutil
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.build.recipe import Setup, todays_setup
from siipipe.errors import SiipipeError
from siipipe.runs.run import Receipt, Run
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.versions import Download, Edition, newest_edition


class Accepted(msgspec.Struct, frozen=True):
    """The last download that the guard let pass, whether or not it made a version."""

    version: str
    recipe_digest: str
    turn: int
    download: Download
    validators: dict[str, str]
    members_digest: str


class Arrival(msgspec.Struct, kw_only=True):
    """What this run has fetched, handed from step to step."""

    turn: int  # downloads are numbered, since the clock may go back
    basis: str | None  # the newest version when it was fetched
    download: Download
    validators: dict[str, str] = {}
    members: list[str] = []
    members_digest: str = ""
    is_unchanged: bool = False


def work_folder(run: Run) -> Path:
    return run.folder / "edition"


def members_folder(run: Run) -> Path:
    return run.folder / "members"


def read_arrival(run: Run) -> Arrival:
    return files.read_json(run.folder / "arrival.json", Arrival)


def last_accepted(process: Process) -> Accepted | None:
    path, newest = process.state / "accepted.json", newest_edition(process)
    accepted = files.read_disposable(path, Accepted)
    return accepted if accepted and newest and accepted.version == newest.name else None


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


def accepted_download(process: Process) -> tuple[Path, Download]:
    accepted, newest = last_accepted(process), newest_edition(process)
    if not newest:
        raise SiipipeError(f"{process.name} has no download yet. Run it once with its source.")
    if accepted and (path := process.state / "download" / accepted.download.sha256).exists():
        return path, accepted.download
    return newest.download, newest.manifest.download


def download(run: Run) -> Receipt:
    settings = read_process_file(run.process)
    if run.archived:
        settings = msgspec.structs.replace(settings, source=str(run.archived.path))
    elif not settings.enabled:
        return Receipt("disabled, so not run", is_news=True, is_final=True, is_tried=False)
    shutil.rmtree(run.process.unparsed, ignore_errors=True)
    setup = todays_setup(run.process, settings)
    shutil.rmtree(work_folder(run), ignore_errors=True)
    work_folder(run).mkdir()
    arrival = _take_accepted(run, setup) if run.offline else _fetch(run, setup)
    files.write_json(run.folder / "arrival.json", arrival)
    return Receipt("unchanged" if arrival.is_unchanged else arrival.download.published_name)


def _shortcut(setup: Setup) -> Accepted | None:
    accepted = last_accepted(setup.process)
    return accepted if accepted and accepted.recipe_digest == setup.recipe.digest else None


def _take_accepted(run: Run, setup: Setup) -> Arrival:
    path, record = accepted_download(run.process)
    accepted, newest = last_accepted(run.process), newest_edition(run.process)
    is_unchanged = bool(_shortcut(setup))
    if not is_unchanged:
        shutil.copyfile(path, work_folder(run) / record.file)
    return Arrival(
        turn=accepted.turn if accepted else 0,
        basis=newest.name if newest else None,
        download=record,
        is_unchanged=is_unchanged,
    )


def _fetch(run: Run, setup: Setup) -> Arrival:
    from siipipe.fetch.download import fetch, redacted

    process, settings, known = run.process, setup.settings, _shortcut(setup)
    newest = newest_edition(process)
    turn, basis = _next_turn(process), newest.name if newest else None
    fetched = fetch(
        settings.source,
        work_folder(run),
        process.name,
        base=process.workspace.root,
        limits=process.workspace.settings.limits,
        headers=settings.headers,
        validators=known.validators if known else None,
    )
    if fetched is None:
        assert known, "only validators bring a 304"
        return Arrival(
            turn=turn,
            basis=basis,
            download=known.download,
            validators=known.validators,
            is_unchanged=True,
        )
    path = fetched.path
    if path.name.lower() in (f"{process.name.lower()}.csv", "version.json", "recipe.json"):
        path = path.rename(path.with_suffix(f".source{path.suffix}"))  # the folder's own names
    record = Download(
        path.name, fetched.sha256, redacted(settings.source), fetched.published_name, fetched.about
    )
    is_unchanged = bool(known and known.download == record)
    return Arrival(
        turn=turn,
        basis=basis,
        download=record,
        validators=fetched.validators,
        is_unchanged=is_unchanged,
    )


def latest_turn(process: Process) -> int:
    """Of the last download that has been judged, whether it was accepted or held."""
    accepted, held = last_accepted(process), Edition(process.held)
    judged = [newest_edition(process), held if held.folder.exists() else None]
    return max([accepted.turn if accepted else 0, *(one.manifest.turn for one in judged if one)])


def _next_turn(process: Process) -> int:
    path = process.state / "turn.json"
    turn = max(files.read_disposable(path, int) or 0, latest_turn(process)) + 1
    files.write_json(path, turn)
    return turn


def unzip(run: Run) -> Receipt:
    arrival = read_arrival(run)
    if arrival.is_unchanged:
        return Receipt("unchanged")
    from siipipe.readers.archive import unpack

    shutil.rmtree(members_folder(run), ignore_errors=True)
    path, limits = work_folder(run) / arrival.download.file, run.process.workspace.settings.limits
    members = unpack(path, members_folder(run), limits)
    arrival.members = [str(member.relative_to(run.folder)) for member in members]
    # Portals zip the same files anew for each request.
    named = sorted((name, files.sha256(run.folder / name)) for name in arrival.members)
    arrival.members_digest = hashlib.sha256(
        repr((arrival.download.published_name, named)).encode()
    ).hexdigest()
    known = _shortcut(todays_setup(run.process))
    arrival.is_unchanged = bool(known and known.members_digest == arrival.members_digest)
    files.write_json(run.folder / "arrival.json", arrival)
    return Receipt("unchanged" if arrival.is_unchanged else f"files: {len(members)}")
