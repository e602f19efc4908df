"""Adding datasets from a portal's catalogue."""

import lxml.html
import pytest

from tests.city import places, table
from tests.console.visitor import Visitor
from tests.fetch.ckan_site import publish_ckan


def test_the_ticked_datasets_become_processes(city, portal):
    file = {"id": "r", "format": "CSV", "url": portal.publish("/a.csv", table(places(3)))}
    names = ["musei", "parchi"]
    publish_ckan(portal, [{"name": name, "title": name, "resources": [file]} for name in names])
    visitor = Visitor(city)
    listing = lxml.html.fromstring(visitor.post("/add/portal", portal=portal.url()).text)
    _, parks = listing.xpath("//input[@name='source']/@value")
    assert "3 records" in visitor.post("/add/portal", portal=portal.url(), source=parks).text
    assert [path.stem for path in city.root.glob("data/processes/*")] == ["parchi"]
    assert "3 added" in city.run(process="parchi").out


@pytest.mark.parametrize("address", ["luigi.cfg", "http://127.0.0.1:0/${HOME}"])
def test_a_portal_must_be_a_plain_web_address(city, address):
    answer = Visitor(city).post("/add/portal", portal=address)
    assert (answer.status_code, "plain http" in answer.text) == (422, True)
