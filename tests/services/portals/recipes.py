"""How the real portal servers are fetched and started, and the invented places that they serve."""

import json
import sys
from pathlib import Path

import requests

from tests.services.installing import apt_install, pip_install
from tests.services.server import Server

FILES = Path(__file__).parent
COUNT = 130
TOWNS = {"florence": (11.25, 43.77), "paris": (2.35, 48.85), "nairobi": (36.82, -1.29)}
# Each layer's town and system. All these systems but the last put latitude or northing first.
LAYERS = {
    "florence": ("florence", 4326),
    "paris": ("paris", 4326),
    "nairobi": ("nairobi", 4326),
    "florence_laea": ("florence", 3035),
    "paris_rgf93": ("paris", 4171),
    "nairobi_utm": ("nairobi", 32737),
}


def positions(town: str) -> dict[str, tuple[float, float]]:
    lon, lat = TOWNS[town]
    return {f"A{n}": (round(lon + n / 1e4, 4), round(lat + n / 5e3, 4)) for n in range(COUNT)}


def write_places(folder: Path) -> None:
    for town in TOWNS:
        features = [
            {
                "type": "Feature",
                "id": code,
                "properties": {"code": code, "name": f"Caffè {code}"},
                "geometry": {"type": "Point", "coordinates": position},
            }
            for code, position in positions(town).items()
        ]
        collection = {"type": "FeatureCollection", "features": features}
        (folder / f"{town}.geojson").write_text(json.dumps(collection))


class Portal(Server):
    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def wait_for(self, path: str) -> None:
        self.wait_until(lambda: requests.get(self.url + path, timeout=10).raise_for_status())


class MapServer(Portal):
    """`/50` is a WFS that sends at most 50 features in a reply, and so on for any number."""

    name = "mapserver"
    variable = "SIIPIPE_TEST_MAPSERVER"

    def install(self) -> None:
        apt_install("/usr/lib/python3/dist-packages/mapscript/mapscript.py", "python3-mapscript")

    def launch(self) -> None:
        write_places(self.folder)
        layer = (FILES / "layer.map").read_text()
        layers = "".join(
            layer.format(name=name, town=town, system=system)
            for name, (town, system) in LAYERS.items()
        )
        (self.folder / "city.map").write_text((FILES / "city.map").read_text().format(layers))
        # Debian's MapScript is built for Debian's own Python.
        self.spawn("server", "/usr/bin/python3", FILES / "serve_mapserver.py", str(self.port))
        self.wait_for("/50?service=WFS&request=GetCapabilities")


class Pygeoapi(Portal):
    """It sends 10 features by default, and at most 50."""

    name = "pygeoapi"
    variable = "SIIPIPE_TEST_PYGEOAPI"

    def install(self) -> None:
        pip_install(self.programs, "pygeoapi==0.21.0")

    def launch(self) -> None:
        write_places(self.folder)
        (self.folder / "config.json").write_text(json.dumps(self._settings()))
        (self.folder / "openapi.json").write_text("{}")
        self.spawn(
            "server",
            *("env", f"PYTHONPATH={self.programs}"),
            *("PYGEOAPI_CONFIG=config.json", "PYGEOAPI_OPENAPI=openapi.json"),
            *(sys.executable, "-S", "-m", "flask", "--app", "pygeoapi.flask_app:APP", "run"),
            *("--host", "127.0.0.1", "--port", str(self.port)),
        )
        self.wait_for("/collections?f=json")

    def _settings(self) -> dict:
        licence = {"name": "CC BY 4.0", "url": "https://creativecommons.org/licenses/by/4.0/"}
        about = {"title": "Invented places", "description": "For tests", "keywords": []}
        about |= {"url": self.url, "terms_of_service": licence["url"]}
        return {
            "server": {
                "bind": {"host": "127.0.0.1", "port": self.port},
                "url": self.url,
                "mimetype": "application/json; charset=UTF-8",
                "encoding": "utf-8",
                "language": "en-US",
                "limits": {"default_items": 10, "max_items": 50},
            },
            "logging": {"level": "ERROR"},
            "metadata": {"identification": about, "license": licence},
            "resources": {town: _collection(town, licence["url"]) for town in TOWNS},
        }


def _collection(town: str, licence: str) -> dict:
    systems = ["OGC/1.3/CRS84", "EPSG/0/4326", "EPSG/0/3035", "EPSG/0/3857"]
    provider = {"type": "feature", "name": "GeoJSON", "data": f"{town}.geojson", "id_field": "id"}
    provider["crs"] = [f"http://www.opengis.net/def/crs/{system}" for system in systems]
    return {
        "type": "collection",
        "title": f"Cafés of {town.title()}",
        "description": "Invented places",
        "keywords": [],
        "links": [{"type": "text/html", "rel": "license", "title": "CC BY 4.0", "href": licence}],
        "extents": {"spatial": {"bbox": [-180, -90, 180, 90]}},
        "providers": [provider],
    }
