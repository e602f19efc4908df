"""Reused layouts must give the records and the errors that the XML parser gives."""

import random
import zipfile

import pytest

from benchmarks.placemarks import write_kmz
from siipipe.errors import SiipipeError
from siipipe.readers import layouts
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml import document as kml_document
from siipipe.readers.kml.document import Document
from siipipe.readers.kml.geometry import locate
from siipipe.readers.kml.placemark import PlacemarkTexts, fields_of
from tests.readers.kml.helpers import document, read_file

TEXTS = ["a", "b c", " è ", "", "1", "x &amp;lt; y", "&lt;b&gt;K&lt;/b&gt;: v", "&#232;&#x20AC;"]
ODD_TEXTS = [
    "<![CDATA[a & <b>]]>",
    "a<![CDATA[]]]]><![CDATA[>]]>",
    "a<!-- c -->b",
    "<i>x</i>",
    "'\"",
]
FAULTS = ["&nbsp;", "a & b", "&#0;", "\x0b", "\0", "<b>", "</Folder>"]
FORMS = [
    '<Placemark id="p{n}"><name>{}</name><description>{}</description>{point}</Placemark>',
    "<Placemark>\n<name>\n<![CDATA[{n}]]>\n</name><Style><Icon>{}</Icon></Style>"
    "<description><![CDATA[<b>A</b>: {n} ] <br>]]></description><address>{}</address></Placemark>",
    '<Placemark><Snippet maxLines="0"/><ExtendedData><Data name="{label}"><value>{}</value></Data>'
    '<Data name="B">{value}</Data><SchemaData schemaUrl="#s"><SimpleData name="C">{}</SimpleData>'
    "</SchemaData></ExtendedData><MultiGeometry>{point}<LineString><coordinates>1,2 3,{n}"
    "</coordinates></LineString></MultiGeometry></Placemark>",
]


def random_document(chance):
    pieces, depth, form = [], 0, FORMS[0]
    for n in range(80):
        form = chance.choice(FORMS) if chance.random() < 0.1 else form
        texts = chance.choices(TEXTS * 8 + ODD_TEXTS, k=2)
        if chance.random() < 0.005:
            texts[0] = chance.choice(FAULTS)
        piece = form.format(
            *texts,
            n=n,
            label=chance.choice(["A", "B", "name", "A &amp; B", "a>b"]),
            value=chance.choice(["<value/>", "<value>v</value>", "<value />"]),
            point=f"<Point><coordinates>{n}.5,43.5</coordinates></Point>",
        )
        match chance.randrange(40):
            case 0 if "--" not in piece:
                piece = f"<!--\n{piece}\n{piece}\n{piece}-->"
            case 1:
                piece, depth = f"<Folder><name>F{n}</name>\n{piece}", depth + 1
            case 2 if depth:
                piece, depth = f"</Folder>\n{piece}", depth - 1
            case 3:
                piece = piece.replace("</Placemark>", "</Placemark >")
        pieces.append(piece)
    text = document("\n".join(pieces) + "</Folder>" * depth)
    return text[: chance.randrange(len(text))] if chance.random() < 0.1 else text


def outcome(path, reuse_layouts):
    read = Document(path, ReadOptions(), reuse_layouts)
    try:
        return [
            (fields_of(form, texts, read.folder), locate(form.parts, texts[form.coordinates_at :]))
            for form, texts in read.placemarks()
        ]
    except SiipipeError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(100))
def test_layouts_read_like_the_parser(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    path = tmp_path / "random.kml"
    path.write_text(random_document(chance), encoding="utf-8")
    monkeypatch.setattr(layouts, "MISSES_BEFORE_LEARNING", 1)
    parsed = outcome(path, reuse_layouts=False)
    monkeypatch.setattr(kml_document, "BLOCK_CHARS", chance.choice([97, 1000, 2**18]))
    assert outcome(path, reuse_layouts=True) == parsed


@pytest.mark.parametrize("layout", ["geoserver", "arcgis", "extended"])
def test_most_of_a_regular_file_skips_the_parser(tmp_path, monkeypatch, layout):
    parsed, result = [], PlacemarkTexts.result
    monkeypatch.setattr(PlacemarkTexts, "result", lambda self: parsed.append(1) or result(self))
    write_kmz(tmp_path / "x.kmz", 1000, layout=layout, streets=["Via A & B"], changed_fraction=0.1)
    reading, records = read_file(tmp_path / "x.kmz")
    assert reading.labels == ["name", "ID", "QUARTIERE", "INDIRIZZO", "TELEFONO", "TIPO", "STATO"]
    assert [record["ID"] for record in records] == [f"C{n:07}" for n in range(1000)]
    assert all(record["INDIRIZZO"].startswith("Via A & B ") for record in records)
    assert sum(record["STATO"] == "Off" for record in records) == 100
    assert len(parsed) < 50


def test_a_file_cut_anywhere_fails(tmp_path):
    write_kmz(tmp_path / "x.kmz", 60, streets=["Via della Libertà"])
    whole = zipfile.ZipFile(tmp_path / "x.kmz").read("doc.kml").rstrip()
    inside_a_letter = whole.rfind("à".encode()) + 1
    for size in [
        *range(100, len(whole), 1999),
        *range(len(whole) - 40, len(whole)),
        inside_a_letter,
    ]:
        (tmp_path / "cut.kml").write_bytes(whole[:size])
        assert "cut short" in outcome(tmp_path / "cut.kml", reuse_layouts=True)
