"""Files as other programs' users met them, and published ones that were once misread."""

import pytest

from siipipe.fetch.contract import Limits
from siipipe.readers.archive import unpack
from tests.readers.tabular_support import read
from tests.shared_files import SHARED, needs_shared

pytestmark = needs_shared


def read_shared(folder, name, **options):
    return read(*unpack(SHARED / name, folder, Limits()), **options)


@pytest.mark.parametrize(
    ("name", "count", "label", "value"),
    [
        ("cases/reading/ldid_gbk.zip", 3, "NAME", "桑树图书馆"),
        ("cases/reading/cp1251.csv", 3, "name", "Библиотека у пруда"),
        ("cases/reading/header_two_rows.xlsx", 6, "Telefono", "055 000000"),
        ("cases/reading/single_quotes.csv", 6, "indirizzo", "Via del Gelso, 1"),
        ("cases/reading/quoted_lines.csv", 6, "indirizzo", "Via del Gelso 1"),
        ("cases/reading/equals_quote.csv", 3, "cap", "00180"),
        ("cases/reading/hyperlink.xlsx", 3, "SITO_url", "https://example.org/sede/1"),
        ("cases/reading/postcode_format.xlsx", 6, "CAP", "00184"),
        ("cities/format-tests/csvw__cambornedata-snippet.csv", 4, "tmax", "17.5"),
        ("cities/format-tests/csvw__test057.csv", 2, "On Street", "ADDISON AV"),
        ("cities/format-tests/frictionless__skip-rows.csv", 2, "name", "english"),
        ("cities/format-tests/frictionless__issue-1024.xlsx", 46, "Current Phase 1 #", "7953993"),
        ("cities/format-tests/frictionless__table-infer-iso-8859-7.csv", 4, "name", "Λεωνιδας"),
        ("cities/other/fukushima_addresses.zip", 6, "市区町村名", "福島市"),
    ],
)
def test_records_and_values(tmp_path, name, count, label, value):
    fields = read_shared(tmp_path, name).fields
    assert (len(fields), fields[0][label]) == (count, value)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("cases/reading/pair_bracket_lat_lon.csv", (4.83, 45.76)),
        ("cities/milan/Georeferenziazione_strutture_20260215.csv", (9.33, 45.52)),
        ("cities/other/amsterdam_buurten.csv", (4.81, 52.36)),
        ("cities/other/komae_aed.csv", (139.58, 35.63)),
    ],
)
def test_positions(tmp_path, name, point):
    assert read_shared(tmp_path, name).degrees() == pytest.approx(point, abs=0.05)


def test_cells_merged_downwards_fill_each_record(tmp_path):
    result = read_shared(tmp_path, "cases/reading/merged_down.xlsx")
    assert result.fields[1] == result.fields[0] | {"SERVIZIO": "Sala studio"}
    assert [point[1] for point in result.points] == sorted(["43.77", "43.772", "43.774"] * 2)


def test_formulas_with_no_result_are_reported(tmp_path):
    (warning,) = read_shared(tmp_path, "cases/reading/formula_no_value.xlsx").reading.warnings
    assert warning.startswith("`INDIRIZZO` holds formulas with no stored result")


def test_midnight_among_times_keeps_its_time(tmp_path):
    result = read_shared(tmp_path, "cases/reading/boolean_datetime.xlsx")
    assert result.fields[1] == {"id": "2", "aperto": "false", "agg": "2024-03-06T00:00:00"}
    assert list(result.reading.declared_types.values()) == ["integer", "boolean", "dateTime"]


def test_gdals_warnings_are_counted_and_not_printed(tmp_path, capfd):
    (warning,) = read_shared(tmp_path, "cities/other/brussels_addresses.zip").reading.warnings
    assert warning.startswith("GDAL gave 652 warnings, the first: Value '309,92")
    assert capfd.readouterr().err == ""
