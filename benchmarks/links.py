"""Linking at scale: `python -m benchmarks.links [same_as] [within] [change] [near]`."""

import csv
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure, typical
from benchmarks.places import HEIGHT, SOUTH, WEST, WIDTH, write_places
from benchmarks.usual_stack import peer_python

PLACES, AREAS, NEAR_RECORDS = 100_000, 1_000, 1_000_000
SIIPIPE = Path(sys.executable).with_name("siipipe")

# As Splink's tutorial has it: estimate the model from the data, then predict.
_SPLINK = '''
import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on, comparison_library as compare

con = duckdb.connect()
api = DuckDBAPI(con)
for side in ("left", "right"):
    con.execute(f"""CREATE TABLE {side}_places AS SELECT id AS unique_id, lower(name) AS name,
        lower(address) AS address, longitude, latitude, floor(longitude * 200) AS x,
        floor(latitude * 280) AS y FROM '{side}.csv'""")
settings = SettingsCreator(
    link_type="link_only",
    blocking_rules_to_generate_predictions=[block_on("x", "y"), block_on("name")],
    comparisons=[
        compare.JaroWinklerAtThresholds("name").configure(term_frequency_adjustments=True),
        compare.JaroWinklerAtThresholds("address"),
        compare.DistanceInKMAtThresholds("latitude", "longitude", [0.05, 0.1, 0.3, 1]),
    ],
)
linker = Linker([api.register("left_places"), api.register("right_places")], settings)
linker.training.estimate_probability_two_random_records_match([block_on("name", "x", "y")], 0.4)
linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
linker.training.estimate_parameters_using_expectation_maximisation(block_on("address"))
linker.training.estimate_parameters_using_expectation_maximisation(block_on("name"))
found = linker.inference.predict(threshold_match_probability=0.95).physical_name
con.execute(f"COPY (SELECT unique_id_l, unique_id_r FROM {found}) TO 'splink.csv'")
'''
# Times the step Linked alone, after the steps before it.
_LINKED = """
import sys, time
from siipipe import Workspace
from siipipe.runs.perform import perform
from siipipe.runs.recovery import claimed_run_id
from siipipe.runs.run import Run
from siipipe.steps.chain import STEPS

folder = Workspace().folder
with claimed_run_id(folder) as run_id:
    for step in STEPS.values():
        start, cpu = time.perf_counter(), time.process_time()
        perform(Run(folder.process("left"), run_id), step)
print(f"{time.perf_counter() - start:.3f} s ({time.process_time() - cpu:.3f} of CPU)")
"""
_NEAR_QUERY = """SELECT ?s ?name ?squared WHERE {{
    ?s geo:lat ?lat . FILTER(ABS(?lat - {lat}) < 0.0046)
    ?s geo:long ?lon ; v:organization-name ?name .
    BIND(xsd:double(?lon - {lon}) * 78019.6 AS ?x) BIND(xsd:double(?lat - {lat}) * 111195 AS ?y)
    BIND(?x * ?x + ?y * ?y AS ?squared) FILTER(?squared <= 250000) }} ORDER BY ?squared"""


def same_as(folder: Path) -> None:
    write_places(folder, PLACES)
    splink = [peer_python("splink"), "-c", _SPLINK]
    theirs = measure(splink, folder)
    ours = measure([SIIPIPE, "links", "match", "left.csv", "right.csv"], folder)
    sure = [row for row in _rows(folder / "log") if row[2] == "matched"]
    print(f"links match: {ours}; {_accuracy(sure)}")
    print(f"Splink: {theirs}; {_accuracy(_rows(folder / 'splink.csv'))}")


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text().splitlines()))[1:]


def _accuracy(pairs: list[list[str]]) -> str:
    true = sum(left[1:] == right[1:] and int(left[1:]) < 0.7 * PLACES for left, right, *_ in pairs)
    return f"precision {true / len(pairs):.1%}, recall {true / (0.7 * PLACES):.1%}"


