"""Reads every format but KML, judging each file by its content."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.fetch.http.error_replies import head_of
from siipipe.formats import format_starting
from siipipe.readers.archive import head
from siipipe.readers.contract import Reading, ReadOptions, numbered_fields
from siipipe.readers.declared import canonical_sql, settled_types
from siipipe.readers.html.embedded_fields import (
    is_empty,
    with_description_fields,
    without_kml_leftovers,
)
from siipipe.readers.layers import Layer, choose_layer, data_layers
from siipipe.readers.positions.locate import locate
from siipipe.readers.raw import RawReading
from siipipe.readers.tables.delimited import read_delimited
from siipipe.sql import Connection
from siipipe.table import new_table_in_slices

_JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*([{\["]|\]\s*$|$)')
_BINARY = re.compile(r"^%PDF|^.?\0.\0|[\x01-\x08\x0e-\x19]")
# Files that travel in a zip beside the data.
_SIDE_FILE = re.compile(
    r"\.(shx|dbf|prj|cpg|cst|qpj|qmd|qml|sld|sbn|sbx|qix|lyr|xsd|gfs|csvt|html?|md|rtf|docx?|odt)$"
    r"|^\.|^wfsrequest\.txt$",
    re.IGNORECASE,
)


def read_tabular(con: Connection, members: list[Path], options: ReadOptions) -> Reading:
    """`members` is the download, or the files that it unzipped to."""
    scratch = sql.scratch_folder(con)
    with TemporaryDirectory(dir=scratch) as folder:
        layer, warnings = choose_layer(_all_layers(members, Path(folder), options), options.layer)
        raw = layer.read(con)
    return _finish(replace(raw, warnings=warnings + raw.warnings), options)


def layer_names(con: Connection, members: list[Path], options: ReadOptions) -> list[str]:
    """The tables that hold data."""
    with TemporaryDirectory(dir=sql.scratch_folder(con)) as folder:
        layers = _all_layers(members, Path(folder), options)
    return [layer.name for layer in data_layers([layer for layer in layers if layer.size])]


def _all_layers(members: list[Path], folder: Path, options: ReadOptions) -> list[Layer]:
    found = [
        (path, layer)
        for path in members
        if len(members) == 1 or not _SIDE_FILE.search(path.name)
        for layer in _layers(path, members, Path(mkdtemp(dir=folder)), options)
    ]
    if not found:
        names = ", ".join(path.name for path in members[:10]) or "the download"
        raise SiipipeError(
            f"there is no table or map layer in {names}. Use a source in KML, CSV, XLSX, GeoJSON,"
            " JSON, GML, GeoPackage or a zipped Shapefile. Text in a rare encoding needs the"
            " `encoding` setting."
        )
    uses = Counter(layer.name for _, layer in found)
    return [_qualified(layer, path) if uses[layer.name] > 1 else layer for path, layer in found]


def _qualified(layer: Layer, path: Path) -> Layer:
    """Where two have one name, sheets are told apart by their file, and files by folder."""
    holder = path.parent if layer.name == path.name else path
    return replace(layer, name=f"{holder.name}/{layer.name}")


def _layers(path: Path, members: list[Path], folder: Path, options: ReadOptions) -> list[Layer]:
    """Each format's libraries are imported only for a file that needs them."""
    match _format(path, options.encoding):
        case "csv":
            read = partial(read_delimited, path=path, options=options)
            return [Layer(path.name, read, path.stat().st_size)]
        case "json":
            from siipipe.readers.tables.json_records import json_layers

            return json_layers(path, options)
        case "zip" | "xls":
            from siipipe.readers.tables.spreadsheet import workbook_layers

            return workbook_layers(path, options)
        case "shp":
            from siipipe.readers.gdal.shapefile import shapefile_layer

            return [shapefile_layer(path, members, folder, options)]
        case "gpkg":
            from siipipe.readers.gdal.geodata import geopackage_layers

            return geopackage_layers(path, folder, options)
        case "gml":
            from siipipe.readers.gdal.gml import gml_layers

            return gml_layers(path, folder, options)
    return []


def _format(path: Path, encoding: str | None) -> str | None:
    """Text is decoded first, and judged more strictly than a download's name needs."""
    if (extension := format_starting(head_of(path))) in ("zip", "xls", "shp", "gpkg"):
        return extension
    text = head(path)
    if re.match(r"<[?!]|<\w[^>]*>\s*(<|$)", text):
        return "gml" if "opengis.net/gml" in text or "opengis.net/wfs" in text else None
    if _JSON_START.match(text):
        return "json"
    return None if _BINARY.search(text[:200]) and not encoding else "csv"


def _finish(raw: RawReading, options: ReadOptions) -> Reading:
    table = raw.table
    empty = [column for column in raw.unlabelled if is_empty(table, column)]
    table = table.with_fields(
        {k: column for k, column in table.fields.items() if column not in empty}
    )
    if not options.as_published:
        table = with_description_fields(without_kml_leftovers(table), options.limits)
    positions = locate(replace(raw, table=table), options)
    fields = numbered_fields(table.fields)
    types = settled_types(table, raw.declared_types)
    values = "".join(
        f", nullif({canonical_sql(column, types.get(label))}, '') AS {fields[label]}"
        for label, column in table.fields.items()
    )
    queries = (
        f"""SELECT ordinal, '{raw.place} ' || ordinal AS place, lon, lat, wkt,
            coalesce(problem, position_problem) AS problem{values}
        FROM (FROM {table} WHERE {part})
        POSITIONAL JOIN (SELECT * EXCLUDE (ordinal) FROM ({positions.query}) WHERE {part})"""
        for part in positions.slices
    )
    records = new_table_in_slices(table.con, queries)
    for used in {each.name: each for each in (raw.table, table, *positions.tables)}.values():
        used.drop()
    return Reading(
        records.with_fields(fields),
        raw.format,
        generated=raw.generated,
        positional=positions.labels,
        title=raw.title,
        warnings=raw.warnings + positions.warnings,
        declared_types=types,
    )
