import pytest

from siipipe.errors import SiipipeError
from tests.readers.tabular_support import read_content

WFS = 'xsi:schemaLocation="http://www.opengis.net/wfs http://schemas.opengis.net/wfs/{}/wfs.xsd"'
LONG_NAME = "urn:ogc:def:crs:EPSG::4326"


def gml(root="", system="EPSG:4326", position="2.35 48.85", fields=""):
    return f"""<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs" xmlns:c="urn:c"
        xmlns:gml="http://www.opengis.net/gml" xmlns:xlink="http://www.w3.org/1999/xlink"
        xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" {root}>
      <gml:featureMember><c:Sede><c:nome>Gelso</c:nome>{fields}<c:geom>
        <gml:Point srsName="{system}"><gml:pos>{position}</gml:pos></gml:Point>
      </c:geom></c:Sede></gml:featureMember></wfs:FeatureCollection>"""


@pytest.mark.parametrize(
    ("root", "system", "position"),
    [
        ("", "EPSG:4326", "2.35 48.85"),
        (WFS.format("1.0.0"), "EPSG:4326", "2.35 48.85"),
        (WFS.format("1.1.0"), "EPSG:4326", "48.85 2.35"),
        (WFS.format("1.1.0"), "EPSG:3035", "2888763.9 3760536.8"),
        (WFS.format("1.1.0"), "EPSG:2154", "652301.6 6861302.7"),
        (WFS.format("1.1.0"), "http://www.opengis.net/gml/srs/epsg.xml#4326", "2.35 48.85"),
        (WFS.format("1.1.0") + ' xmlns:qgs="http://www.qgis.org/gml"', "EPSG:4326", "2.35 48.85"),
        (WFS.format("1.1.0") + ' xmlns:qgs="http://www.qgis.org/gml"', LONG_NAME, "48.85 2.35"),
        ("", "http://www.opengis.net/def/crs/EPSG/0/4326", "48.85 2.35"),
    ],
)
def test_the_axes_follow_the_protocol_the_system_and_its_label(tmp_path, root, system, position):
    found = read_content(tmp_path, gml(root, system, position))
    assert found.degrees() == pytest.approx((2.35, 48.85), abs=0.01)


@pytest.mark.parametrize("root", ['numberMatched="9"', 'numberMatched="unknown" next="/2"'])
def test_one_page_is_refused(tmp_path, root):
    with pytest.raises(SiipipeError, match="only one page, with 1 of"):
        read_content(tmp_path, gml(f'{root} numberReturned="1"'))


def test_a_link_is_a_value(tmp_path):
    fields = """<c:tipo xlink:title="library" xlink:href="http://example.org/c?a=1&amp;b"/>
        <c:ente xlink:href='#e1'> </c:ente><c:sito xlink:href="http://example.org">Vai</c:sito>"""
    assert read_content(tmp_path, gml(fields=fields)).fields == [
        {"nome": "Gelso", "tipo": "http://example.org/c?a=1&b", "ente": "#e1", "sito": "Vai"}
    ]
