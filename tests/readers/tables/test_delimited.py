import csv
import io
import subprocess
import sys

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from tests.city import CASES
from tests.readers.tabular_support import read, read_content

TABLE = [
    ["codice", "località", "note", "lat", "lon"],
    ["007", "Caffè dell’Unità", 'detto "il Nuovo"; 2 €', "43,77", "11,25"],
    ["012", "Via Roma, 3", "due\nrighe", "43,78", "11,26"],
    ["013", "NA", "nan", "43,79", "11,27"],
]
RECORDS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def saved(separator=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(TABLE)
    return text.getvalue().replace("\n", line_end)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above",
    [
        "",
        "\n\n",
        "sep=¶\n",
        "Elenco, anno 2026\n",
        "Elenco¶¶¶¶\nAggiornato al¶03/01/2026¶¶¶\n¶¶¶¶\n",
    ],
)
def test_separators_and_titles_give_the_same_records(tmp_path, separator, above):
    text = above.replace("¶", separator) + saved(separator) + separator * 4 + "\n\n"
    result = read_content(tmp_path, text)
    assert result.fields == RECORDS
    assert result.points[0] == ("11.25", "43.77")
    assert bool(result.reading.warnings) == above.startswith("Elenco")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_encodings_and_line_ends_give_the_same_records(tmp_path, encoding, line_end):
    assert read_content(tmp_path, saved(";", line_end).encode(encoding)).fields == RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "word", ["Città", "Nicolò", "n°1", "€", "È", "Süd", "1ª", "però…", "’", "½"]
)
@pytest.mark.parametrize("plain_rows", [0, 1, 3000])
def test_one_accent_is_enough_to_tell_the_encoding(tmp_path, encoding, word, plain_rows):
    text = "id;nome\n" + "1;Roma\n" * plain_rows + f"2;{word}\n"
    assert read_content(tmp_path, text.encode(encoding)).fields[-1]["nome"] == word


def test_the_encoding_setting_decides(tmp_path):
    content = "id;nome\n1;Łódź\n".encode("cp1250")
    assert read_content(tmp_path, content, encoding="windows-1250").fields[0]["nome"] == "Łódź"
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(SiipipeError, match="`encoding`"):
            read_content(tmp_path, content, encoding=wrong)


def test_case_10_a_byte_order_mark_does_not_hide_the_first_column():
    assert read(CASES / "10-bom-semicolon.csv").fields == [
        {"codice": "007", "località": "Borgo Alto", "potenza_kw": "7,4"},
        {"codice": "012", "località": "Ponte; lato sud", "potenza_kw": "22"},
    ]


def test_case_11_repeated_keys_are_on_lines_2_and_4():
    result = read(CASES / "11-duplicate-key.csv")
    pairs = zip(result.places, result.fields, strict=True)
    assert [place for place, fields in pairs if fields["codice"] == "A1"] == ["line 2", "line 4"]


def test_case_14_a_header_alone_gives_labels_and_no_records():
    result = read(CASES / "14-goes-empty-v2.csv")
    assert (result.reading.labels, result.fields) == (["codice", "via", "stato"], [])


