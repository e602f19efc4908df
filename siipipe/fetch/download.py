"""Saves a source, on the web or on disk, as one file."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.contract import Fetched, Limits
from siipipe.fetch.http.addresses import Secrets, is_web_address, redacted
from siipipe.fetch.http.file_names import extension_of_bytes
from siipipe.fetch.portals.bundle import SHAPEFILE_PARTS, write_zip

__all__ = ["failures_without_secrets", "fetch", "local_path", "redacted"]


def fetch(
    source: str,
    folder: Path,
    stem: str,
    *,
    base: Path,
    limits: Limits,
    headers: Mapping[str, str] | None = None,
    validators: Mapping[str, str] | None = None,
) -> Fetched | None:
    """Saves `source` as `folder/<stem>.<ext>`, whole or not at all.

    None means that the server confirmed `validators`, which an earlier `Fetched` gave.
    """
    secrets = Secrets()
    with (
        failures_without_secrets(source, secrets),
        TemporaryDirectory(dir=folder, prefix=".download-") as scratch,
    ):
        address = secrets.expand_source(source.strip())
        if not is_web_address(address):
            path, name = _copy(local_path(address, base), Path(scratch), limits)
            return _keep(path, folder, stem, secrets.hide(name), {}, {})

        from siipipe.fetch.http import client as http_client
        from siipipe.fetch.portals import resolve

        sent = secrets.expand_headers(headers or {})
        client = http_client.Client(address, sent, limits, Path(scratch), secrets)
        if (found := resolve.download(client, validators or {})) is None:
            return None
        name, about = secrets.hide(found.name), secrets.hide_in_facts(found.about)
        return _keep(found.path, folder, stem, name, found.validators, about)


@contextmanager
def failures_without_secrets(source: str, secrets: Secrets) -> Iterator[None]:
    try:
        yield
    except (SiipipeError, OSError) as error:
        kind = TemporaryError if isinstance(error, TemporaryError) else SiipipeError
        raise kind(f"{redacted(source)}: {secrets.hide_in_message(str(error))}") from None


def _keep(
    path: Path,
    folder: Path,
    stem: str,
    name: str,
    validators: dict[str, str],
    about: dict[str, str],
) -> Fetched:
    suffix = Path(name).suffix.lower()
    if not re.fullmatch(r"\.[a-z][a-z0-9]{1,7}", suffix):
        suffix = f".{extension_of_bytes(path)}"
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Fetched(path.replace(folder / f"{stem}{suffix}"), digest, name, validators, about)


def local_path(source: str, base: Path) -> Path:
    if source.lower().startswith("file:"):
        address = urlsplit(source)
        source = unquote(("" if address.netloc == "localhost" else address.netloc) + address.path)
    elif scheme := re.match(r"(\w+)://", source):
        raise SiipipeError(f"{scheme[1]} is not supported. Use http, https or a file's path.")
    path = base / (Path.home() / source[2:] if source.startswith("~/") else source)
    if path.is_dir():
        raise SiipipeError("this is a folder. Set `source` to one file, or to a zip of the folder.")
    if not path.is_file():
        raise SiipipeError(f"there is no file at {path}. Check `source`.")
    return path


def _copy(path: Path, scratch: Path, limits: Limits) -> tuple[Path, str]:
    """The copy and its name. A Shapefile is several files, which become one zip."""
    is_shapefile = path.suffix.lower() == ".shp"
    parts = _shapefile_parts(path) if is_shapefile else [path]
    if sum(part.stat().st_size for part in parts) > limits.max_download_mb << 20:
        raise SiipipeError(
            f"the file is larger than {limits.max_download_mb} MB. "
            "If that is right, raise `max_download_mb` in luigi.cfg."
        )
    copy = scratch / "copy"
    if not is_shapefile:
        return shutil.copyfile(path, copy), path.name
    write_zip(copy, {path.stem + part.suffix.lower(): part for part in parts})
    return copy, f"{path.stem}.zip"


def _shapefile_parts(path: Path) -> list[Path]:
    return sorted(
        part
        for part in path.parent.iterdir()
        if part.stem == path.stem and part.suffix.lower() in SHAPEFILE_PARTS
    )
