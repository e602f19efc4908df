"""Files that appear whole or not at all, and the locks that guard them."""

import codecs
import hashlib
import os
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from siipipe.errors import SiipipeError

T = TypeVar("T")
# The variable that names the run which this process, or its parent, has claimed.
OWN_RUN = "SIIPIPE_RUN"


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    name = f".{os.environ.get(OWN_RUN, '')}.{os.urandom(6).hex()}.partial"
    partial = (scratch or path.parent) / name
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """The same for a folder. That takes two renames, so its users call `settle_folder` first."""
    folder = folder.resolve()
    # Named anew each time: whatever failed in an earlier one may still be writing there.
    partial = folder.with_suffix(f".next-{os.urandom(6).hex()}")
    try:
        yield partial
        folder.rename(folder.with_suffix(".old"))
        partial.rename(folder)
    finally:
        settle_folder(folder)


def settle_folder(folder: Path) -> None:
    """Undo a replacement that was cut short, and clear up after any."""
    folder = folder.resolve()
    old, unfinished = folder.with_suffix(".old"), list(folder.parent.glob(f"{folder.stem}.next-*"))
    if old.exists() and unfinished and not folder.exists():
        old.rename(folder)
    for leftover in (old, *unfinished):
        shutil.rmtree(leftover, ignore_errors=True)


def remove_partials(folder: Path, run_id: str) -> None:
    """The files that a run was writing when it was killed."""
    for path in folder.rglob(f".{run_id}.*.partial"):
        path.unlink(missing_ok=True)


def make_durable(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def publish_folder(finished: Path, target: Path, essentials: Iterable[Path]) -> None:
    """Rename a folder into place once its essential files exist and would survive a power cut."""
    for path in essentials:
        make_durable(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    finished.rename(target)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise SiipipeError(f"{path} is damaged ({error}). Restore it from a backup.") from error


def read_disposable(path: Path, kind: type[T]) -> T | None:
    """A file that siipipe can do without. A power cut may have left it empty."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def read_text(path: Path) -> str:
    """A file that a person edits."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SiipipeError(f"{path}, line {line}: the text is not UTF-8. Save it so.") from error


def parse_toml(text: str, shape: type[T], name: object, advice: str = "Correct that entry.") -> T:
    """`name` is that of the text's file."""
    try:
        return msgspec.convert(tomllib.loads(text), shape)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise SiipipeError(f"{name}: {error}. {advice}") from error


def read_toml(path: Path, shape: type[T]) -> T:
    return parse_toml(read_text(path), shape, path)


def write_text(path: Path, text: str) -> None:
    """A file that a person edits, and that may hold a secret. Only its text changes: it keeps
    its permissions, its line endings and any byte-order mark, and a link to it still leads there.
    """
    path = path.resolve()
    old = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    with replacing(path) as partial:
        partial.touch()
        if path.exists():
            shutil.copymode(path, partial)
        end = "\r\n" if b"\r\n" in old else "\n"
        partial.write_text(text.replace("\r\n", "\n"), encoding, newline=end)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


def change_times(folder: Path) -> dict[str, int]:
    """When each entry of a folder last changed."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.stat().st_mtime_ns for entry in entries}
    except FileNotFoundError:
        return {}
