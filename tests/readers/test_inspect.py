import json

import typer
from typer.testing import CliRunner

from siipipe.cli.inspect import inspect
from tests.city import CASES
from tests.readers.kml.helpers import document


def run(*arguments):
    app = typer.Typer()
    app.command()(inspect)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_json_is_a_line_per_record():
    lines = run(CASES / "05-coordinate-spacing.kml", "--json").stdout.splitlines()
    point, line = map(json.loads, lines)
    assert point == {"fields": {"name": "Fontanello"}, "lon": 11.24, "lat": 43.79, "wkt": None}
    assert line["wkt"].startswith("LINESTRING")


def test_summary():
    lines = [
        " ".join(line.split()) for line in run(CASES / "01-two-schemas.kml").stdout.split("\n")
    ]
    assert "Records 2, of which 2 with a position" in lines
    assert "Extent longitude 11.25000 to 11.26000, latitude 43.76000 to 43.78000" in lines
    assert "name 100% 2 Colonnina Nord | Rastrelliera Sud" in lines
    assert "PRESE 50% 1 4" in lines


def test_problems_go_to_standard_error_and_text_stays_text(tmp_path):
    path = tmp_path / "x.kml"
    path.write_text(document("<Placemark><name>[red]a\u2028b\x9b</name></Placemark>"), "utf-8")
    result = run(path, "--json")
    (record,) = map(json.loads, result.stdout.splitlines())
    assert (record["fields"], record["lon"]) == ({"name": "[red]a\u2028b\x9b"}, None)
    assert "placemark 1: has no position" in result.stderr
    assert run(path).stdout.endswith("[red]a b\n")


def test_a_file_with_no_records(tmp_path):
    (tmp_path / "x.kml").write_text(document(""))
    assert "0, of which 0" in run(tmp_path / "x.kml").stdout
