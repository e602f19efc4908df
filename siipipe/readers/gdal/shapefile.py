"""Checks that a Shapefile is whole and settles its encoding, before GDAL reads it."""

import codecs
import re
import shutil
import struct
from pathlib import Path

from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.gdal.geodata import Dataset, read_layer
from siipipe.readers.layers import Layer
from siipipe.readers.raw import RawReading, cut_short
from siipipe.readers.text import has_utf8_accents, is_mostly_utf8, text_encoding
from siipipe.sql import Connection

_CODE_PAGES = rb"8859\D?\d+|125\d|8[5-7]\d|437|9[345]\d|GBK|GB\d+|Big5|S(hift_)?JIS|EUC-\w\w|KOI8-."
_LANGUAGE_BYTE = 29  # of a .dbf
_DEFAULT_LANGUAGES = (0, 3, 0x57)  # what programs write whatever the text


def shapefile_layer(path: Path, members: list[Path], folder: Path, options: ReadOptions) -> Layer:
    parts = {
        member.suffix.lower(): member
        for member in members
        if member.parent == path.parent and member.stem.casefold() == path.stem.casefold()
    } | {".shp": path}

    def read(con: Connection) -> RawReading:
        text, count = _checked_records(parts)
        # GDAL does not find parts with names such as `.Shp`.
        for suffix in parts.keys() & {".shp", ".shx", ".dbf", ".prj"}:
            shutil.copyfile(parts[suffix], folder / f"data{suffix}")
        if page := _code_page(text, parts, options.encoding):
            (folder / "data.cpg").write_text(page)
        raw = read_layer(con, Dataset("Shapefile", folder / "data.shp"), "data", count, options)
        return replace(raw, title=path.stem)

    size = sum(part.stat().st_size for part in parts.values())
    return Layer(path.name, read, size, has_positions=True)


def _checked_records(parts: dict[str, Path]) -> tuple[bytes, int]:
    """The text of the records, and how many of them are not marked as deleted."""
    name = parts[".shp"].name
    if missing := [suffix for suffix in (".dbf", ".shx") if suffix not in parts]:
        raise SiipipeError(
            f"{name} comes without its {' and '.join(missing)}."
            " Use a zip that holds all the parts of the Shapefile."
        )
    table = parts[".dbf"].read_bytes()
    count, start, record_size = struct.unpack("<4xIHH", table[:12].ljust(12, b"\xff"))
    if not record_size or len(table) < start + count * record_size:
        raise cut_short(f"{parts['.dbf'].name} does not hold its {count} records")
    if parts[".shx"].stat().st_size != 100 + 8 * count:
        raise cut_short(f"{name} does not have a shape for each of its {count} records")
    with parts[".shp"].open("rb") as file:
        if parts[".shp"].stat().st_size < 2 * int.from_bytes(file.read(28)[24:]):
            raise cut_short(f"{name} is shorter than its header says")
    text = table[start : start + count * record_size].replace(b"\0", b" ")
    return text, count - text[::record_size].count(b"*")


def _code_page(text: bytes, parts: dict[str, Path], stated: str | None) -> str | None:
    """A .cpg often says `System`, or UTF-8 wrongly. None leaves it to the .dbf's own mark."""
    if not stated and not text.isascii():
        said = parts[".cpg"].read_bytes() if ".cpg" in parts else b""
        # A .dbf cuts long text even inside a letter.
        if is_mostly_utf8(text) or (b"UTF" in said.upper() and has_utf8_accents(text)):
            return "UTF-8"
        if page := re.search(_CODE_PAGES, said, re.IGNORECASE):
            return page[0].decode()
        with parts[".dbf"].open("rb") as file:
            if file.read(_LANGUAGE_BYTE + 1)[-1] not in _DEFAULT_LANGUAGES:
                return None
    name = codecs.lookup(text_encoding(text, stated).removesuffix("-sig")).name
    return name.upper().replace("ISO8859", "ISO-8859").replace("EUC_", "EUC-")
