import subprocess
import sys
import zipfile

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from tests.city import CASES
from tests.readers.kml.helpers import document, read_file, read_text

POINT = "<Point><coordinates>11.5,43.5</coordinates></Point>"
AT = {"lon": "11.5", "lat": "43.5"}


def placemark(name, inside=""):
    return f"<Placemark><name>{name}</name>{inside}{POINT}</Placemark>\n"


def data(**fields):
    rows = (f'<Data name="{k}"><value>{v}</value></Data>' for k, v in fields.items())
    return f"<ExtendedData>{''.join(rows)}</ExtendedData>"


def link(address):
    return f"<NetworkLink><Link><href>{address}</href></Link></NetworkLink>"


def test_fields_of_a_second_schema():
    assert read_file(CASES / "01-two-schemas.kml")[1] == [
        {"lon": "11.25", "lat": "43.78", "name": "Colonnina Nord", "PRESE": "4"},
        {"lon": "11.26", "lat": "43.76", "name": "Rastrelliera Sud", "STALLI": "12"},
    ]


def test_labelled_lines():
    (record,) = read_file(CASES / "03-description-pairs.kml")[1]
    assert record == {
        **{"lon": "11.22", "lat": "43.78", "name": "Colonnina Ovest"},
        **{"description": "Punto di ricarica", "VIA": "Via dell'Olmo Storto"},
        **{"ORARIO": "07:30-19:00", "TARIFFA": "1 ora = 2 €"},
    }


def test_whitespace_in_coordinates():
    point, line = read_file(CASES / "05-coordinate-spacing.kml")[1]
    assert point == {"lon": "11.24", "lat": "43.79", "name": "Fontanello"}
    assert line["wkt"] == "LINESTRING (11.20 43.70, 11.21 43.71, 11.22 43.72)"


def test_an_undeclared_prefix_is_a_warning_unless_the_file_is_cut(tmp_path):
    path = CASES / "06-undeclared-prefix.kml"
    reading, records = read_file(path)
    assert records == [{"lon": "11.27", "lat": "43.765", "name": "Parcheggio Lungofiume"}]
    assert "xsi" in reading.warnings[0]
    with pytest.raises(SiipipeError, match="cut short"):
        read_text(tmp_path, path.read_text().replace("</kml>", ""))


def test_an_undeclared_prefix_on_every_element(tmp_path):
    text = "<k:kml><k:Placemark><k:name>A</k:name></k:Placemark></k:kml>"
    assert [record["name"] for record in read_text(tmp_path, text)[1]] == ["A"]


def test_linked_members_are_read_once():
    reading, records = read_file(CASES / "08-linked-layers.kmz")
    assert [(r["name"], r["lat"]) for r in records] == [
        ("Varco Nord", "43.8"),
        ("Varco Sud", "43.74"),
    ]
    assert not reading.warnings


def test_links_are_reported_and_never_opened(tmp_path):
    (tmp_path / "local.kml").write_text(document(placemark("Private")))
    for address in ("https://example.org/real.kmz", tmp_path / "local.kml", "local.kml"):
        with pytest.raises(SiipipeError, match=f"only a link to {address}"):
            read_text(tmp_path, document(link(address)))
        reading, records = read_text(tmp_path, document(link(address) + placemark("A")))
        assert len(records) == 1
        assert str(address) in reading.warnings[0]


@pytest.mark.parametrize("broken", ["", "<html><body>Errore</body></html>", "Errore", "<kml><Doc"])
def test_one_broken_member_fails_the_archive(tmp_path, broken):
    with zipfile.ZipFile(tmp_path / "x.kmz", "w") as archive:
        archive.writestr("a.kml", document(placemark("A")))
        archive.writestr("b.kml", broken)
    with pytest.raises(SiipipeError, match=r"b\.kml"):
        read_file(tmp_path / "x.kmz")


def test_no_placemarks_is_an_empty_table(tmp_path):
    assert read_text(tmp_path, document(""))[1] == []


def test_folders_and_layers(tmp_path):
    inner = f"<Document><name>D</name><Folder><name>Nord</name>{placemark('A')}</Folder></Document>"
    text = document(f"<Folder><name>Zone</name>{inner}{placemark('B')}</Folder>{placemark('C')}")
    assert [r.get("folder") for r in read_text(tmp_path, text)[1]] == ["Zone/Nord", "Zone", None]
    assert [r["name"] for r in read_text(tmp_path, text, layer="nord")[1]] == ["A"]
    with pytest.raises(SiipipeError, match="Did you mean `Nord`"):
        read_text(tmp_path, text, layer="Nort")


def test_two_sources_of_one_label(tmp_path):
    described = "<description>TEL: 1\nVIA: Po</description><address>Po 1</address>"
    (record,) = read_text(tmp_path, document(placemark("A", described + data(TEL=2, VIA="Po"))))[1]
    assert record == AT | {"name": "A", "TEL": "2", "TEL_2": "1", "VIA": "Po", "address": "Po 1"}


