import pytest

from siipipe.errors import SiipipeError
from siipipe.streets.register import RegisterRow, register_rows
from tests.streets.helpers import read_register


def test_type_and_name_in_two_columns():
    labels = ["CodiceCatastale", "CodiceVia", "DUG", "DUF", "Civico", "Esponente"]
    row = ["A182", "5", "Via", "Dazio", "90", "H", "8.6", "44.9"]
    assert register_rows(labels, [row, row]) == [
        RegisterRow("5", "Via Dazio", "A182", "90/H", 8.6, 44.9)
    ]


@pytest.mark.parametrize(
    ("kind", "name"),
    [("VIA", "VIA DELL'OLMO"), ("VIA DELL'", "OLMO"), ("urbana", "VIA DELL'OLMO")],
)
def test_type_column_is_known_by_its_values(kind, name):
    [row] = register_rows(["ID", "TOPONIMO", "DENOMINAZI"], [["1", kind, name, None, None]])
    assert row.name == "VIA DELL'OLMO"


def test_towns_that_reuse_codes_get_distinct_ones():
    rows = [["1", "VIA ROMA", "A1", None, None], ["1", "VIA PO", "B2", None, None]]
    assert [row.code for row in register_rows(["code", "name", "COD_COM"], rows)] == [
        "A1-1",
        "B2-1",
    ]


def test_name_makes_the_code_where_there_is_none_for_the_street():
    rows = [[str(n), "Ackerstraße", str(n), None, None] for n in range(1, 4)]
    for labels in (["plz", "str_name", "hnr"], ["id", "str_name", "hnr"]):
        assert {row.code for row in register_rows(labels, rows)} == {"street-ackerstrasse"}


@pytest.mark.parametrize(
    ("labels", "values", "name"),
    [
        ("CLASE PAR VIA_NOMBRE", ["CALLE", "DE LA", "CRUZ"], "CALLE DE LA CRUZ"),
        ("TIPUS_VIA NOM_OFICIAL", ["PG", "Passeig de Gràcia"], "Passeig de Gràcia"),
        ("PRE_DIR ST_NAME ST_TYPE", ["N", "BROAD", "STREET"], "N BROAD STREET"),
        ("zone unheard_of", ["3", "Rue Blanche"], "Rue Blanche"),
    ],
)
def test_name_is_put_together_from_its_columns(labels, values, name):
    assert register_rows(labels.split(), [[*values, None, None]])[0].name == name


def test_street_has_a_name_in_each_language():
    rows = register_rows(
        ["code", "name_it", "name_de"], [["1", "Via Roma", "Romstraße", None, None]]
    )
    assert [row[:2] for row in rows] == [("1", "Romstraße"), ("1", "Via Roma")]


def test_missing_column_is_named():
    with pytest.raises(SiipipeError, match=r"street names.*has: zona, cap"):
        register_rows(["zona", "cap"], [["CENTRO", "50100", None, None]])


def test_unstated_coordinates_are_left_out_with_a_warning(tmp_path, caplog):
    path = tmp_path / "civici.csv"
    path.write_text("CODVIA;NOME;CIVICO;CoordX;CoordY\n1;VIA PO;2;1472210.83;4978439.95\n")
    assert read_register(path) == [RegisterRow("1", "VIA PO", None, "2", None, None)]
    assert "streets_crs" in caplog.text
    assert read_register(path, "EPSG:3003")[0].lon == pytest.approx(8.6473, abs=1e-3)
