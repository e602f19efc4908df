"""Rows of a table that are not records, and headers of two rows."""

import pytest

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read_content

HEADER = "Nome;Indirizzo;Posti;Lat;Lon\n"
TABLE = HEADER + "".join(
    f"P{n};Via del Pruno {n};{10 * n};43,771{n};11,251{n}\n" for n in (1, 2, 3)
)
NAMES = ["P1", "P2", "P3"]


def names(result):
    return [fields.get("Nome") for fields in result.fields]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("TOTALE;;60;;\n", 1),
        (";Totale città;1.060;;\n;;;;\n", 1),
        ("Total;;60;;\n", 1),
        (";;60;;\n", 1),
        ("Total;;;131,3136;33,7536\n", 1),
        ("3 parcheggi;;60;;", 1),
        ("Totale;;60;;\n\nFonte: Comune di Prova;;;;\n(*) dato provvisorio", 3),
        ("Legenda:\nA = aperto\n", 2),
    ],
)
def test_totals_and_notes_are_left_out_and_reported(tmp_path, footer, rows, encoding):
    result = read_content(tmp_path, (TABLE + footer).encode(encoding))
    assert names(result) == NAMES
    assert len(result.reading.warnings) == rows
    assert result.reading.warnings[0].startswith("line 5 is a total or a note")


@pytest.mark.parametrize(
    "row",
    [
        "Fonte Nuova;;;;",
        "Total;;;;",
        "Total Nord;;4;;",
        "Totale;;60;43,7714;11,2514",
        "Totale;Via del Pruno 4;60;;",
        "12 Apostoli;;59;;",
    ],
)
def test_a_sparse_last_record_is_kept(tmp_path, row):
    for footer in ("", "Fonte: Comune di Prova\n"):
        result = read_content(tmp_path, f"{TABLE}{row}\n{footer}")
        assert names(result) == [*NAMES, row.split(";")[0]]


def test_a_list_of_names_has_no_footer(tmp_path):
    assert names(read_content(tmp_path, "Nome\nUno\n*Due\nTre\n")) == ["Uno", "*Due", "Tre"]


def test_a_table_for_the_mapping_engine_keeps_every_row(tmp_path):
    result = read_content(tmp_path, f"{TABLE}{HEADER}Totale;;60;;\n", as_published=True)
    assert names(result) == [*NAMES, "Nome", "Totale"]


def test_a_repeated_header_is_not_a_record(tmp_path):
    result = read_content(tmp_path, TABLE + TABLE.replace("\nP", "\nQ"))
    assert names(result) == [*NAMES, "Q1", "Q2", "Q3"]
    assert result.reading.warnings == ["the header is repeated, and is not a record: line 5"]


def test_a_header_of_two_rows_is_joined(tmp_path):
    result = read_content(tmp_path, "Nome;Via;Posizione;\n;;Lat;Lon\nP1;Via Po;43.7711;11.2511\n")
    assert result.reading.labels == ["Nome", "Via", "Lat", "Lon"]
    assert (result.points, result.reading.warnings) == ([("11.2511", "43.7711")], [])


@pytest.mark.parametrize("later", ["P5", '"P5"'])
def test_a_quote_that_is_never_closed_costs_no_row(tmp_path, later):
    text = f'{TABLE}"P4;Via Po;1;;\n{later};Via Po;2;;\n"P6;Via Po;3;;\nP7;Via Po;4;;\n'
    result = read_content(tmp_path, text)
    assert names(result) == [*NAMES, '"P4', "P5", '"P6', "P7"]
    assert result.places[-1] == "line 8"
    assert "line 5 opens a quote" in result.reading.warnings[0]


@pytest.mark.parametrize("end", ['P4;Via Po;1;;"a\nb\n', '"P4;Via Po;1;;\nP5;Vi', 'P4;a;1;;"b\n'])
def test_a_file_cut_inside_a_quote_is_still_refused(tmp_path, end):
    with pytest.raises(SiipipeError, match="cut short"):
        read_content(tmp_path, TABLE + end)


def test_a_ruler_under_the_header_is_left_out_and_reported(tmp_path):
    result = read_content(
        tmp_path, TABLE.replace(HEADER, f"{HEADER}----;---------;-----;---;---\n")
    )
    assert names(result) == NAMES
    assert result.reading.warnings == ["line 2 underlines the header, and is not a record"]


