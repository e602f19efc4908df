"""Times each non-KML format beside GDAL, on invented records.

Run as `python -m benchmarks.formats`. Imports are left out of both timings.
"""

import csv
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import pyogrio
import shapely

from siipipe import sql
from siipipe.readers.contract import ReadOptions
from siipipe.readers.tabular import read_tabular

SIZES = (1_000, 100_000)
SUFFIXES = {
    "CSV": "csv",
    "XLSX": "xlsx",
    "GeoJSON": "geojson",
    "ArcGIS JSON": "json",
    "Shapefile": "shp",
    "GeoPackage": "gpkg",
    "GML": "gml",
}
# Without these GDAL would read no positions, or would keep the GML's schema for the next time.
GDAL_OPTIONS = {
    "CSV": {"X_POSSIBLE_NAMES": "lon", "Y_POSSIBLE_NAMES": "lat"},
    "GML": {"WRITE_GFS": "NO"},
}


def invented_records(count: int) -> list[dict]:
    random = Random(1)
    return [
        {
            "codice": f"{n:07}",
            "nome": f"Farmacia {random.getrandbits(32):x}",
            "via": f"Via dell'Unità {random.randrange(900)}",
            "civico": random.randrange(1, 300),
            "comune": random.choice(["Firenze", "Prato", "Scandicci"]),
            "telefono": f"055 {random.randrange(10**6):06}",
            "orario": "08:30-13:00, 15:30-19:30",
            "note": random.choice(["", "Ingresso dal cortile", "Chiusa ad agosto"]),
            "lon": round(random.uniform(11.1, 11.3), 6),
            "lat": round(random.uniform(43.7, 43.8), 6),
        }
        for n in range(count)
    ]


def write(kind: str, path: Path, records: list[dict]) -> None:
    labels = list(records[0])
    if kind == "CSV":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([labels, *(record.values() for record in records)])
    elif kind == "ArcGIS JSON":
        path.write_text(json.dumps(arcgis_layer(records)))
    else:
        columns = [np.array([record[label] for record in records]) for label in labels]
        points = None if kind == "XLSX" else shapely.to_wkb(shapely.points(*columns[-2:]))
        pyogrio.raw.write(path, points, columns, labels, geometry_type="Point", crs="EPSG:4326")
        path.with_suffix(".xsd").unlink(missing_ok=True)  # portals send the GML alone


def arcgis_layer(records: list[dict]) -> dict:
    kinds = {str: "String", int: "Integer", float: "Double"}
    return {
        "geometryType": "esriGeometryPoint",
        "spatialReference": {"wkid": 4326},
        "fields": [
            {"name": label, "type": f"esriFieldType{kinds[type(value)]}"}
            for label, value in records[0].items()
        ],
        "features": [
            {"attributes": record, "geometry": {"x": record["lon"], "y": record["lat"]}}
            for record in records
        ],
    }


def best_seconds(action: Callable[[], object], repeats: int) -> float:
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        timings.append(time.perf_counter() - start)
    return min(timings)


def measure(kind: str, records: list[dict]) -> tuple[float, float]:
    with TemporaryDirectory() as folder, sql.connect() as con:
        path = Path(folder) / f"farmacie.{SUFFIXES[kind]}"
        write(kind, path, records)
        members = sorted(path.parent.iterdir())
        reading = read_tabular(con, members, ReadOptions())
        code = reading.table.fields["codice"]
        found = con.execute(
            f"SELECT {code}, lon::DOUBLE, lat::DOUBLE FROM {reading.table} ORDER BY ordinal"
        ).fetchall()
        assert found == [(record["codice"], record["lon"], record["lat"]) for record in records]
        ours = best_seconds(partial(read_tabular, con, members, ReadOptions()), 2)
        return ours, best_seconds(partial(pyogrio.raw.read, path, **GDAL_OPTIONS.get(kind, {})), 2)


def main() -> None:
    print("| Format | Records | siipipe | GDAL | Ratio |\n|---|--:|--:|--:|--:|")
    for count in SIZES:
        records = invented_records(count)
        for kind in SUFFIXES:
            ours, gdal = measure(kind, records)
            print(f"| {kind} | {count:,} | {ours:.3f} s | {gdal:.3f} s | {ours / gdal:.2f} |")


if __name__ == "__main__":
    main()
