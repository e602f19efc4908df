"""Reads a street register, or addresses to match to one, in any format that siipipe reads."""

import logging
from pathlib import Path

from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.languages.language import Language
from siipipe.readers.contract import ReadOptions
from siipipe.readers.text import UnsureEncodingError
from siipipe.sql import Connection
from siipipe.streets.register import RegisterRow, register_rows
from siipipe.table import Table

log = logging.getLogger(__name__)


def read_register(
    con: Connection, path: Path, crs: str | None = None, languages: tuple[Language, ...] = ()
) -> list[RegisterRow]:
    try:
        table = read_street_file(con, path, crs, "set `streets_crs` (or give --crs)")
        columns = ", ".join([*table.fields.values(), "lon", "lat"])
        rows = con.execute(f"SELECT {columns} FROM {table}").fetchall()
        return register_rows(list(table.fields), rows, languages)
    except SiipipeError as error:
        raise SiipipeError(f"the street register {path}: {error}") from error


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
