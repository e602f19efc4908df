"""A process's data as it was at any time."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from siipipe import sql
from siipipe.build.triples import map_version
from siipipe.graphs.files import has_stamp, patches_up_to
from siipipe.graphs.patch import net_change
from siipipe.operations.reading import geo_formats
from siipipe.records.flat import published_sql, write_csv
from siipipe.records.stored import latest_sql
from siipipe.sql import Connection
from siipipe.workspace.history import Row, history_until, public_record, records_sql
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, GraphFolder

MEDIA_TYPES = {
    "turtle": "text/turtle",
    "csv": "text/csv",
    "geojson": "application/geo+json",
    "kml": "application/vnd.google-earth.kml+xml",
}


def export(process: Process, moment: str | None, file_format: str, out: IO[bytes]) -> None:
    history = history_until(process, moment)
    with sql.connect() as con:
        if file_format == "geojson":
            geo_formats.write_geojson(_records(con, history), out)
        elif file_format == "kml":
            geo_formats.write_kml(_records(con, history), process.name, out)
        else:
            path = _csv(con, history) if file_format == "csv" else _turtle(con, process, history)
            with path.open("rb") as file:
                shutil.copyfileobj(file, out)


def _records(con: Connection, history: list[Edition]) -> Iterator[Row]:
    names = ("key", "name", "fields", "lon", "lat", "wkt")
    con.execute(f"SELECT {', '.join(names)} FROM ({records_sql(history)}) ORDER BY key")
    while rows := con.fetchmany(2048):
        yield from (public_record(dict(zip(names, row, strict=True))) for row in rows)


def _csv(con: Connection, history: list[Edition]) -> Path:
    path = sql.scratch_folder(con) / "export.csv"
    records = f"({records_sql(history)} ORDER BY key)"
    write_csv(con, published_sql(records, history[-1].manifest.labels), path)
    return path


def _turtle(con: Connection, process: Process, history: list[Edition]) -> Path:
    edition = history[-1]
    graph = GraphFolder(process.name, process.triples / edition.name)
    if graph.folder.exists():
        is_whole = has_stamp(graph.turtle, graph)
        return graph.turtle if is_whole else net_change(con, patches_up_to(process, graph)).added
    # It was overtaken before it was mapped, so there is no patch to rebuild it from.
    path = sql.scratch_folder(con) / "export.ttl"
    con.execute(f"CREATE VIEW stored AS {latest_sql([version.changes for version in history])}")
    map_version(con, process, history, path)
    return path
