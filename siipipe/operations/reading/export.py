"""A process's data as it was at any time."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING

from siipipe import files, sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.graphs.patch import net_change
from siipipe.graphs.whole import has_stamp, patches_up_to
from siipipe.operations.reading import geo_formats, typed_tables
from siipipe.operations.reading.history import public_record
from siipipe.operations.reading.json_ld import write_json_ld
from siipipe.records.flat import published_sql, write_csv
from siipipe.records.stored import latest_sql
from siipipe.sql import Connection
from siipipe.table import Row, new_view
from siipipe.workspace.history import History
from siipipe.workspace.versions import GraphFolder

if TYPE_CHECKING:
    import duckdb

MEDIA_TYPES = {
    "turtle": "text/turtle",
    "csv": "text/csv",
    "geojson": "application/geo+json",
    "kml": "application/vnd.google-earth.kml+xml",
    "gpkg": "application/geopackage+sqlite3",
    "parquet": "application/vnd.apache.parquet",
    "jsonld": "application/ld+json",
}
_OTHER_NAMES = {
    "": "turtle",
    "ttl": "turtle",
    "nt": "turtle",
    "json": "geojson",
    "geopackage": "gpkg",
    "json-ld": "jsonld",
}


def export(history: History, file_format: str, out: str | Path | IO[bytes]) -> None:
    """With no format, a file's name tells it."""
    if not isinstance(out, str | Path):
        return _write(history, _format_named(file_format), out)
    chosen = _format_named(file_format or Path(out).suffix[1:])
    with files.replacing(Path(out).absolute()) as partial, partial.open("wb") as file:
        return _write(history, chosen, file)


def relation(history: History) -> "duckdb.DuckDBPyRelation":
    """On a connection of its own, which lasts as long as the relation does."""
    import duckdb

    return duckdb.connect().sql(typed_tables.typed_sql(history))


def _format_named(name: str) -> str:
    chosen = _OTHER_NAMES.get(name.lower(), name.lower())
    if chosen not in MEDIA_TYPES:
        raise SiipipeError(f"There is no format `{chosen}`. {did_you_mean(chosen, MEDIA_TYPES)}")
    return chosen


def _write(history: History, file_format: str, out: IO[bytes]) -> None:
    with sql.connect() as con:
        if file_format == "geojson":
            geo_formats.write_geojson(_records(con, history), out)
        elif file_format == "kml":
            geo_formats.write_kml(_records(con, history), history.process.name, out)
        elif file_format == "jsonld":
            write_json_ld(con, _turtle(con, history), out)
        else:
            with _file(con, history, file_format).open("rb") as file:
                shutil.copyfileobj(file, out)


def _file(con: Connection, history: History, file_format: str) -> Path:
    if file_format == "turtle":
        return _turtle(con, history)
    path = sql.scratch_folder(con) / f"export.{file_format}"
    writers = {
        "csv": _write_csv,
        "gpkg": typed_tables.write_geopackage,
        "parquet": typed_tables.write_parquet,
    }
    writers[file_format](con, history, path)
    return path


def _records(con: Connection, history: History) -> Iterator[Row]:
    names = ("key", "name", "fields", "lon", "lat", "wkt")
    con.execute(f"SELECT {', '.join(names)} FROM ({history.live_sql()}) ORDER BY key")
    while rows := con.fetchmany(2048):
        yield from (public_record(dict(zip(names, row, strict=True))) for row in rows)


def _write_csv(con: Connection, history: History, out: Path) -> None:
    records = f"({history.live_sql()} ORDER BY key)"
    write_csv(con, published_sql(records, history.newest.manifest.labels), out)


def _turtle(con: Connection, history: History) -> Path:
    process = history.process
    graph = GraphFolder(process.name, process.triples / history.newest.name)
    if history.is_mapped:
        is_whole = has_stamp(graph.turtle, graph)
        return graph.turtle if is_whole else net_change(con, patches_up_to(history, graph)).added
    # The next version came before this one was mapped, so there is no patch to rebuild it from.
    from siipipe.build.triples import map_version

    path = sql.scratch_folder(con) / "export.ttl"
    map_version(new_view(con, latest_sql(history.change_files)), history, path)
    return path
