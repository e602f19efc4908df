import random

import pytest

from siipipe.readers import layouts
from siipipe.readers.html import description
from siipipe.readers.html.description import split_description

GEOSERVER_ROW = (
    '<li><strong><span class="atr-name">{}</span>:</strong> '
    '<span class="atr-value">{}</span></li>\n'
)
GEOSERVER = '<h4>layer</h4>\n<ul class="textattributes">\n{}</ul>'
TABLE_ROW = "<tr>\n<td>{}</td>\n<td>{}</td>\n</tr>\n"
ARCGIS = "<html><table><tr><td>Title</td></tr><tr><td><table>{}</table></td></tr></table></html>"
LAYOUTS = {
    "geoserver": (GEOSERVER, GEOSERVER_ROW),
    "arcgis": (ARCGIS, TABLE_ROW),
    "th header": ("<table><tr><th>Campo</th><th>Valore</th></tr>{}</table>", TABLE_ROW),
    "td header": ("<table><tr><td>Field Name</td><td>Field Value</td></tr>{}</table>", TABLE_ROW),
    "fme": (
        "<table><tr><th colspan=2><em>Attributes</em></th></tr>{}</table>",
        "<tr><th>{}</th><td>{}</td></tr>",
    ),
    "unclosed cells": ("<TABLE>{}</TABLE>", "<TR><TD><B>{}:</B><TD>{}</TR>"),
    "three cells": ("<table>{}</table>", "<tr><td>{}</td><td>:</td><td>{}</td></tr>"),
    "definitions": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "bold": ("{}", "<b>{}</b> = {}<br>"),
    "bold, one line": ("<p>{}</p>", "<strong>{}:</strong> {} "),
    "value below": ("{}", "<b>{}:</b><br>{}<br>"),
    "list": ("<ul>{}</ul>", "<li>{}: {}</li>"),
    "plain lines": ("{}", "{}: {}\n"),
    "xml": ("{}", "<{0}>{1}</{0}>"),
}


def written(layout, pairs):
    around, row = LAYOUTS[layout]
    return around.format("".join(row.format(*pair) for pair in pairs))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fields(layout):
    pairs = [("Via", "Sant&#39;Ilario &amp; C."), ("ORARIO", "07:30"), ("Nota", "&lt;Null&gt;")]
    fields = {"Via": "Sant'Ilario & C.", "ORARIO": "07:30", "Nota": ""}
    assert split_description(written(layout, pairs)) == (fields, None)


@pytest.mark.parametrize(
    "text",
    [
        "Attenzione: chiuso il lunedì",
        "Aperto dalle 9:30\nChiuso dalle 18:00",
        "Vedi http://example.org/?a=1&copy=2\nOppure https://example.org",
        "Il parco ha tre ingressi principali: nord\nDa ognuno si arriva al lago: in barca",
        "Due  spazi\n\ne una riga vuota",
        "Scrivere a <info@example.org> se età < 5 {0}",
    ],
)
def test_prose_stays_as_written(text):
    assert split_description(text) == ({}, text)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('Vedi <a href="http://e.org/a">la scheda</a>.', "Vedi la scheda (http://e.org/a)."),
        ("<A HREF=http://e.org/a>http://e.org/a</A>", "http://e.org/a"),
        ('<a href="mailto:a@e.org">a@e.org</a>', "a@e.org"),
        ('<img src="i.png"><p>Uno\ndue</p><!-- <b>no</b>: no --><p>tre</p>', "Uno due\ntre"),
        ("<style>p {color: red}</style><script>a<b</script>Testo", "Testo"),
        ("<font>" * 3000 + "profondo", "profondo"),
        (" <br> ", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_prose_loses_only_its_markup(html, text):
    assert split_description(html) == ({}, text)


def test_a_repeated_label_loses_no_value():
    html = written("arcgis", [("TEL", "1"), ("TEL", "1"), ("TEL", "2"), ("", "stray")])
    assert split_description(html) == ({"TEL": "1", "TEL_2": "2"}, "stray")


def test_a_cell_keeps_its_lines_and_its_picture():
    html = written("arcgis", [("ORARI", "lun<br>mar"), ("FOTO", '<img src="http://e.org/1.jpg">')])
    assert split_description(html)[0] == {"ORARI": "lun\nmar", "FOTO": "http://e.org/1.jpg"}


def test_a_table_of_one_row_under_its_header():
    html = "<table><tr><th>A<th>B<th>C<tr><td>1<td>2<td>3</table>"
    assert split_description(html) == ({"A": "1", "B": "2", "C": "3"}, None)


def test_learned_layouts_read_like_the_parser(monkeypatch):
    chance = random.Random(7)
    texts = ["", " ", "a", " b c ", "x: y", "&lt;Null&gt;", "è &amp; é", "1 < 2", "a\nb", "{1}"]
    texts += ["<i>it</i>", '<a href="http://e.org">e</a>', "a<br>b", "Field Name"]
    labels = ["A", "B", "C", "Dd", "E_1"] * 4 + texts
    samples = [
        written(layout, zip(chance.choices(labels, k=3), chance.choices(texts, k=3), strict=True))
        for layout in LAYOUTS
        for _ in range(300)
    ]

    def read_all(misses_before_learning):
        monkeypatch.setattr(layouts, "MISSES_BEFORE_LEARNING", misses_before_learning)
        monkeypatch.setattr(description, "_layouts", layouts.Layouts())
        return [split_description(html) for html in samples]

    parsed = read_all(10**9)
    assert read_all(1) == parsed
    assert description._layouts.latest is not None
