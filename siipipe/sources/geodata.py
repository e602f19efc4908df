"""Reads Shapefiles, GeoPackages and GML through GDAL, which sees only copies of them."""

import codecs
import re
import shutil
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyogrio
from duckdb import DuckDBPyConnection
from pyogrio._ogr import _register_drivers
from pyogrio.errors import DataLayerError, DataSourceError

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.sources.archive import head
from siipipe.sources.contract import ReadOptions
from siipipe.sources.layers import BYTES_PER_VALUE, Layer
from siipipe.sources.table import (
    RAW_TABLE,
    Table,
    check_width,
    cut_short,
    detect_encoding,
    store_rows,
    usable_labels,
)

_DRIVERS = {"Shapefile": "ESRI Shapefile", "GeoPackage": "GPKG", "GML": "GML"}
_SETTINGS = {"GML_FIELDTYPES": "ALWAYS_STRING", "GML_SKIP_RESOLVE_ELEMS": "ALL"}
_GML_OPTIONS = {"WRITE_GFS": "NO", "DOWNLOAD_SCHEMA": "NO", "USE_SCHEMA_IMPORT": "NO"}
_ROW_NUMBERS = ("", "fid", "ogc_fid", "objectid")
_GDAL_LOCK = threading.Lock()  # its drivers and settings belong to the whole process


@dataclass(frozen=True)
class _Dataset:
    format: str
    path: Path
    open_options: dict[str, str] = field(default_factory=dict)


def shapefile_layer(path: Path, members: list[Path], folder: Path, options: ReadOptions) -> Layer:
    parts = {
        member.suffix.lower(): member
        for member in members
        if member.parent == path.parent and member.stem.casefold() == path.stem.casefold()
    } | {".shp": path}

    def read(con: DuckDBPyConnection) -> Table:
        return _read(con, _copy_shapefile(parts, folder, options), None, path.stem, options)

    size = sum(part.stat().st_size for part in parts.values())
    return Layer(path.name, read, size, has_positions=True)


def geopackage_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    return _layers(_Dataset("GeoPackage", shutil.copyfile(path, folder / "data.gpkg")), options)


def gml_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    _check_xml(path)
    dataset = _Dataset("GML", shutil.copyfile(path, folder / "data.gml"), _GML_OPTIONS)
    if layers := _layers(dataset, options):
        return layers
    text = head(path)
    is_empty = "FeatureCollection" in text and not re.search(r"[mM]embers?>\s*<[^/]", text)
    return [Layer(path.name, _read_empty_gml, 0)] if is_empty else []


class _Discard:
    """A parser target that builds nothing."""

    def close(self) -> None:
        pass


def _check_xml(path: Path) -> None:
    """GDAL would give the features before a cut as if they were all."""
    from lxml import etree

    target: Any = _Discard()
    parser = etree.XMLParser(target=target, resolve_entities=False, huge_tree=True)
    try:
        with path.open("rb") as file:
            etree.parse(file, parser)
    except etree.XMLSyntaxError as error:
        raise cut_short(f"its XML breaks off ({error.msg})") from None


def _read_empty_gml(con: DuckDBPyConnection) -> Table:
    store_rows(con, 0, [])
    return Table("GML", [], "feature")


def _layers(dataset: _Dataset, options: ReadOptions) -> list[Layer]:
    with _gdal(dataset):
        found = pyogrio.list_layers(dataset.path)
        return [
            Layer(
                name,
                partial(_read, dataset=dataset, layer=name, title=name, options=options),
                size=_size(dataset, name) if len(found) > 1 else dataset.path.stat().st_size,
                has_positions=geometry_type is not None,
            )
            for name, geometry_type in found
        ]


def _size(dataset: _Dataset, layer: str) -> int:
    about = pyogrio.read_info(dataset.path, layer, force_feature_count=True, **dataset.open_options)
    return int(about["features"]) * (len(about["fields"]) + 1) * BYTES_PER_VALUE


def _copy_shapefile(parts: dict[str, Path], folder: Path, options: ReadOptions) -> _Dataset:
    """Check that it is whole, and copy it under names that GDAL finds, unlike `.Shp`."""
    name = parts[".shp"].name
    if missing := [suffix for suffix in (".dbf", ".shx") if suffix not in parts]:
        raise SiipipeError(
            f"{name} comes without its {' and '.join(missing)}."
            " Use a zip that holds all the parts of the Shapefile."
        )
    table = parts[".dbf"].read_bytes()
    count, start, record_size = struct.unpack("<4xIHH", table[:12].ljust(12, b"\xff"))
    if len(table) < start + count * record_size:
        raise cut_short(f"{parts['.dbf'].name} does not hold its {count} records")
    if parts[".shx"].stat().st_size != 100 + 8 * count:
        raise cut_short(f"{name} does not have a shape for each of its {count} records")
    with parts[".shp"].open("rb") as file:
        if parts[".shp"].stat().st_size < 2 * int.from_bytes(file.read(28)[24:]):
            raise cut_short(f"{name} is shorter than its header says")
    for suffix in parts.keys() & {".shp", ".shx", ".dbf", ".prj", ".cpg"}:
        shutil.copyfile(parts[suffix], folder / f"data{suffix}")
    if options.encoding or ".cpg" not in parts:
        # The code page byte in a .dbf is wrong too often to go by.
        text = table[start : start + count * record_size].replace(b"\0", b" ")
        encoding = codecs.lookup(detect_encoding(text, options.encoding).removesuffix("_sig")).name
        (folder / "data.cpg").write_text(encoding.upper().replace("ISO8859", "ISO-8859"))
    return _Dataset("Shapefile", folder / "data.shp")


@contextmanager
def _gdal(dataset: _Dataset) -> Iterator[None]:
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


def _read(
    con: DuckDBPyConnection, dataset: _Dataset, layer: str | None, title: str, options: ReadOptions
) -> Table:
    with _gdal(dataset):
        try:
            about, names = _load(con, dataset, layer, options)
        except duckdb.InvalidInputException as error:
            if "Unsupported geometry type" not in str(error):
                raise
            about, names = _load(con, dataset, layer, options, read_geometry=False)
            _load_curves(con, dataset, layer)
    labels = usable_labels(names, options.limits)
    return Table(
        dataset.format,
        labels,
        "feature",
        geometry="geometry" if about["geometry_type"] else None,
        crs=None if "Undefined " in (about["crs"] or "") else about["crs"],
        title=title,
    )


def _load(
    con: DuckDBPyConnection,
    dataset: _Dataset,
    layer: str | None,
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


def _load_curves(con: DuckDBPyConnection, dataset: _Dataset, layer: str | None) -> None:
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
