"""Reads Shapefiles, GeoPackages and GML through GDAL, which sees only copies of them."""

import shutil
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import msgspec
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from siipipe import sql
from siipipe.readers.contract import ReadOptions
from siipipe.readers.layers import BYTES_PER_VALUE, Layer
from siipipe.readers.raw import RawReading, cut_short, raw_table, usable_labels
from siipipe.sql import Connection
from siipipe.table import Table, table_of_rows
from siipipe.wording import counted

_DRIVERS = {"Shapefile": "ESRI Shapefile", "GeoPackage": "GPKG", "GML": "GML"}
_SETTINGS = {"GML_FIELDTYPES": "ALWAYS_STRING", "GML_SKIP_RESOLVE_ELEMS": "ALL"}
_SETTINGS |= dict.fromkeys(["GML_DOWNLOAD_SCHEMA", "GML_DOWNLOAD_WFS_SCHEMA"], "NO")
_ROW_NUMBERS = ("", "fid", "ogc_fid", "objectid")
_TYPES = {"OFTString": "text", "OFTReal": "decimal", "OFSTBoolean": "boolean"}
_TYPES |= {"OFTInteger": "integer", "OFTInteger64": "integer"}
_TYPES |= {"OFTDate": "date", "OFTDateTime": "dateTime", "OFTTime": "time"}
_GDAL_LOCK = threading.Lock()  # its settings belong to the whole process


class Dataset(msgspec.Struct, frozen=True):
    format: str
    path: Path
    open_options: dict[str, str] = {}


def geopackage_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    return layers_of(Dataset("GeoPackage", shutil.copyfile(path, folder / "data.gpkg")), options)


def layers_of(dataset: Dataset, options: ReadOptions) -> list[Layer]:
    with _gdal(dataset):
        describe = partial(
            pyogrio.read_info, dataset.path, force_feature_count=True, **dataset.open_options
        )
        # Listing takes no options, so it comes second, and finds what this has left.
        if (driver := describe(layer=0)["driver"]) != _DRIVERS[dataset.format]:
            raise DataSourceError(f"GDAL takes it for {driver}")
        found = {name: describe(layer=name) for name, _ in pyogrio.list_layers(dataset.path)}
    return [
        Layer(
            name,
            partial(
                read_layer, dataset=dataset, layer=name, count=about["features"], options=options
            ),
            size=about["features"] * (len(about["fields"]) + 1) * BYTES_PER_VALUE,
            has_positions=about["geometry_type"] is not None,
        )
        for name, about in found.items()
    ]


@contextmanager
def _gdal(dataset: Dataset) -> Iterator[list[warnings.WarningMessage]]:
    """Gives GDAL's warnings, which are not printed."""
    with _GDAL_LOCK, warnings.catch_warnings(record=True, action="always") as caught:
        pyogrio.set_gdal_config_options(_SETTINGS)
        try:
            yield caught
        except (DataSourceError, DataLayerError, duckdb.InvalidInputException) as error:
            reason = str(error).replace(str(dataset.path), "it").split(";")[0].rstrip(".")
            raise cut_short(f"it cannot be read as {dataset.format} ({reason})") from None
        finally:
            pyogrio.set_gdal_config_options(dict.fromkeys(_SETTINGS))


def read_layer(
    con: Connection, dataset: Dataset, layer: str, count: int, options: ReadOptions
) -> RawReading:
    with _gdal(dataset) as caught:
        try:
            about, table = _load(con, dataset, layer, options)
        except duckdb.InvalidInputException as error:
            if "Unsupported geometry type" not in str(error):
                raise
            about, table = _load(con, dataset, layer, options, read_geometry=False)
            _load_curves(table, dataset, layer)
    # GDAL's stream ends without an error at a feature that it cannot read.
    if (found := table.count()) < count:
        raise cut_short(f"feature {found + 1} of {count} cannot be read")
    return RawReading(
        table,
        dataset.format,
        "feature",
        geometry="geometry" if about["geometry_type"] else None,
        crs=None if "Undefined " in (about["crs"] or "") else about["crs"],
        title=layer,
        # Without its schema, all of a GML file's fields are read as text.
        declared_types={} if dataset.format == "GML" else _declared_types(about, table),
        warnings=_counted(caught),
    )


