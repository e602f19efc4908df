import csv
from zipfile import ZipFile

import pytest

from siipipe.errors import SiipipeError
from siipipe.readers.positions.projections import Box
from tests.readers.tabular_support import read, read_content
from tests.shared_files import CORPUS, needs_shared

# Files in metres that do not say so.
UNSTATED = ("3003", "turno_farmacie", "numeri_civici")


def published_files():
    if not CORPUS.is_dir():
        return []
    with (CORPUS / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        return [
            (row["file"], int(row["features"]))
            for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE)
            if row["file"].endswith((".csv", ".zip", ".xlsx", ".geojson", ".gml"))
            and not row["file"].startswith("kml/")
        ]


@needs_shared
@pytest.mark.parametrize(("name", "count"), published_files())
def test_published_files(tmp_path, name, count):
    members = [CORPUS / name]
    if name.endswith(".zip"):
        with ZipFile(members[0]) as archive:
            archive.extractall(tmp_path)
        members = sorted(tmp_path.iterdir())
    result = read(*members, crs="EPSG:3003" if any(part in name for part in UNSTATED) else None)
    assert len(result.fields) == count
    placed = [result.degrees(n) for n in range(count) if result.points[n][0]]
    has_no_positions = any(part in name for part in ("viario", "scuole", "stradario", "biblio"))
    assert (
        has_no_positions
        or sum(Box(6.5, 35.3, 18.7, 47.2).holds(*point) for point in placed) > 0.9 * count
    )


@needs_shared
def test_a_workbook_and_its_csv_agree():
    sheet, text = (read(CORPUS / f"tabular/palermo_fontanelle.{kind}") for kind in ("xlsx", "csv"))
    assert (sheet.fields, sheet.points) == (text.fields, text.points)


def test_side_files_in_a_zip_are_passed_over(tmp_path):
    files = {"dati.csv": "id,nome\n1,a\n", "leggimi.txt": "Dati, aperti\n" * 9, "a.pdf": "%PDF-1.4"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert read(*tmp_path.iterdir()).fields == [{"id": "1", "nome": "a"}]


def test_rival_files_need_the_layer_setting(tmp_path):
    for name in ("nord", "sud"):
        (tmp_path / f"{name}.csv").write_text(f"id,zona\n1,{name}\n")
    with pytest.raises(SiipipeError, match="`layer`"):
        read(*tmp_path.iterdir())
    assert read(*tmp_path.iterdir(), layer="sud").fields[0]["zona"] == "sud"


@pytest.mark.parametrize("content", [b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n\0\0\0\x01", b"<a><b/></a>"])
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(SiipipeError, match="no table or map layer"):
        read_content(tmp_path, content)
