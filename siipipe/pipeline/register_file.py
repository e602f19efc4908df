"""Read a street register from a file in any format that siipipe reads."""

from pathlib import Path

from siipipe.sources.contract import SOURCE_TABLE, ReadOptions
from siipipe.sql import connect
from siipipe.streets.register import RegisterRow, register_rows


def read_register(path: Path, crs: str | None = None) -> list[RegisterRow]:
    from siipipe.sources.reading import read_source

    with connect() as con:
        _, reading = read_source(con, str(path), Path.cwd(), ReadOptions(crs=crs))
        fields = ", ".join(f"f{number}" for number in range(len(reading.labels)))
        rows = con.execute(f"SELECT {fields}, lon, lat FROM {SOURCE_TABLE}").fetchall()
    return register_rows(reading.labels, rows)