def _declared_types(about: dict[str, Any], table: Table) -> dict[str, str]:
    kinds = zip(about["ogr_types"], about["ogr_subtypes"], strict=True)
    types = [_TYPES.get(subtype) or _TYPES.get(kind) for kind, subtype in kinds]
    if len(types) < len(table.fields):  # the first is the feature's number
        types.insert(0, "integer")
    return {label: kind for label, kind in zip(table.fields, types, strict=True) if kind}


def _counted(caught: list[warnings.WarningMessage]) -> list[str]:
    messages = [str(each.message) for each in caught if each.category is RuntimeWarning]
    first = [" ".join(message.split())[:200] for message in messages[:1]]
    return [f"GDAL gave {counted(len(messages), 'warning')}, the first: {text}" for text in first]


def _load(
    con: Connection, dataset: Dataset, layer: str, options: ReadOptions, read_geometry: bool = True
) -> tuple[dict[str, Any], Table]:
    """Stream the layer into a table. Arrow, unlike numpy, keeps integers that have nulls."""
    with pyogrio.raw.open_arrow(
        dataset.path,
        layer=layer,
        read_geometry=read_geometry,
        return_fids=True,
        datetime_as_string=True,
        use_pyarrow=False,
        **dataset.open_options,
    ) as (about, stream):
        rows = con.from_arrow(stream)
        # The columns are the feature's number, its fields and its geometries.
        names = [about["fid_column"], *about["fields"]]
        first = 1 if names[0].lower() in _ROW_NUMBERS else 0
        fields = "".join(
            f", {_as_text(f'#{n + 1}', str(rows.types[n]))}" for n in range(first, len(names))
        )
        has_geometry = len(rows.columns) > len(names)
        geometry = f"st_setcrs(#{len(names) + 1}, '')" if has_geometry else "NULL::GEOMETRY"
        table = raw_table(con, usable_labels(names[first:], options.limits), [])
        con.execute(f"ALTER TABLE {table} ALTER geometry TYPE GEOMETRY")
        # GDAL prints the warnings that arise in any thread but this one.
        threads = sql.scalar(con, "SELECT current_setting('threads')")
        con.execute("SET threads = 1")
        try:
            rows.project(f"row_number() OVER (), NULL, {geometry}{fields}").insert_into(table.name)
        finally:
            con.execute(f"SET threads = {threads}")
    return about, table


def _load_curves(table: Table, dataset: Dataset, layer: str) -> None:
    """DuckDB has no arcs, and only GDAL's slower reader turns them into lines."""
    shapes = pyogrio.raw.read(dataset.path, layer=layer, columns=[], **dataset.open_options)[2]
    rows = ((ordinal, shape and shape.hex()) for ordinal, shape in enumerate(shapes, 1))
    lines = table_of_rows(table.con, {"number": "BIGINT", "shape": "VARCHAR"}, rows)
    shape = "try(st_geomfromwkb(unhex(shape)))"
    table.con.execute(f"UPDATE {table} SET geometry = {shape} FROM {lines} WHERE number = ordinal")


def _as_text(column: str, kind: str) -> str:
    if kind == "VARCHAR":
        # A .dbf cuts long text even inside a letter, and broken UTF-8 would crash DuckDB.
        column = f"decode(encode({column}), 'replace')"
        tidy = rf"regexp_replace({column}, '\r\n?', chr(10), 'g')"
        trimmed = rf"regexp_replace({tidy}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')"
        # Nearly every value is clean, and the test costs far less than the cleaning.
        is_clean = (
            f"ascii({column}) BETWEEN 33 AND 126 AND ascii({column}[-1]) BETWEEN 33 AND 126"
            f" AND NOT contains({column}, chr(13))"
        )
        return f"if({is_clean}, {column}, {trimmed})"
    if kind in ("DOUBLE", "FLOAT"):
        whole = f"try_cast({column} AS BIGINT)"
        return f"if({column} = {whole}, {whole}::VARCHAR, {column}::VARCHAR)"
    if kind.endswith("[]"):
        return f"array_to_string({column}, ', ')"
    return f"hex({column})" if kind == "BLOB" else f"{column}::VARCHAR"
