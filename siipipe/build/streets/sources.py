"""Where a register or a boundary comes from: a file, a web address or another process.

The last two are copied to a file in data/state, so that a recipe always has a file to keep.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

import msgspec

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import is_web_address, redacted
from siipipe.graphs.feed import live_graph
from siipipe.languages.language import named_languages, own_language_files
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.process_file import ProcessFile, read_process_file

# A copy of a process's records is JSON lines: this and the labels, and then each record's values.
RECORDS_MARK = "siipipe records 1"


class _WebCopy(msgspec.Struct):
    run_id: str = ""
    validators: dict[str, str] = {}
    size: int = 0  # in streets or areas


def source_name(process: Process, settings: ProcessFile, key: str) -> str | None:
    """What `streets` or `boundary` names. The workspace's boundary goes with its register."""
    defaults = process.workspace.settings.process_defaults
    name = getattr(settings, key)
    if name is True and settings.streets in (True, defaults.get("streets")):
        name = defaults.get(key, "toponimo" if key == "streets" else "")
    is_set = isinstance(name, str) and name.lower() not in ("", "false") and name != process.name
    return name if is_set else None


def in_stages(processes: list[Process]) -> list[list[Process]]:
    """Registers run first, then boundaries, and then the processes that use them."""
    stages: dict[str | None, int] = {}
    for process in processes if processes[1:] else []:
        with suppress(SiipipeError):  # a faulty process file fails in its own run
            settings = read_process_file(process)
            stages.setdefault(source_name(process, settings, "boundary"), 1)
            stages[source_name(process, settings, "streets")] = 0
    return [[one for one in processes if stages.get(one.name, 2) == stage] for stage in range(3)]


def is_process(workspace: WorkspaceFolder, name: str) -> bool:
    return name in workspace.process_names() and not (workspace.root / name).is_file()


def source_file(workspace: WorkspaceFolder, settings: ProcessFile, key: str, name: str) -> Path:
    if is_web_address(name):
        if not (path := _web_copy(workspace, name)).is_file():
            refresh(workspace, settings, key, name, run_id="")
        return path
    if is_process(workspace, name):
        return _records_copy(workspace.process(name), key)
    if not (path := workspace.root / name).is_file():
        what = "street register" if key == "streets" else key
        raise SiipipeError(f"The {what} {path} is not there. Correct `{key}`.")
    return path


def refresh_web_sources(process: Process, settings: ProcessFile, run_id: str) -> None:
    for key in ("streets", "boundary"):
        if (name := source_name(process, settings, key)) and is_web_address(name):
            refresh(process.workspace, settings, key, name, run_id)


def refresh(
    workspace: WorkspaceFolder, settings: ProcessFile, key: str, address: str, run_id: str
) -> None:
    """Ask the server once in a run, for all processes. A bad download leaves the copy as it is."""
    from siipipe.fetch.download import fetch

    path = _web_copy(workspace, address)
    path.parent.mkdir(parents=True, exist_ok=True)
    note = path.parent / ".copy.json"
    with files.lock(path.parent / ".lock"), TemporaryDirectory(dir=path.parent) as scratch:
        known = (files.read_disposable(note, _WebCopy) if path.is_file() else None) or _WebCopy()
        if run_id and known.run_id == run_id:
            return
        try:
            limits, root = workspace.settings.limits, workspace.root
            new = fetch(
                address, Path(scratch), "new", base=root, limits=limits, validators=known.validators
            )
            if new and not (path.is_file() and files.sha256(path) == new.sha256):
                known.size = _checked_size(new.path, workspace, settings, key, known.size, path)
                new.path.replace(path)
        except SiipipeError as error:
            raise type(error)(f"`{key}` ({redacted(address)}): {error}") from None
        validators = new.validators if new else known.validators
        files.write_json(note, _WebCopy(run_id, validators, known.size))


def _checked_size(
    new: Path, workspace: WorkspaceFolder, settings: ProcessFile, key: str, before: int, copy: Path
) -> int:
    from siipipe.build.streets.register_file import read_boundary, read_streets

    crs = settings.streets_crs or workspace.settings.process_defaults.get("streets_crs")
    with sql.connect() as con:
        if key == "streets":
            own = own_language_files(settings.language, workspace.root)
            rows = read_streets(con, new, crs, named_languages(settings.language, own)).rows
            size, what = len({row.code for row in rows}), "streets"
        else:
            size, what = len(read_boundary(con, new)), "areas"
    if size < before * (1 - settings.max_removed):
        raise SiipipeError(
            f"the download has {size} {what}, and the last had {before}, so it is held back and the"
            f" graph is untouched. If it is right, delete {copy} and run again."
        )
    return size


def _web_copy(workspace: WorkspaceFolder, address: str) -> Path:
    """Named as at the address, since decisions and the register's town go by that name."""
    parts = urlsplit(redacted(address))
    name = re.sub(r"[^\w.-]", "_", unquote(Path(parts.path).name))[-100:].lstrip(".")
    # Every ArcGIS layer ends in `query`, and one city's decisions must not reach another's.
    publisher = _digest(f"{parts.hostname}/{parts.path.lstrip('/').partition('/')[0]}")[:6]
    copy = workspace.state / "streets" / _digest(address)[:16] / (name or "register")
    return copy.with_stem(f"{copy.stem}-{publisher}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _records_copy(process: Process, key: str) -> Path:
    """The newest version's records or, during a hold, the live ones; with their corrections."""
    history, name = History.of(process), process.name
    if not history:
        raise SiipipeError(f"`{key}` names {name}, which has no version. Run `siipipe run {name}`.")
    if process.on_hold_flag.exists() and (live := live_graph(process)):
        history = history.until(live.name)
    path = process.workspace.state / "streets" / f"{name}.records"
    note = path.with_name(f"{name}.version.json")
    with files.lock(path.with_name(f"{name}.lock")):
        if not path.is_file() or files.read_disposable(note, str) != history.newest.name:
            with files.replacing(path) as partial:
                _write_records(history.unbroken(), partial)
            files.write_json(note, history.newest.name)
    return path


def _write_records(history: History, path: Path) -> None:
    labels = history.newest.manifest.all_labels
    with sql.connect() as con, path.open("wb") as file:
        records = con.execute(f"""
            SELECT json_merge_patch(fields, coalesce(edits, '{{}}')), lon, lat, wkt
            FROM ({history.live_sql()}) ORDER BY key""").fetchall()
        file.write(msgspec.json.encode([RECORDS_MARK, *labels]) + b"\n")
        for fields, *place in records:
            values = msgspec.json.decode(fields or "{}")
            file.write(msgspec.json.encode([*map(values.get, labels), *place]) + b"\n")