def test_the_copy_that_my_maps_writes_is_not_text(tmp_path):
    described = '<description><![CDATA[<img src="x"><br>Note: a<br>b]]></description>'
    (record,) = read_text(tmp_path, document(placemark("A", described + data(Note="a\nb"))))[1]
    assert record == AT | {"name": "A", "Note": "a\nb"}


def test_xml_children_of_a_description(tmp_path):
    children = "<Document>7</Document><Style>gotico</Style><address>Po</address>"
    described = f"<description>{children}</description>"
    (record,) = read_text(tmp_path, document(placemark("A", described)))[1]
    assert record == AT | {"name": "A", "Document": "7", "Style": "gotico", "address": "Po"}


@pytest.mark.parametrize("name", ["fonti.73", "fonti.fid--31a_13e_7", "FARMACIE.2", "kml_4"])
def test_generated_names(tmp_path, name):
    reading, _ = read_text(tmp_path, document(placemark(name, data(FID=0, ID=4))))
    assert reading.generated == ["name", "FID"]
    reading, records = read_text(tmp_path, document(placemark(name) + placemark("Duomo")))
    assert records == [AT | {"generated_name": name}, AT | {"name": "Duomo"}]
    assert reading.generated == ["generated_name"]
    _, records = read_text(tmp_path, document(placemark(name, data(name="Duomo"))))
    assert records == [AT | {"generated_name": name, "name": "Duomo"}]


def test_names_that_are_generated_only_if_all_are(tmp_path):
    for name, field in (("7", data(FID=7)), ("Consolati.7", data(FID="Consolati.Via Po"))):
        body = placemark(name, field)
        assert read_text(tmp_path, document(body))[0].generated == ["name", "FID"]
        assert read_text(tmp_path, document(body + placemark("Duomo")))[0].generated == ["FID"]


@pytest.mark.parametrize("name", ["Q.3", "SS.67", "Lotto.2", "km.12", "Via Po n.5", "3.14", "12"])
def test_real_names(tmp_path, name):
    assert read_text(tmp_path, document(placemark(name, data(FID="nord"))))[0].generated == []


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("UTF-16", "utf-8"), ("ISO-8859-1", "cp1252")],
)
def test_encodings_and_line_ends(tmp_path, declared, encoding):
    body = document(placemark("Città €", data(A="a\r\nb")))
    text = f'\n<?xml version="1.0" encoding="{declared}"?>{body}'
    assert read_text(tmp_path, text.encode(encoding))[1] == [AT | {"name": "Città €", "A": "a\nb"}]


def test_a_false_encoding_names_the_key_that_fixes_it(tmp_path):
    text = document(placemark("Città")).encode("cp1252")
    with pytest.raises(SiipipeError, match="encoding = "):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, encoding="cp1252")[1][0]["name"] == "Città"
    with pytest.raises(SiipipeError, match="not known"):
        read_text(tmp_path, text, encoding="klingon")


def test_entities_are_bounded_and_never_fetched(tmp_path):
    def with_entities(declarations):
        return f"<!DOCTYPE kml [{declarations}]>{document(placemark('&e0;'))}"

    assert read_text(tmp_path, with_entities('<!ENTITY e0 "Po">'))[1][0]["name"] == "Po"
    (tmp_path / "secret").write_text("private")
    external = f'<!ENTITY e0 SYSTEM "{(tmp_path / "secret").as_uri()}">'
    growing = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(10))
    for declarations in (external, growing + '<!ENTITY e10 "ha">'):
        with pytest.raises(SiipipeError, match="not well-formed"):
            read_text(tmp_path, with_entities(declarations))


@pytest.mark.parametrize("depth", [101, 5000])
def test_nesting_limit(tmp_path, depth):
    in_folders = "<Folder>" * depth + placemark("A") + "</Folder>" * depth
    in_shapes = placemark("A", "<MultiGeometry>" * depth + "</MultiGeometry>" * depth)
    for body in (in_folders, in_shapes):
        with pytest.raises(SiipipeError, match="max_nesting"):
            read_text(tmp_path, document(body))


def test_field_limit(tmp_path):
    with pytest.raises(SiipipeError, match="max_fields"):
        read_text(tmp_path, document(placemark("A", data(B=1, C=2))), limits=Limits(max_fields=2))


def test_points_need_no_heavy_library():
    script = (
        "import sys; from tests.readers.kml.helpers import read_file; read_file(sys.argv[1]);"
        "print(*{'numpy', 'shapely', 'pyproj'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, CASES / "01-two-schemas.kml"]
    assert subprocess.check_output(command, cwd=CASES.parents[1]).split() == []