def test_places_count_titles_blank_lines_and_line_breaks_in_values(tmp_path):
    result = read_content(tmp_path, 'Elenco\n\nid,nome\n1,"a\nb"\n\n2,c\n')
    assert result.places == ["line 4", "line 7"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,nome\n1,a\n2,"Via Ro', "quote opened on line 3"),
        ('id,nome\n1,"a\n2,b\n3,"c"\n', "quote opened on line 2"),
        ("id,nome,via\n1,a,b\n2,c", "line 3, the last, has 2 of 3"),
        ("nome,lat,lon\na,43,77,11,25\nb,43,78,11,26\n", "more values than the header"),
        ("a,43.7712,11.2512\nb,43.7812,11.2612\n", "should name the columns"),
        ("\n \n", "empty"),
        ("id,nome\n1,città\n2,città".encode()[:-1], "only partly UTF-8"),
        ("id,nome\n1,a\n".encode("utf-16-le"), "`encoding`"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(SiipipeError, match=message):
        read_content(tmp_path, text)


def test_a_row_with_too_many_values_keeps_them_and_is_reported(tmp_path):
    text = "via,lat,lon\nVia Po,43.1,11.1\nVia Roma, 12,43.2,11.2\nVia Arno,43.3,11.3,,\n"
    result = read_content(tmp_path, text)
    assert result.fields[1] == {"via": "Via Roma", "lat": "12", "lon": "43.2,11.2"}
    assert result.points == [("11.1", "43.1"), (None, None), ("11.3", "43.3")]
    assert [bool(problem) for problem in result.problems] == [False, True, False]


def test_rows_may_leave_out_their_trailing_blanks(tmp_path):
    result = read_content(tmp_path, "id;quota;note\n1;1,5\n2;2,5;x\n3;3,5")
    assert [fields["quota"] for fields in result.fields] == ["1,5", "2,5", "3,5"]


def test_padding_and_marks_are_not_values(tmp_path):
    text = '\ufeff\ufeff"id",nome\r\n1,a\0\0\r\n\x1a'
    assert read_content(tmp_path, text).fields == [{"id": "1", "nome": "a"}]


def test_a_wide_title_gives_way_to_a_header_with_coordinates(tmp_path):
    text = "Fontane, piazze, giardini, 2026\nnome,lat,lon\na,43.7,11.2\n"
    assert read_content(tmp_path, text).points == [("11.2", "43.7")]


def test_stray_quotes_stay_in_the_value(tmp_path):
    text = 'id|nome\n1|"Bar "Sport" Roma"\n2|"Da Gino" srl\n3|tubo 3"\n'
    names = [fields["nome"] for fields in read_content(tmp_path, text).fields]
    assert names == ['Bar "Sport" Roma', '"Da Gino" srl', 'tubo 3"']


def test_blank_and_repeated_headers_get_labels(tmp_path):
    result = read_content(tmp_path, ",tel,tel,tel_2,TEL,\n0,a,b,c,d,\n")
    assert result.reading.labels == ["column_1", "tel", "tel_3", "tel_2", "TEL"]


@pytest.mark.parametrize(
    "values", [["Via Roma, 12", "Via Po, 3"], ["Via Roma, snc", "Via Po 3", "Via Arno, 4"]]
)
def test_commas_in_a_single_column_are_text(tmp_path, values):
    result = read_content(tmp_path, "\n".join(["address", *values]))
    assert result.fields == [{"address": value} for value in values]


def test_a_name_with_brackets_is_not_a_pattern(tmp_path):
    for name in ("dati[1].csv", "dati1.csv"):
        (tmp_path / name).write_text(f"id,file\n1,{name}\n")
    assert read(tmp_path / "dati[1].csv").fields[0]["file"] == "dati[1].csv"


def test_too_many_fields_are_refused(tmp_path):
    with pytest.raises(SiipipeError, match="max_fields"):
        read_content(tmp_path, "a,b,c\n1,2,3\n", limits=Limits(max_fields=2))


def test_a_csv_in_degrees_needs_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(saved(), encoding="utf-8")
    program = f"""
import sys, pathlib
from tests.readers.tabular_support import read
print(read(pathlib.Path({str(tmp_path / "a.csv")!r})).points[0])
print(sorted(sys.modules.keys() & {{"numpy", "shapely", "pyproj", "pyogrio"}}))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=CASES.parents[1], text=True
    )
    assert output == "('11.25', '43.77')\n[]\n"


def test_two_stray_quotes_do_not_swallow_rows(tmp_path):
    text = 'ID;NOME;VIA\nA;"Uno;Via Po 1\nB;Due;Via Po 2\nC;Tre";Via Po 3\nD;Quattro;Via Po 4\n'
    with pytest.raises(SiipipeError, match="stray quote on line 2 makes one value of 3 rows"):
        read_content(tmp_path, text)


def test_a_row_that_was_saved_as_one_value_is_split_again(tmp_path):
    result = read_content(tmp_path, 'id,nome,via\n1,a,b\n"2,""Bar, Sport"",c"\n3,d,e\n')
    assert result.fields[1] == {"id": "2", "nome": "Bar, Sport", "via": "c"}
