"""Reads a street register, a boundary or addresses to match, in any format that siipipe reads."""

import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from siipipe.build.streets.sources import RECORDS_MARK
from siipipe.errors import SiipipeError
from siipipe.languages.language import Language
from siipipe.readers.contract import ReadOptions
from siipipe.readers.text import UnsureEncodingError
from siipipe.sql import Connection
from siipipe.streets.register import Row, Streets, register_streets
from siipipe.table import Table

log = logging.getLogger(__name__)


def read_streets(
    con: Connection, path: Path, crs: str | None, languages: tuple[Language, ...]
) -> Streets:
    try:
        rows = _records_of_process(path) or _rows(
            read_street_file(con, path, crs, "set `streets_crs` (or give --crs)")
        )
        return register_streets(*rows, languages)
    except SiipipeError as error:
        raise SiipipeError(f"the street register {path}: {error}") from error


def read_boundary(con: Connection, path: Path) -> list[str]:
    """The WKT of each area."""
    try:
        _, rows = _records_of_process(path) or _rows(_read(con, path, ReadOptions()))
    except SiipipeError as error:
        raise SiipipeError(f"the boundary {path}: {error}") from error
    if areas := [wkt for *_, wkt in rows if wkt and "POLYGON" in wkt]:
        return areas
    raise SiipipeError(
        f"the boundary {path} has no areas. Name the town's or its districts' polygons."
    )


def _rows(table: Table) -> tuple[list[str], list[Row]]:
    columns = ", ".join([*table.fields.values(), "lon", "lat", "wkt"])
    return list(table.fields), list(table.con.execute(f"SELECT {columns} FROM {table}").fetchall())


def _records_of_process(path: Path) -> tuple[list[str], list[Row]] | None:
    """None for any other file."""
    mark = f'["{RECORDS_MARK}"'.encode()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if file.read(len(mark)) != mark:
            return None
    heading, *rows = msgspec.json.Decoder().decode_lines(path.read_bytes())
    return heading[1:], rows


def read_street_file(con: Connection, path: Path, crs: str | None, crs_remedy: str) -> Table:
    """Names can be matched without positions, so an unknown coordinate system is only a warning."""
    try:
        return _read(con, path, ReadOptions(crs=crs))
    except SiipipeError:
        if crs is not None:
            raise
    table = _read(con, path, ReadOptions(lon=""))
    log.warning(
        "%s is used without its positions, whose coordinate system is not known. To use them, %s,"
        " such as EPSG:3003.",
        path.name,
        crs_remedy,
    )
    return table


def _read(con: Connection, path: Path, options: ReadOptions) -> Table:
    from siipipe.readers.reading import read_source

    try:
        return read_source(con, str(path), Path.cwd(), options)[1].table
    except UnsureEncodingError:
        log.warning("%s is read as Windows-1252. If that is wrong, save it as UTF-8.", path.name)
        return _read(con, path, replace(options, encoding="cp1252"))
