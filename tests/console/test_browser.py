import json
import re

import pytest
from playwright.sync_api import expect

from tests.city import BASE, kmz, places, table
from tests.console.visitor import serving
from tests.loopback import serve
from tests.shared_files import CORPUS, needs_shared

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


@needs_shared
def test_the_chargers_from_adding_to_an_approved_download(city, page):
    chargers = (CORPUS / "florence/colonninericarica_2012.kml").read_text("utf-8")
    with serve() as portal, serving(city) as address:
        page.goto(address)
        follow(page, "Add a process")
        page.get_by_label("Source").fill(portal.publish("/colonnine.kmz", kmz(chargers)))
        page.get_by_label("Name").fill("p")
        press(page, "Read the file")
        expect(page.get_by_role("heading", name="113 records")).to_be_visible()
        press(page, "Save and run")
        expect(page.get_by_text("113 records: 113 added")).to_be_visible()
        expect(page.locator(".pin")).to_have_count(113)

        edited = chargers.replace(">On<", ">Off<", 1)
        portal.publish("/colonnine.kmz", kmz(edited))
        press(page, "Run now")
        expect(page.get_by_text("113 records: 1 modified")).to_be_visible()
        follow(page, "Changes")
        expect(page.locator(".pin")).to_have_class([re.compile("modified")])
        expect(page.locator("del, ins")).to_have_text(["On", "Off"])

        portal.publish(
            "/colonnine.kmz", kmz(re.sub("(?s)<Placemark.*?</Placemark>", "", edited, count=50))
        )
        press(page, "Run now")
        follow(page, "Review it")
        expect(page.locator(".pin.removed")).to_have_count(50)
        assert len(city.values("geo:lat")) == 113
        press(page, "Approve and load")
        expect(page.get_by_text("Done.")).to_be_visible()
        expect(page.locator(".pin")).to_have_count(63)
    assert (city.status()["state"], len(city.values("geo:lat"))) == ("fine", 63)


def test_a_street_is_settled_by_keyboard(city, page):
    names = ["GINO CAPPONI", "GIULIO CAPPONI", "ALDO ROSSI", "ANNA ROSSI"]
    city.write(
        "streets.csv", table([{"COD_TOP": name[:3], "EXT_NAME": f"VIA {name}"} for name in names])
    )
    city.define('key = "ID"\nstreets = "streets.csv"')
    rows = places(2)
    rows[0]["INDIRIZZO"], rows[1]["INDIRIZZO"] = "Via A. Rossi 1", "Via G. Capponi 3"
    city.run(table(rows))
    with serving(city) as address:
        page.goto(f"{address}/streets")
        second = page.locator(".doubt").nth(1).locator("button").nth(1).get_attribute("value")
        page.keyboard.press("j")
        page.keyboard.press("2")
        expect(page.locator(".doubt")).to_have_count(1)
        page.get_by_role("button", name="Apply now").press("Enter")
        expect(page.get_by_text("Done.")).to_be_visible()
    assert city.values("sii:isIn") == {"A2": BASE + second}


def test_markup_is_text_on_the_map_and_no_page_is_wider_than_a_phone(city, page):
    markup = "<img src=x id=planted>\"'"
    rows = [row | {"NOME": markup, "INDIRIZZO": markup, "NOTA": "x" * 300} for row in places(2)]
    name = "Colonnine_per_la_ricarica_dei_veicoli_elettrici_kmz"
    city.define('key = "ID"', name)
    city.run(table(rows), name)
    page.set_viewport_size({"width": 320, "height": 800})
    tabs = ["/changes", "/versions", "/errors", "/edit", "/record?key=A1", ""]
    with serving(city) as address:
        for path in [
            "/",
            "/add",
            "/add/portal",
            "/map",
            "/streets",
            "/pairs",
            "/sparql",
            *(f"/processes/{name}{tab}" for tab in tabs),
        ]:
            page.goto(address + path)
            assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        page.locator(".pin").first.click()
        expect(page.locator(".leaflet-popup a").first).to_have_text(markup)
        expect(page.locator(".name")).to_have_text([markup])  # once, though two records have it
        expect(page.locator("#planted")).to_have_count(0)


def test_a_crowded_map_opens_up_when_clicked(city, page):
    city.define('key = "ID"')
    city.run(table(places(900)))
    with serving(city) as address:
        page.goto(f"{address}/processes/p")
        expect(page.get_by_text("900 on the map")).to_be_visible()
        page.locator(".cell").first.click()
        expect(page.locator(".pin").first).to_be_attached()
        expect(page.locator(".cell")).to_have_count(0)
        follow(page, "Changes")
        expect(page.locator(".cell.added").first).to_have_text(re.compile(r"^\+\d+$"))
        follow(page, "Settings")
        press(page, "Preview")
        expect(page.get_by_text("500 of 900 on the map")).to_be_visible()


def test_areas_are_drawn_and_a_dead_tile_address_leaves_the_grid(city, page):
    ring = [[11.2, 43.7], [11.3, 43.7], [11.3, 43.8], [11.2, 43.7]]
    park = {"type": "Polygon", "coordinates": [ring]}
    feature = {"type": "Feature", "properties": {"NOME": "Parco"}, "geometry": park}
    city.define(source="a.geojson")
    city.run(json.dumps({"type": "FeatureCollection", "features": [feature]}), source="a.geojson")
    with serve() as tiles:
        city.configure(tiles=tiles.url("/{z}/{x}/{y}.png"))
        with serving(city) as address:
            page.goto(f"{address}/processes/p", wait_until="networkidle")
            expect(page.locator("path.shape")).to_have_count(1)
            expect(page.locator(".degrees").first).to_contain_text("° E")
        assert tiles.requests