@pytest.mark.parametrize("json", ['[{"Nome": "P1"}]', '{\n "features": [\n]}'])
def test_json_after_other_text_is_not_read_as_a_table(tmp_path, json):
    with pytest.raises(SiipipeError, match="JSON starts on line 2, after other text: Notice"):
        read_content(tmp_path, f"Notice: undefined index, line 3\n{json}\n")


def test_a_first_column_of_json_is_a_field(tmp_path):
    assert names(read_content(tmp_path, 'Extra\tNome\n{"a": 1}\tP1\n')) == ["P1"]


@pytest.mark.parametrize(
    "row", ["Totale Benessere,,055999888,", "Totale Benessere,,3391234567,", "Totale Benessere,,,"]
)
@pytest.mark.parametrize("after", ["", "Bar Po,Via Po 9,055222,bar\n"])
def test_a_name_that_starts_like_a_total_is_a_record(tmp_path, row, after):
    rows = "".join(f"Bar {n},Via Po {n},05511{n},bar\n" for n in range(4))
    result = read_content(tmp_path, f"Nome,Via,Telefono,Tipo\n{rows}{row}\n{after}")
    assert (names(result)[4], result.reading.warnings) == ("Totale Benessere", [])


@pytest.mark.parametrize(
    "subtotal",
    ["Totale;;60;;", "Subtotale;;7;;", "Totale Nord;;60;;", "Nord Total;;60;;", "Total;;60;;"],
)
def test_a_subtotal_between_records_is_left_out_and_reported(tmp_path, subtotal):
    more = TABLE.removeprefix(HEADER).replace("P", "Q")
    result = read_content(tmp_path, f"{TABLE}{subtotal}\n{more}{subtotal}\nTotale Italia;;120;;\n")
    assert names(result) == [*NAMES, "Q1", "Q2", "Q3"]
    assert [warning.split(" is ")[0] for warning in result.reading.warnings] == [
        "line 5",
        "line 9",
        "line 10",
    ]


def test_a_subtotal_may_repeat_its_group(tmp_path):
    text = "Zona;Nome;Via;Posti\nNord;A;Via Po;1\nNord;B;Via Po;2\nNord;Totale;;3\nSud;C;Via Po;4\n"
    assert names(read_content(tmp_path, text)) == ["A", "B", "C"]


def test_a_category_called_total_in_statistics_is_a_record(tmp_path):
    rows = [
        f"{town};{sex};{n}\n" for town in "AB" for sex, n in (("M", 1), ("F", 2), ("Totale", 3))
    ]
    assert len(read_content(tmp_path, "Comune;Sesso;Valore\n" + "".join(rows)).fields) == 6


@pytest.mark.parametrize(
    "comment", ["# by the city", "# by the city;;;;", "# in two; parts", "#note"]
)
def test_comments_are_left_out_and_reported(tmp_path, comment):
    result = read_content(tmp_path, f"{comment}\n" + TABLE.replace("P2;", f"{comment}\nP2;"))
    assert (names(result), len(result.reading.warnings)) == (NAMES, 2)


def test_a_hash_may_start_a_label_or_a_name(tmp_path):
    result = read_content(tmp_path, "#;Nome;Via\n#1;A;Via Po\n# 2;B;Via Po\n")
    assert [fields["#"] for fields in result.fields] == ["#1", "# 2"]


def test_a_row_of_units_is_not_a_record(tmp_path):
    result = read_content(tmp_path, "Nome;Pioggia;Sole\n;mm;ore\nA;1,5;3\nB;2;4\n")
    assert names(result) == ["A", "B"]
    assert result.reading.warnings == ["line 2 gives the columns' units, and is not a record"]


def test_repeated_labels_take_their_headings(tmp_path):
    result = read_content(tmp_path, ";2020;;2021;\nNome;M;F;M;F\nA;1;2;3;4\n")
    assert result.reading.labels == ["Nome", "2020 M", "2020 F", "2021 M", "2021 F"]


@pytest.mark.parametrize(
    "text",
    [
        "id;Nome;Via\n1;A;x\n2;B;y\n3;Totale Benessere;\n",
        "Nome;Via;Pompe\nEni;Via Po;4\nTotal Erg;;4\nQ8;Via Re;3\n",
        "Colore;Nome;Note\n#ff0000;rosso\n#aaff00;verde\n#ffffff;bianco\n",
    ],
)
def test_a_chance_likeness_costs_no_record(tmp_path, text):
    result = read_content(tmp_path, text)
    assert (len(list(filter(None, names(result)))), result.reading.warnings) == (3, [])
