"""What `add` proposes for invented tables, written as publishers write theirs."""

import pytest

from siipipe import sql
from siipipe.readers.contract import READ_COLUMNS, Reading, numbered_fields
from siipipe.records.proposing.field_types import Choice
from siipipe.records.proposing.kinds import read_kinds
from siipipe.records.proposing.proposal import Known, propose
from siipipe.table import table_of_rows
from tests.city import REPOSITORY

KINDS = read_kinds((REPOSITORY / "models/classes.toml").read_text("utf-8"), "classes.toml")
ROWS = 40


def proposal(columns: dict[str, str], name="data.csv", place=None, declared=None):
    """Each column's values, parted by |, are repeated. `#` is a word that differs in each row."""
    values = [text.split("|") for text in columns.values()]
    point = ["11.2", "43.7", "POLYGON EMPTY" if place == "area" else None] if place else [None] * 3
    rows = [
        [n, "", *point, None]
        + [
            one[n % len(one)].replace("#", f"Al{chr(97 + n % 20)}a{'mn'[n // 20]}") or None
            for one in values
        ]
        for n in range(ROWS)
    ]
    fields = numbered_fields(columns)
    with sql.connect() as con:
        table = table_of_rows(con, READ_COLUMNS | dict.fromkeys(fields.values(), "VARCHAR"), rows)
        reading = Reading(table.with_fields(fields), "CSV", declared_types=declared or {})
        return propose(reading, Known([name], KINDS))


TYPES = {
    "CAP": ("20121|20137", "text"),
    "Codice ISTAT": ("15.146|15.147", "text"),
    "Postleitzahl": ("50569|50668", "text"),
    "Area code": ("12|340", "text"),
    "Station number": ("4|310|77", "text"),
    "sigla": ("007|12", "text"),
    "xyz": ("1018310026|1017890037", "text"),
    "ANNOSCOLASTICO": ("202324|202426", "text"),
    "linee": ("2,3|5|1", "text"),
    "civ": ("12|7|3", "text"),
    "verso": ("N|N|E", "text"),
    "Numero autorizzazione": ("|".join(str(n**3) for n in range(ROWS)), "text"),
    "Stelle": ("1|3|4", "integer"),
    "Permit fee": ("12|340", "integer"),
    "Preferenze": ("12|340|0", "integer"),
    "Number of phones": ("2|3", "integer"),
    "n_posti": ("116.0|20.0", "integer"),
    "morti": ("0|1", "integer"),
    "Einwohnerzahl": ("1.234|12.345|567|2.500", "integer"),
    "Livello": ("65,3|70,25", "decimal"),
    "Lunghezza": ("250,0|30,0", "decimal"),
    "Prezzo": ("1,50 €|0", "decimal"),
    "Anno di costruzione": ("1921|0|2004", "year"),
    "Ascensore": ("Y|N", "boolean"),
    "Rampa": ("N", "boolean"),
    "Wifi": ("0|1", "boolean"),
    "Aperto": ("Sì|No|n.d.", "boolean"),
    "Attivato": ("19/07/2016|09/09/9999", "date"),
    "Data delibera": ("20160719|20200205", "date"),
    "Inaugurato": ("5 marzo 2020|12 giugno 2021", "date"),
    "Rilevato": ("19/07/2016 10:30|19/07/2016", "dateTime"),
    "Ora": ("9.30|18.00", "time"),
    "Sito": ("a.it|www.b.it", "url"),
    "Foto": ("a.jpg|b.jpg", "text"),
    "Posta": ("a@b.it", "email"),
}


def test_each_field_gets_its_type_and_placeholders_are_set_aside():
    found = proposal({label: values for label, (values, _) in TYPES.items()})
    types = {label: choice.type for label, choice in found.types.items()}
    assert types == {label: type for label, (_, type) in TYPES.items()}
    assert found.missing == {
        "Anno di costruzione": ["0"],
        "Aperto": ["n.d."],
        "Attivato": ["09/09/9999"],
    }
    assert found.properties == {
        "CAP": "schema:postalCode",
        "Sito": "schema:url",
        "Posta": "schema:email",
    }


def test_what_a_fields_values_leave_open_is_settled_by_the_file_and_then_the_language():
    italian = {"Denominazione": "#", "Dal": "05/02/2020", "Importo": "1.234|2.345"}
    alone = proposal(italian).types
    assert (alone["Dal"].format, alone["Importo"].type) == ("%d/%m/%Y", "integer")
    assert "`language`" in alone["Dal"].remark
    assert "`language`" in alone["Importo"].remark
    beside = proposal(italian | {"Al": "02/13/2020", "Peso": "3.5"}).types
    assert (beside["Dal"].format, beside["Importo"].type) == ("%m/%d/%Y", "decimal")
    declared = proposal(italian, declared={"Importo": "decimal"}).types
    assert declared["Importo"] == Choice("decimal", "1,234.5")
    assert proposal({"qq": "05/02/2020"}).types["qq"].type == "text"


@pytest.mark.parametrize(
    ("file", "columns", "place", "expected"),
    [
        (
            "equipaments_biblioteques.csv",
            {
                "nom_barri": "#",
                "nom_equipament": "Biblioteca #",
                "carrer": "Carrer de #",
                "telèfon": "931 234 567",
            },
            "point",
            ("ca", "Library", True, "{nom_equipament}", "{carrer}"),
        ),
        (
            "ecoles-par-arrondissement.csv",
            {
                "Nom du directeur": "#",
                "Libellé": "Ecole du #",
                "N° voie": "3|12B",
                "Nom de la voie": "rue des #",
            },
            "point",
            ("fr", "School", True, "{Libellé}", "{N° voie} {Nom de la voie}"),
        ),
        (
            "export.csv",
            {"TITULO": "El #", "FECHA": "2022-12-17", "NOMBRE-INSTALACION": "Centro #"},
            "point",
            ("es", "Event", False, "{TITULO}", None),
        ),
        (
            "Stadtteile.json",
            {"Bezirk": "Nord|Süd", "Stadtteil": "#"},
            "area",
            ("de", "AdministrativeArea", False, "{Stadtteil}", None),
        ),
        (
            "musei_visitatori.csv",
            {"Anno": "2019|2020", "Visitatori": "12|3400"},
            None,
            ("it", "Observation", False, None, None),
        ),
        (
            "layer1.kml",
            {"Denominazione": "Farmacia #"},
            "point",
            ("it", "Pharmacy", True, "{Denominazione}", None),
        ),
        ("layer1.kml", {"Tipologia": "a|b"}, "point", ("it", "Place", False, None, None)),
        (
            "assets.csv",
            {"Operator name": "#", "Site": "The #", "Location": "12 # Road"},
            "point",
            ("en", "Place", True, "{Site}", "{Location}"),
        ),
    ],
)
def test_the_language_class_name_and_address(file, columns, place, expected):
    found = proposal(columns, file, place)
    kind = found.kind.record_class.removeprefix("schema:"), found.kind.service
    assert (found.language, *kind, found.name, found.address) == expected
