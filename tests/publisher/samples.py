"""Small samples of real files, as things that a simulated publisher can edit."""

import json
import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.city import City
from tests.shared_files import SHARED

FILES = [
    "cities/madrid/201132-0-museos.csv",
    "cities/milan/Elenco_Farmacie_nel_Comune_di_Milano_20260215.csv",
    "cities/milan/ds342.parking_pub.geojson",
    "cities/milan/ds555_uffici_postali_milano_final.geojson",
    "cities/milan/ds65.bikemi_areesosta.geojson",
    "cities/milan/ricarica_colonnine.geojson",
    "cities/other/nyc_library.csv",
    "cities/other/nyc_wifi.csv",
    "cities/other/vienna_ubahn.csv",
    "cities/paris/belib-points-de-recharge-pour-vehicules-electriques-donnees-statiques.csv",
    "cities/paris/fontaines-a-boire.csv",
    "cities/paris/marches-decouverts.csv",
    "cities/paris/sanisettesparis.csv",
    "cities/paris/velib-later-edition.csv",
    "corpus/florence/colonninericarica_2012.kml",
    "corpus/florence/presidi_2018.geojson",
    "corpus/florence/fontanelli_2012.kml",
    "corpus/history/london_cycle_hire/2024-08-19T110918Z.kml",
    "corpus/kml/ogr_andalucia_museos.kml",
    "corpus/streets/bologna_scuole_2012.csv",
    "corpus/tabular/mibact_luoghi_cultura_2014.csv",
    "corpus/tabular/trento_seggi.csv",
]
# The publisher writes positions itself, and has no use for an exporter's own numbers.
_LEFT_OUT = re.compile(
    r"(?i)^(lon|lat|[xy]$|geo|the_geom|wkt|shape|location|fid|objectid|generated)|coord|_[xy]$"
)
_MADE_UP = re.compile(r"[a-z_]{6,}\.\d+")


@dataclass
class Thing:
    number: int  # which thing it is; siipipe is never told
    fields: dict[str, str]
    position: tuple[float, float] | None


@cache
def _records(file: str) -> list[dict]:
    with TemporaryDirectory() as folder:
        lines = City(Path(folder)).ok("inspect", SHARED / file, "--json").out
    return [json.loads(line) for line in lines.split("\n") if line]


def sample(file: str, chance: random.Random, size: int) -> list[Thing]:
    """Neighbours, which are the hardest to tell apart, or else records from all over the file."""
    records = _records(file)
    if chance.random() < 0.5:
        records = sorted(records, key=lambda one: (one["lon"] or 0, one["lat"] or 0))
        start = chance.randrange(max(len(records) - size, 1))
        records = records[start : start + size]
    records = chance.sample(records, min(size, len(records)))
    is_placed = chance.random() < 0.75
    return [
        Thing(
            number,
            {
                label: " ".join(text.split())
                for label, text in record["fields"].items()
                if not _LEFT_OUT.search(label) and not _MADE_UP.fullmatch(text)
            },
            (record["lon"], record["lat"]) if is_placed and record["lon"] is not None else None,
        )
        for number, record in enumerate(records)
    ]
