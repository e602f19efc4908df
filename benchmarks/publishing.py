"""Public mode with 100,000 records, beside the sample and beside pygeoapi. For Debian.

Requests go to each server in turn, so that all of them meet the same load on the machine.
"""

import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyogrio.raw
import requests

from benchmarks.console import RECORDS, SAMPLE, large_editions, workspace
from tests.console.visitor import AS_BROWSER, serving, wait_until
from tests.services.installing import apt_install, pip_install
from tests.services.portals.recipes import Pygeoapi
from tests.services.server import free_ports

REPEATS = 41
ITEMS = "/collections/{}/items?f=json&limit=100"
# pygeoapi has two readers of GeoPackage.
PROVIDERS = ("SQLiteGPKG", "OGR")
CHANCE = random.Random(0)
REQUESTS = {
    "First page": lambda: "",
    "Any page": lambda: f"&offset={CHANCE.randrange(RECORDS - 100)}",
    "A box": lambda: f"&bbox={(west := CHANCE.uniform(11.23, 11.26))},43.76,{west + 0.01},43.77",
}


def timed(session: requests.Session, address: str) -> tuple[float, requests.Response]:
    started = time.perf_counter()
    answer = session.get(address, timeout=600)
    spent = time.perf_counter() - started
    answer.raise_for_status()
    return spent, answer


def beside_the_sample(sites: list[str]) -> None:
    session = requests.Session()
    keys = []
    for site in sites:
        spent, answer = timed(session, f"{site}/ogc/collections/p/items")
        keys.append([feature["id"] for feature in answer.json()["features"]])
        print(f"The first request for features, which reads them all: {spent:.2f} s")
    session.headers.update(AS_BROWSER)
    for name, path in {
        "A record's page": "/resource/p/{}",
        "A record as Turtle": "/resource/p/{}?format=turtle",
        "A page of features": "/ogc/collections/p/items",
        "The same, in a box": "/ogc/collections/p/items?bbox=11,43,12,44",
    }.items():
        rounds = [
            [
                timed(session, site + path.format(CHANCE.choice(some)))[0]
                for site, some in zip(sites, keys, strict=True)
            ]
            for _ in range(REPEATS)
        ]
        small, large = (1000 * median(times) for times in zip(*rounds, strict=True))
        print(f"{name}: {small:.1f} ms on the sample, {large:.1f} ms: {large / small:.1f} times")


def beside_pygeoapi(site: str, peer: str) -> None:
    servers = {"siipipe": f"{site}/ogc{ITEMS.format('p')}"}
    servers |= {provider: peer + ITEMS.format(provider) for provider in PROVIDERS}
    session = requests.Session()
    for name, make_query in REQUESTS.items():
        times: dict[str, list[float]] = {server: [] for server in servers}
        for query in (make_query() for _ in range(REPEATS)):
            for server, address in servers.items():
                spent, answer = timed(session, address + query)
                assert len(answer.json()["features"]) == 100, (server, query)
                times[server].append(spent)
        rates = {server: 1 / median(times[server]) for server in servers}
        listed = ", ".join(f"{server} {rate:.1f}" for server, rate in rates.items())
        lead = rates["siipipe"] / max(rates[provider] for provider in PROVIDERS)
        print(f"{name}, pages a second: {listed}: {lead:.1f} times the faster")


def write_geopackage(site: str, path: Path) -> None:
    """Of the very features that siipipe serves."""
    about, _, shapes, columns = pyogrio.raw.read(f"OAPIF:{site}/ogc", layer="p", PAGE_SIZE="10000")
    assert len(shapes) == RECORDS
    options = {"layer": "p", "driver": "GPKG", "geometry_type": "Point", "crs": "EPSG:4326"}
    pyogrio.raw.write(path, shapes, columns, about["fields"], **options, VERSION="1.2")


def pygeoapi_settings(address: str, package: Path) -> dict:
    sources = {
        "SQLiteGPKG": {"data": str(package), "table": "p", "id_field": "fid"},
        "OGR": {
            "data": {"source_type": "GPKG", "source": str(package)},
            "layer": "p",
            "id_field": "iri",
        },
    }
    about = {"title": "Invented places", "description": "", "keywords": []}
    resources = {
        name: about
        | {"type": "collection", "extents": {"spatial": {"bbox": [-180, -90, 180, 90]}}}
        | {"providers": [{"type": "feature", "name": name} | sources[name]]}
        for name in PROVIDERS
    }
    server = {"url": address, "language": "en-US", "limits": {"max_items": 100}}
    return {
        "server": server | {"mimetype": "application/json", "encoding": "utf-8"},
        "logging": {"level": "ERROR"},
        "metadata": {"identification": about},
        "resources": resources,
    }


@contextmanager
def pygeoapi(package: Path) -> Iterator[str]:
    """Under waitress, as siipipe is, and in Debian's Python, which has GDAL and SpatiaLite."""
    recipe, folder, [port] = Pygeoapi(), package.parent, free_ports(1)
    recipe.install()
    pip_install(folder / "waitress", "waitress")
    apt_install("/usr/lib/python3/dist-packages/osgeo/ogr.py", "python3-gdal")
    apt_install("/usr/share/doc/libsqlite3-mod-spatialite/copyright", "libsqlite3-mod-spatialite")
    address = f"http://127.0.0.1:{port}"
    (folder / "config.json").write_text(json.dumps(pygeoapi_settings(address, package)))
    (folder / "openapi.json").write_text("{}")
    environment = os.environ | {
        "PYTHONPATH": f"{recipe.programs}:{folder / 'waitress'}",
        "PYGEOAPI_CONFIG": "config.json",
        "PYGEOAPI_OPENAPI": "openapi.json",
    }
    command = ["-m", "waitress", f"--listen=127.0.0.1:{port}", "pygeoapi.flask_app:APP"]

    def answers() -> bool:
        with suppress(requests.ConnectionError):
            return requests.get(f"{address}/conformance?f=json", timeout=60).ok
        return False

    with subprocess.Popen(["/usr/bin/python3", *command], cwd=folder, env=environment) as server:
        try:
            wait_until(answers, 120)
            yield address
        finally:
            server.terminate()


def main() -> None:
    with TemporaryDirectory() as scratch, ExitStack() as running:
        root, sample = Path(scratch), [path.read_bytes() for path in sorted(SAMPLE.glob("*.kmz"))]
        cities = [
            workspace(root / "sample", "source.kmz", sample),
            workspace(root / "large", "source.csv", large_editions()),
        ]
        sites = [running.enter_context(serving(city, "--public")) for city in cities]
        beside_the_sample(sites)
        write_geopackage(sites[1], root / "p.gpkg")
        beside_pygeoapi(sites[1], running.enter_context(pygeoapi(root / "p.gpkg")))


if __name__ == "__main__":
    main()
