"""Florence's real chargers and Milan's linked datasets, in a workspace that has things to hide.

The portal, the edits and the process `staff` are invented.
"""

import json
import re

from tests.city import City, kmz, places, table
from tests.loopback import Portal
from tests.shared_files import CORPUS, SHARED

BASE = "https://dati.example.org/resource/"
MILAN = SHARED / "cities/milan"
LICENCE = "https://w3id.org/italia/controlled-vocabulary/licences/A21_CCBY40"
COUNTS = {"chargers": 113, "districts": 88, "parking": 53, "staff": 10}
# Each stands for a thing that public mode must not show.
PRIVATE = ("pa55word", "t0ken", "Unpublished", "Waiting", "HeldBack", "no_such_file", "staff.csv")


def chargers() -> tuple[str, list[str]]:
    """The file, and its placemarks."""
    text = (CORPUS / "florence/colonninericarica_2012.kml").read_text("utf-8")
    return text, re.findall(r"(?s)<Placemark.*?</Placemark>", text)


def publish_chargers(portal: Portal, text: str) -> str:
    """As DCAT-AP_IT has it, the licence is on the resource. Gives the dataset's page."""
    file = {"id": "r", "format": "KMZ", "license_type": LICENCE}
    dataset = {
        "title": "Colonnine di ricarica",
        "notes": "Le colonnine per i veicoli elettrici.",
        "license_title": "License not specified",
        "organization": {"title": "Comune di Firenze"},
        "resources": [file | {"url": portal.publish("/colonnine.kmz", kmz(text))}],
    }
    portal.publish("/api/3/action/package_show", json.dumps({"success": True, "result": dataset}))
    return portal.url("/dataset/colonnine")


def build(city: City, portal: Portal) -> None:
    city.configure(base_iri=BASE, console_password="pa55word")
    register = CORPUS / "streets/firenze_register.csv"
    page = publish_chargers(portal, chargers()[0])
    city.define(f'streets = "{register}"\ncity = "Firenze"', "chargers", page)
    city.ok("add", "districts", MILAN / "ds964.nil_wm.geojson")
    parking = """key = "id"
        class = "schema:ParkingFacility"
        within = ["districts"]
        [about]
        title = "Parcheggi pubblici"
        publisher = "Comune di Milano"
        license = "CC BY"
        [publish]
        n_posti = "integer"
        tipo = "text"
    """
    city.write("parking.geojson", (MILAN / "ds342.parking_pub.geojson").read_bytes())
    city.define(parking, "parking", "parking.geojson")
    for name in ("chargers", "districts", "parking"):
        city.ok("run", name)
    _add_private_things(city, portal)


def _add_private_things(city: City, portal: Portal) -> None:
    def run(rows: list[dict], **values: str):
        portal.publish(
            "/staff.csv", table([row | {"MEMO": "Unpublished"} | values for row in rows])
        )
        return city.siipipe("run", "staff").code

    settings = 'public = true\nkey = "ID"\nnotes = []\n[publish]\nSTATO = "text"'
    city.define(settings, "staff", portal.url("/staff.csv?token=t0ken"))
    assert run(places(10)) == 0
    city.ok("hold", "staff")
    assert run([*places(10), places(11)[-1] | {"ID": "Waiting", "NOME": "Waiting"}]) == 0
    assert run(places(2), NOME="HeldBack") != 0
    city.define(process="broken", source="no_such_file.csv")
    city.fails("run", "broken")
