import lxml.etree
import shapely

from tests.city import table

CLOCKWISE = (
    "POLYGON((11 43, 11 44, 12 44, 12 43, 11 43), (11.2 43.2, 11.4 43.2, 11.2 43.4, 11.2 43.2))"
)
KEYS = ["A1", "1", "_1", "a b", "_a.20.b", "a/b", "è"]


def test_rings_run_as_rfc_7946_says_and_kml_ids_are_distinct_names(city):
    city.define('key = "ID"')
    city.run(table([{"ID": key, "WKT": CLOCKWISE} for key in KEYS]))
    area = shapely.from_geojson(city.ok("export", "p", "--format", "geojson").out).geoms[0]
    assert area.exterior.is_ccw and not area.interiors[0].is_ccw
    ids = lxml.etree.fromstring(city.ok("export", "p", "--format", "kml").out.encode()).xpath(
        "//@id"
    )
    assert len({lxml.etree.QName(one).localname for one in ids}) == len(KEYS) and "A1" in ids
