"""Reads a street register, or addresses to match to one, in any format that siipipe reads."""

import logging
from pathlib import Path

from siipipe.errors import SiipipeError
from siipipe.languages.language import Language
from siipipe.readers.contract import ReadOptions
from siipipe.sql import Connection
from siipipe.streets.register import RegisterRow, register_rows
from siipipe.table import Table

log = logging.getLogger(__name__)

# Any coordinates in metres fit this system, which lets the rest of the file be read.
_ANY_METRES = "EPSG:3857"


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
    from siipipe.readers.reading import read_source

    try:
        return read_source(con, str(path), Path.cwd(), ReadOptions(crs=crs))[1].table
    except SiipipeError as error:
        if crs is not None:
            raise
        try:
            table = read_source(con, str(path), Path.cwd(), ReadOptions(crs=_ANY_METRES))[1].table
        except SiipipeError:
            raise error from None
    con.execute(f"UPDATE {table} SET lon = NULL, lat = NULL")
    log.warning(
        "%s is used without its positions, whose coordinate system is not known. To use them, %s,"
        " such as EPSG:3003.",
        path.name,
        crs_remedy,
    )
    return table
