"""Read a street register, or addresses to match to one, in any format that siipipe reads."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from siipipe.errors import SiipipeError
from siipipe.sources.contract import SOURCE_TABLE, ReadOptions
from siipipe.sql import aside, connect
from siipipe.streets.register import RegisterRow, register_rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger(__name__)

# Any coordinates in metres fit this system, which lets the rest of the file be read.
_ANY_METRES = "EPSG:3857"


def read_register(
    path: Path, crs: str | None = None, beside: DuckDBPyConnection | None = None
) -> list[RegisterRow]:
    """Give `beside`, an open connection, to spare the start of a second engine."""
    try:
        with aside(beside) if beside else connect() as con:
            labels = read_street_file(con, path, crs, "set `streets_crs` (or give --crs)")
            fields = "".join(f"f{number}, " for number in range(len(labels)))
            rows = con.execute(f"SELECT {fields}lon, lat FROM {SOURCE_TABLE}").fetchall()
        return register_rows(labels, rows)
    except SiipipeError as error:
        raise SiipipeError(f"the street register {path}: {error}") from error


def read_street_file(
    con: DuckDBPyConnection, path: Path, crs: str | None, crs_remedy: str
) -> list[str]:
    """Make the source table and give its labels. Names can be matched without positions."""
    from siipipe.sources.reading import read_source

    try:
        return read_source(con, str(path), Path.cwd(), ReadOptions(crs=crs))[1].labels
    except SiipipeError as error:
        if crs is not None:
            raise
        try:
            _, reading = read_source(con, str(path), Path.cwd(), ReadOptions(crs=_ANY_METRES))
        except SiipipeError:
            raise error from None
    con.execute(f"UPDATE {SOURCE_TABLE} SET lon = NULL, lat = NULL")
    log.warning(
        "%s is used without its positions, whose coordinate system is not known. To use them, %s,"
        " such as EPSG:3003.",
        path.name,
        crs_remedy,
    )
    return reading.labels
