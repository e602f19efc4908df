from datetime import date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from tests.readers.tabular_support import read

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PLACES = [["nome", "lat", "lon"], ["A", 43.77, 11.25]]


def cell(reference, value):
    if isinstance(value, str):
        return f'<c r="{reference}" t="inlineStr"><is><t>{value}</t></is></c>'
    if isinstance(value, date):
        days = (datetime.fromisoformat(value.isoformat()) - datetime(1899, 12, 30)).total_seconds()
        return f'<c r="{reference}" s="1"><v>{days / 86400:.15g}</v></c>'
    return "" if value is None else f'<c r="{reference}"><v>{value}</v></c>'


def relationships(targets):
    links = "".join(
        f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{links}</Relationships>"


def workbook(folder, date_format="yyyy-mm-dd hh:mm", **sheets):
    path = folder / "download"
    names = "".join(
        f'<sheet name="{s}" sheetId="{n + 1}" r:id="r{n}"/>' for n, s in enumerate(sheets)
    )
    with ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relationships([("officeDocument", "xl/workbook.xml")]))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>',
        )
        parts = [("worksheet", f"worksheets/{name}.xml") for name in sheets]
        book.writestr("xl/_rels/workbook.xml.rels", relationships(parts))
        styles = f'<numFmts><numFmt numFmtId="164" formatCode="{date_format}"/></numFmts>'
        styles += '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs>'
        book.writestr("xl/styles.xml", f"<styleSheet {MAIN}>{styles}</styleSheet>")
        for name, rows in sheets.items():
            data = "".join(
                f'<row r="{n}">{"".join(map(cell, (f"{c}{n}" for c in "ABCDEFG"), row))}</row>'
                for n, row in enumerate(rows, 1)
            )
            sheet = f"<worksheet {MAIN}><sheetData>{data}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", sheet)
    return path


def test_cells_become_text(tmp_path):
    rows = [
        ["codice", "prese", "quota", "dal", "alle"],
        ["007", 4, 0.00001, date(2026, 2, 1), datetime(2026, 2, 1, 6)],
        ["NA", None, 7.4],
    ]
    first, second = read(workbook(tmp_path, Dati=rows)).fields
    assert list(first.values()) == ["007", "4", "0.00001", "2026-02-01", "2026-02-01T06:00:00"]
    assert second == {"codice": "NA", "quota": "7.4"}


def test_titles_and_margins_are_passed_over_and_rows_keep_their_numbers(tmp_path):
    rows = [[], [None, "Elenco"], [], *([None, *row] for row in PLACES)]
    result = read(workbook(tmp_path, Dati=rows))
    assert result.fields == [{"nome": "A", "lat": "43.77", "lon": "11.25"}]
    assert (result.places, result.points) == (["row 5"], [("11.25", "43.77")])


def test_the_sheet_that_plainly_holds_the_data_is_read(tmp_path):
    legend = [["campo", "significato"], *[["a", "b"]] * 9]
    result = read(workbook(tmp_path, Legenda=legend, Dati=PLACES, Foglio3=[]))
    assert result.fields[0]["nome"] == "A"
    assert result.reading.warnings == ["read `Dati` and not `Legenda`; `layer` chooses another"]


def test_rival_sheets_need_the_layer_setting(tmp_path):
    path = workbook(tmp_path, Nord=PLACES, Sud=[PLACES[0], ["B", 38.1, 13.3]])
    with pytest.raises(SiipipeError, match=r"`Nord`, `Sud`.*`layer`"):
        read(path)
    with pytest.raises(SiipipeError, match="Did you mean `Sud`"):
        read(path, layer="Sudd")
    assert read(path, layer="sud").fields[0]["nome"] == "B"


def test_a_cut_or_oversized_workbook_is_refused(tmp_path):
    path = workbook(tmp_path, Dati=PLACES)
    with pytest.raises(SiipipeError, match="max_unzipped_mb"):
        read(path, limits=Limits(max_unzipped_mb=0))
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(SiipipeError, match="cut short"):
        read(path)


def test_an_xls_file_with_a_title_a_total_and_a_note():
    result = read(Path(__file__).with_name("museums.xls"))  # invented museums
    assert (result.reading.format, len(result.fields)) == ("XLS", 6)
    assert (result.fields[0]["Civico"], result.points[0]) == ("12", ("11.2411", "43.7712"))
    assert [warning.split(" is ")[0] for warning in result.reading.warnings] == [
        "row 1",
        "row 10",
        "row 12",
    ]


def test_an_ods_file_padded_to_the_end_of_the_sheet(tmp_path):
    def ods_cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        opening = f'<table:table-cell office:value-type="{kind}">'
        return f"{opening}<text:p>{value}</text:p></table:table-cell>"

    padding = '<table:table-cell table:number-columns-repeated="1021"/></table:table-row>'
    rows = "".join(f"<table:table-row>{''.join(map(ods_cell, row))}{padding}" for row in PLACES)
    rows += f'<table:table-row table:number-rows-repeated="1048574">{padding}'
    with ZipFile(tmp_path / "download", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Dati">{rows}</table:table>')
    result = read(tmp_path / "download")
    assert (result.reading.format, result.points) == ("ODS", [("11.25", "43.77")])


def test_an_ods_file_shows_merges_links_and_zeros(tmp_path):
    def text(value, more=""):
        opening = f'<table:table-cell office:value-type="string" {more}>'
        return f"{opening}<text:p>{value}</text:p></table:table-cell>"

    code = '<table:table-cell office:value-type="float" office:value="184">'
    code += "<text:p>00184</text:p></table:table-cell>"
    link = text('<text:a xlink:href="https://example.org/a">sito</text:a>')
    covered = "<table:covered-table-cell/>"
    rows = [
        text("nome") + text("cap") + text("web"),
        text("Centro storico", 'table:number-columns-spanned="3"') + covered * 2,
        text("A", 'table:number-rows-spanned="2"') + code + link,
        covered + code + text("no"),
    ]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("table", "office", "text", "xlink"))
    with ZipFile(tmp_path / "download", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table {spaces} table:name="D">{table}</table:table>')
    result = read(tmp_path / "download")
    assert result.fields == [
        {"nome": "A", "cap": "00184", "web": "sito", "web_url": "https://example.org/a"},
        {"nome": "A", "cap": "00184", "web": "no"},
    ]
    assert result.reading.warnings == [
        "row 2 is a heading or a note, and not a record: Centro storico"
    ]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        (r"00000\-000", 1310100, "01310-100"),
        ("&quot;0&quot;#", 551234, "0551234"),
        ("000", 12345, "12345"),
        ("#,##0", 1234, "1234"),
        ("hh:mm", 1, "24:00:00"),
    ],
)
def test_a_number_in_a_format(tmp_path, code, value, shown):
    day = date(1899, 12, 30)
    rows = [["nome", "valore"], ["A", day + timedelta(value)], ["B", datetime(1899, 12, 30, 6)]]
    assert read(workbook(tmp_path, code, Dati=rows)).fields[0]["valore"] == shown
