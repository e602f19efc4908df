"""The live records of every process near a spot."""

import math
import shutil

import msgspec

from siipipe import files, sql
from siipipe.build.live import Live
from siipipe.errors import SiipipeError
from siipipe.links.near import search, write_index
from siipipe.sql import Connection
from siipipe.table import Row, new_view
from siipipe.workspace.layout import WorkspaceFolder


class Nearby(msgspec.Struct, frozen=True):
    iri: str
    process: str
    name: str | None
    metres: float


def near(workspace: WorkspaceFolder, lon: float, lat: float, metres: float) -> list[Nearby]:
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise SiipipeError(
            f"{lon} {lat} is not on the Earth. Give the longitude, then the latitude, in degrees."
        )
    if not 0 <= metres < math.inf:
        raise SiipipeError(f"{metres} is not a distance. Give one in metres, such as 500.")
    with sql.connect() as con:
        found = [
            Nearby(row["iri"], live.process.name, row["name"], round(row["metres"], 1))
            for live in Live.all_in(workspace)
            for row in _search(con, live, lon, lat, metres)
        ]
    return sorted(found, key=lambda one: (one.metres, one.iri))


def _search(con: Connection, live: Live, lon: float, lat: float, metres: float) -> list[Row]:
    """A version's index is made when it is first asked for, so that runs do not pay for it."""
    folder = live.process.workspace.stores / "near-1" / live.process.name
    index = folder / f"{live.graph.manifest.digest}.parquet"
    with files.lock(folder.with_suffix(".lock")):
        if not index.exists():
            shutil.rmtree(folder, ignore_errors=True)
            records = f"SELECT * REPLACE (iri[2:-2] AS iri) FROM {live.records(con)}"
            with files.replacing(index) as partial:
                write_index(new_view(con, records), partial)
                files.make_durable(partial)
        return search(con, index, lon, lat, metres)
