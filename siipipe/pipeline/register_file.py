"""Read a street register from a file in any format that siipipe reads."""

import logging
from pathlib import Path

from siipipe.errors import SiipipeError
from siipipe.sources.contract import SOURCE_TABLE, ReadOptions
from siipipe.sql import connect
from siipipe.streets.register import RegisterRow, Row, register_rows

log = logging.getLogger(__name__)

# Any coordinates in metres fit this system, which lets the rest of the file be read.
_ANY_METRES = "EPSG:3857"


def read_register(path: Path, crs: str | None = None) -> list[RegisterRow]:
    try:
        return register_rows(*_read_with_positions_if_possible(path, crs))
    except SiipipeError as error:
        raise SiipipeError(f"the street register {path}: {error}") from error


def _read_with_positions_if_possible(path: Path, crs: str | None) -> tuple[list[str], list[Row]]:
    try:
        return _read(path, crs, "lon, lat")
    except SiipipeError as error:
        if crs is not None:
            raise
        try:
            table = _read(path, _ANY_METRES, "NULL, NULL")
        except SiipipeError:
            raise error from None
    log.warning(
        "The street register %s is used without its positions, whose coordinate system is not"
        " known. To use them, set `streets_crs` (or give --crs), such as EPSG:3003.",
        path.name,
    )
    return table


def _read(path: Path, crs: str | None, position: str) -> tuple[list[str], list[Row]]:
    from siipipe.sources.reading import read_source

    with connect() as con:
        _, reading = read_source(con, str(path), Path.cwd(), ReadOptions(crs=crs))
        fields = "".join(f"f{number}, " for number in range(len(reading.labels)))
        rows = con.execute(f"SELECT {fields}{position} FROM {SOURCE_TABLE}").fetchall()
    return reading.labels, list(rows)
