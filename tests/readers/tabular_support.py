"""Reads files with `read_tabular`, and gives back plain Python to compare."""

from dataclasses import dataclass
from pathlib import Path

from siipipe import sql
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.readers.tabular import read_tabular


@dataclass
class Result:
    reading: Reading
    fields: list[dict[str, str]]
    places: list[str]
    points: list[tuple[str | None, str | None]]
    shapes: list[str | None]
    problems: list[str | None]

    def degrees(self, index: int = 0) -> tuple[float, float]:
        lon, lat = self.points[index]
        return float(lon), float(lat)


def read(*members: Path, **options) -> Result:
    with sql.connect() as con:
        reading = read_tabular(con, list(members), ReadOptions(**options))
        rows = con.execute(f"FROM {reading.table} ORDER BY ordinal").fetchall()
    labelled = (zip(reading.labels, row[6:], strict=True) for row in rows)
    return Result(
        reading,
        fields=[{label: text for label, text in pairs if text is not None} for pairs in labelled],
        places=[row[1] for row in rows],
        points=[row[2:4] for row in rows],
        shapes=[row[4] for row in rows],
        problems=[row[5] for row in rows],
    )


def read_content(folder: Path, content: str | bytes, **options) -> Result:
    """The file has no extension, as many downloads have none."""
    path = folder / "download"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read(path, **options)
