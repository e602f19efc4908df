import csv
from pathlib import Path

import pytest

from siipipe.errors import SiipipeError
from tests.readers.kml.helpers import read_file
from tests.shared_files import CORPUS, needs_shared

pytestmark = needs_shared

REFUSED = {
    "arcgis_server_milano_networklink_only.kml": "only a link to https://",
    "togeojson_networklink.kml": "only a link to https://",
    "libkml_nokml.kmz": "no KML",
    "latin1_undeclared_itnconv.kml": "encoding",
}


def test_every_file_gives_the_manifests_count():
    with (CORPUS / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    expected = {
        row["file"]: int(row["features"])
        for row in rows
        if row["file"].startswith("kml/") or row["file"].endswith(".kml")
        if Path(row["file"]).name not in REFUSED
    }
    expected["kml/samples/libkml_old_schema_example.kml"] = 2  # named after their schema
    assert {name: len(read_file(CORPUS / name)[1]) for name in expected} == expected


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_their_cause(name):
    with pytest.raises(SiipipeError, match=REFUSED[name]):
        read_file(next(CORPUS.rglob(name)))


def test_the_encoding_key_reads_the_file_that_lies():
    path = CORPUS / "kml/latin1_undeclared_itnconv.kml"
    assert len(read_file(path, encoding="latin-1")[1]) == 47


@pytest.mark.parametrize(
    ("name", "labels", "generated"),
    [
        ("florence/colonninericarica_2012.kml", "name QUARTIERE INDIRIZZO TIPO STATO", ["name"]),
        ("florence/fontanelli_2012.kml", "name folder QUARTIERE INDIRIZZO TIPO", []),
        ("kml/arcgis_philadelphia_bike_racks.kmz", "name folder FID TYPE CAPACITY", ["FID"]),
        ("kml/mymaps_palermo_fontanelle.kml", "name folder Indirizzo Coordinate", []),
        ("kml/ns21_sitmun.kml", "name description folder", []),
    ],
)
def test_fields(name, labels, generated):
    reading, records = read_file(CORPUS / name)
    assert (reading.labels, reading.generated) == (labels.split(), generated)
    assert all("lon" in record and "problem" not in record for record in records)
