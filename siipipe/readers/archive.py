"""Unpack a download, within limits, and tell what a file is from its first bytes."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.fetch.http.error_replies import error_in, head_of

_ZIP_SUFFIXES = {".kmz", ".zip"}
_MAX_ARCHIVE_DEPTH = 3
_BLOCK_BYTES = 2**18
_BYTES_PER_ENTRY = 512  # of a zip's directory, generously
# A member that marks a zip as one document: a workbook, for instance.
_DOCUMENT_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ROOT = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]",
    re.DOTALL | re.IGNORECASE,
)
_KML_ROOTS = {"kml", "Document", "Folder", "Placemark", "NetworkLink"}


def unpack(download: Path, folder: Path, limits: Limits) -> list[Path]:
    """The members of an archive, written under `folder`; or the download, if it is no archive."""
    try:
        return _Unpacker(limits).unpack(download, folder, depth=1)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise SiipipeError(
            f"{download.name} is an archive that is cut short or damaged ({error}). "
            "Download it again; if that does not help, tell its publisher."
        ) from error
    except (NotImplementedError, OSError, UnicodeError) as error:
        raise SiipipeError(f"{download.name} cannot be unpacked: {error}.") from error


class _ZipReader(io.BufferedReader):
    """Refuses a huge directory, which zipfile reads at once, whatever count the zip states."""

    def __init__(self, path: Path, limits: Limits) -> None:
        super().__init__(io.FileIO(path))
        self._limits = limits

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > 2 * _BLOCK_BYTES + self._limits.max_members * _BYTES_PER_ENTRY:
            raise _too_many_members(self._limits)
        return super().read(size)


def _too_many_members(limits: Limits) -> SiipipeError:
    return SiipipeError(
        f"the archive has more than {limits.max_members} members. "
        "If that is right, raise `max_members` in luigi.cfg."
    )


class _Unpacker:
    """Counts members and bytes over an archive and the archives in it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.members = 0
        self.size = 0

    def unpack(self, path: Path, folder: Path, depth: int) -> list[Path]:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic.startswith(b"\x1f\x8b"):
            with gzip.open(path) as stream:
                members = [self._write(stream, folder / re.sub(r"\.gz$", "", path.name))]
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            members = self._unzip(path, folder)
        else:
            if depth == 1 and path.suffix.lower() in _ZIP_SUFFIXES and not is_kml(path):
                refuse_non_data(path)
                raise SiipipeError(
                    f"{path.name} is not a zip archive: it begins with {head(path)[:40]!r}. "
                    "Check that the source is the address of the file itself."
                )
            return [path]
        if members == [path]:
            return members
        if path.suffix.lower() == ".kmz" and not any(map(_may_hold_kml, members)):
            for member in members:
                if member.suffix.lower() == ".kml":
                    refuse_non_data(member)
            raise SiipipeError(f"{path.name} is a zip with no KML in it. Tell its publisher.")
        return [inner for member in members for inner in self._unpack_member(member, depth)]

    def _unpack_member(self, member: Path, depth: int) -> list[Path]:
        if member.suffix.lower() not in _ZIP_SUFFIXES:
            return [member]
        if depth == _MAX_ARCHIVE_DEPTH:
            raise SiipipeError(
                f"{member.name} lies {depth} archives deep. Unpack it, and make it the source."
            )
        return self.unpack(member, member.with_name(f"{member.name}.d"), depth + 1)

    def _unzip(self, path: Path, folder: Path) -> list[Path]:
        with _ZipReader(path, self.limits) as file, zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            self.members += len(entries)
            if self.members > self.limits.max_members:
                raise _too_many_members(self.limits)
            # zipfile stops at each member's stated size, so a directory that lies fails its CRC.
            self._check_size(self.size + sum(entry.file_size for entry in entries))
            if _DOCUMENT_MEMBERS.intersection(archive.namelist()):
                return [path]
            members: dict[Path, None] = {}
            for entry in filter(_is_content, entries):
                target = _target(entry, folder, path.name)
                if target in members or target == path:
                    target = target.with_stem(f"{target.stem}-{len(members)}")
                with archive.open(entry) as stream:
                    members[self._write(stream, target)] = None
            return list(members)

    def _write(self, stream: IO[bytes] | gzip.GzipFile, target: Path) -> Path:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # never write through to the file being read
        with target.open("wb") as file:
            while block := stream.read(_BLOCK_BYTES):
                self.size += file.write(block)
                self._check_size(self.size)
        return target

    def _check_size(self, size: int) -> None:
        if size > self.limits.max_unzipped_mb * 2**20:
            raise SiipipeError(
                f"the archive unzips to more than {self.limits.max_unzipped_mb} MB. "
                "If that is right, raise `max_unzipped_mb` in luigi.cfg."
            )


def _may_hold_kml(member: Path) -> bool:
    return member.suffix.lower() in _ZIP_SUFFIXES or is_kml(member)


def _parts(entry: zipfile.ZipInfo) -> list[str]:
    return re.split(r"[/\\]", entry.filename)


def _is_content(entry: zipfile.ZipInfo) -> bool:
    *folders, name = _parts(entry)
    is_macos_clutter = "__MACOSX" in folders or name.startswith("._") or name == ".DS_Store"
    return bool(name) and not is_macos_clutter


def _target(entry: zipfile.ZipInfo, folder: Path, archive_name: str) -> Path:
    if entry.flag_bits & 1:
        raise SiipipeError(f"{archive_name} needs a password. Unpack it, and make that the source.")
    # zipfile expands the other methods with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SiipipeError(
            f"{archive_name} uses an unusual compression. Unpack it, and make that the source."
        )
    if ".." in _parts(entry):
        raise SiipipeError(
            f"{archive_name} has a member that would leave its folder: {entry.filename!r}. "
            "Tell its publisher."
        )
    return folder.joinpath(*(part.replace(":", "_") for part in _parts(entry)))


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark stands for."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def head(path: Path) -> str:
    """A file's first characters: good for its markup, whatever the encoding of its text."""
    start = head_of(path)
    return start.decode(marked_encoding(start) or "utf-8", "replace").lstrip()


def is_kml(path: Path) -> bool:
    root = _ROOT.match(head(path))
    return root is not None and root[1] in _KML_ROOTS


def refuse_non_data(path: Path) -> None:
    """Name the things that a portal sends in place of a file."""
    start = head(path)
    if not start:
        raise SiipipeError(f"{path.name} is empty. Try again later, or tell its publisher.")
    if what := error_in(start.encode()):
        raise SiipipeError(
            f"{path.name} is {what}, not data. Check that the source is the file itself."
        )