def within(_: Path) -> None:
    """Both start from coordinates and WKT in memory."""
    import numpy as np
    import shapely

    from siipipe import sql
    from siipipe.links.arrays import table_of_arrays
    from siipipe.links.within import find_within
    from siipipe.table import new_table, table_of_rows

    dice = np.random.default_rng(1)
    seeds, spots = ((WEST, SOUTH) + dice.random((n, 2)) * (WIDTH, HEIGHT) for n in (AREAS, PLACES))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    city = shapely.box(WEST, SOUTH, WEST + WIDTH, SOUTH + HEIGHT)
    texts = shapely.to_wkt(shapely.segmentize(shapely.intersection(cells, city), 0.0005))

    def by_shapely(is_of_areas: bool) -> int:
        points, areas = shapely.points(spots), shapely.from_wkt(texts)
        if is_of_areas:
            return shapely.STRtree(areas).query(points, predicate="within").shape[1]
        return shapely.STRtree(points).query(areas, predicate="contains").shape[1]

    with sql.connect() as con:
        raw = table_of_arrays(con, {"lon": spots[:, 0].copy(), "lat": spots[:, 1].copy()})
        points = new_table(con, f"SELECT rowid::VARCHAR AS key, *, NULL::VARCHAR AS wkt FROM {raw}")
        areas = table_of_rows(con, {"key": "VARCHAR", "wkt": "VARCHAR"}, enumerate(texts))
        _time("within", lambda: find_within(points, areas).count())
    _time("shapely, a tree of the areas", lambda: by_shapely(True))
    _time("shapely, a tree of the points", lambda: by_shapely(False))


def _time(title: str, action: Callable[[], int]) -> None:
    times = []
    for _ in range(5):
        start, cpu = time.perf_counter(), time.process_time()
        links = action()
        times.append((time.perf_counter() - start, time.process_time() - cpu))
    seconds, cpu = map(median, zip(*times, strict=True))
    print(f"{title}: {seconds:.3f} s ({cpu:.3f} of CPU), {links} links")


def _workspace(folder: Path, **processes: str) -> None:
    measure([SIIPIPE, "init"], folder)
    for name, more in processes.items():
        text = f'source = "{name}.csv"\nkey = ["id"]\n{more}'
        (folder / f"data/processes/{name}.toml").write_text(text)


def change(folder: Path) -> None:
    _workspace(folder, left='same_as = ["right"]', right="")
    write_places(folder, PLACES)
    measure([SIIPIPE, "run", "right"], folder)
    for title, share in (("first", 0), ("after a 1% change", 0.01), ("with no change", 0.01)):
        write_places(folder, PLACES, share)
        measure([sys.executable, "-c", _LINKED], folder)
        print(f"Linked, {title}: {(folder / 'log').read_text().strip()}")
    measure([SIIPIPE, "verify", "left"], folder)


def near(folder: Path) -> None:
    import duckdb

    _workspace(folder, many="")
    duckdb.execute(f"""COPY (
        SELECT range AS id, 'Place ' || range AS name,
            round({WEST} + hash(range) % 1000003 / 1e6 * {WIDTH}, 6) AS longitude,
            round({SOUTH} + hash(-range) % 1000003 / 1e6 * {HEIGHT}, 6) AS latitude
        FROM range({NEAR_RECORDS})) TO '{folder / "many.csv"}'""")
    measure([SIIPIPE, "run", "many"], folder)
    lon, lat = 9.2, 45.44
    command = [SIIPIPE, "near", lon, lat, "--json"]
    print(f"near, making its index: {measure(command, folder)}")
    cost = typical([measure(command, folder) for _ in range(3)])
    print(f"near: {cost}, {len(json.loads((folder / 'log').read_text()))} records")
    query = [SIIPIPE, "query", _NEAR_QUERY.format(lon=lon, lat=lat)]
    cost = typical([measure(query, folder) for _ in range(3)])
    print(f"SPARQL: {cost}, {len(_rows(folder / 'log'))} records")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (same_as, change, near, within)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
