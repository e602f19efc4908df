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
from pyogrio._ogr import _register_drivers
from pyogrio.errors import DataLayerError, DataSourceError

from siipipe import sql
from siipipe.readers.contract import ReadOptions
from siipipe.readers.layers import BYTES_PER_VALUE, Layer
from siipipe.readers.raw import (
    RAW_TABLE,
    Table,
    check_width,
    cut_short,
    usable_labels,
)
from siipipe.sql import Connection

_DRIVERS = {"Shapefile": "ESRI Shapefile", "GeoPackage": "GPKG", "GML": "GML"}
_SETTINGS = {"GML_FIELDTYPES": "ALWAYS_STRING", "GML_SKIP_RESOLVE_ELEMS": "ALL"}
_SETTINGS |= dict.fromkeys(["GML_DOWNLOAD_SCHEMA", "GML_DOWNLOAD_WFS_SCHEMA"], "NO")
_ROW_NUMBERS = ("", "fid", "ogc_fid", "objectid")
_GDAL_LOCK = threading.Lock()  # its drivers and settings belong to the whole process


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
        describe(layer=0)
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
def _gdal(dataset: Dataset) -> Iterator[None]:
    """GDAL with one driver only, so that a file cannot pass for a VRT or a web service."""
    with _GDAL_LOCK, warnings.catch_warnings(action="ignore"):
        others = ",".join(pyogrio.list_drivers().keys() - {_DRIVERS[dataset.format]})
        settings = _SETTINGS | {"OGR_SKIP": others}
        pyogrio.set_gdal_config_options(settings)
        _register_drivers()
        try:
            yield
        except (DataSourceError, DataLayerError, duckdb.InvalidInputException) as error:
            reason = str(error).replace(str(dataset.path), "it").split(";")[0].rstrip(".")
            raise cut_short(f"it cannot be read as {dataset.format} ({reason})") from None
        finally:
            pyogrio.set_gdal_config_options(dict.fromkeys(settings))
            _register_drivers()


def read_layer(
    con: Connection, dataset: Dataset, layer: str, count: int, options: ReadOptions
) -> Table:
    with _gdal(dataset):
        try:
            about, names = _load(con, dataset, layer, options)
        except duckdb.InvalidInputException as error:
            if "Unsupported geometry type" not in str(error):
                raise
            about, names = _load(con, dataset, layer, options, read_geometry=False)
            _load_curves(con, dataset, layer)
    # GDAL's stream ends without an error at a feature that it cannot read.
    if (found := sql.scalar(con, f"SELECT count(*) FROM {RAW_TABLE}")) < count:
        raise cut_short(f"feature {found + 1} of {count} cannot be read")
    labels = usable_labels(names, options.limits)
    return Table(
        dataset.format,
        labels,
        "feature",
        geometry="geometry" if about["geometry_type"] else None,
        crs=None if "Undefined " in (about["crs"] or "") else about["crs"],
        title=layer,
    )


def _load(
    con: Connection,
    dataset: Dataset,
    layer: str,
    options: ReadOptions,
    read_geometry: bool = True,
) -> tuple[dict[str, Any], list[str]]:
    """Stream the layer into RAW_TABLE. Arrow, unlike numpy, keeps integers that have nulls."""
    with pyogrio.raw.open_arrow(
        dataset.path,
        layer=layer,
        read_geometry=read_geometry,
        return_fids=True,
        datetime_as_string=True,
        use_pyarrow=False,
        **dataset.open_options,
    ) as (about, stream):
        check_width(len(about["fields"]), options.limits)
        rows = con.from_arrow(stream)
        # The columns are the feature's number, its fields and its geometries.
        names = [about["fid_column"], *about["fields"]]
        first = 1 if names[0].lower() in _ROW_NUMBERS else 0
        fields = "".join(
            f", {_as_text(f'#{n + 1}', str(rows.types[n]))} AS f{n - first}"
            for n in range(first, len(names))
        )
        has_geometry = len(rows.columns) > len(names)
        geometry = f"st_setcrs(#{len(names) + 1}, '')" if has_geometry else "NULL::GEOMETRY"
        con.execute(f"DROP TABLE IF EXISTS {RAW_TABLE}")
        rows.project(
            f"row_number() OVER () AS ordinal, NULL::VARCHAR AS problem,"
            f" {geometry} AS geometry{fields}"
        ).create(RAW_TABLE)
    return about, names[first:]


def _load_curves(con: Connection, dataset: Dataset, layer: str) -> None:
    """DuckDB has no arcs, and only GDAL's slower reader turns them into lines."""
    shapes = pyogrio.raw.read(dataset.path, layer=layer, columns=[], **dataset.open_options)[2]
    rows = ((ordinal, shape and shape.hex()) for ordinal, shape in enumerate(shapes, 1))
    sql.create_table(con, "lines", {"ordinal": "BIGINT", "shape": "VARCHAR"}, rows)
    con.execute(
        f"UPDATE {RAW_TABLE} SET geometry = try(st_geomfromwkb(unhex(shape)))"
        f" FROM lines WHERE lines.ordinal = {RAW_TABLE}.ordinal; DROP TABLE lines"
    )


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
