"""What only a browser shows: clicks on the map, double clicks, the cursor and the way back."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.city import places, table
from tests.console.pages.test_city_map import shapes, town
from tests.console.visitor import serving

pytestmark = pytest.mark.browser

SURNAMES = ["BRUNI", "CAPPONI", "ROSSI", "VERDI"]


@pytest.fixture
def review(city, page):
    names = [f"VIA {first} {last}" for last in SURNAMES for first in ("GINO", "GIULIO")]
    city.write("streets.csv", table([{"COD_TOP": name, "EXT_NAME": name} for name in names]))
    city.define('key = "ID"\nstreets = "streets.csv"')
    rows = zip(places(4), SURNAMES, strict=True)
    city.run(table([row | {"INDIRIZZO": f"Via G. {last} 1"} for row, last in rows]))
    with serving(city) as address:
        page.goto(f"{address}/streets")
        yield page


def decided(city):
    return (city.root / "data/corrections/streets/streets.toml").read_text().split("[accepted]")[1]


def test_a_double_click_decides_one_street(city, review):
    for count in (1, 2):  # the second lands on the next page
        review.locator(".doubt button").first.hover()
        review.mouse.down(click_count=count)
        review.mouse.up(click_count=count)
        expect(review.locator(".doubt")).to_have_count(3)
        review.wait_for_load_state("networkidle")
    review.reload()
    assert (review.locator(".doubt").count(), decided(city).count("=")) == (3, 1)


def test_the_cursor_stays_where_the_decision_was_made(city, review):
    for key in "j1":
        review.keyboard.press(key)
    expect(review.locator(".doubt")).to_have_count(3)
    expect(review.locator(".doubt.current h3")).to_have_text("VIA G. ROSSI")
    expect(review.locator(".doubt.current")).to_be_focused()


def test_ctrl_enter_presses_no_other_button(city, review):
    review.get_by_role("button", name="None of these").first.press("Control+Enter")
    review.get_by_role("button", name="None of these").last.press("Enter")
    expect(review.get_by_text(re.compile("will never be linked"))).to_be_visible()
    assert "=" not in decided(city).split("[refused]")[0]


def test_the_city_map_answers_questions_and_back_finds_it_as_it_was(tmp_path, page):
    with serving(town(tmp_path)) as address:
        page.goto(f"{address}/map")
        expect(page.get_by_text("12 on the map")).to_be_visible()
        page.get_by_label("Search the map").fill("centro")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Show").click()
        page.get_by_role("button", name="What is in it?").click()
        expect(page.get_by_role("heading", name="3 records in Centro")).to_be_visible()
        page.get_by_role("button", name="What is near here?").click()
        expect(page.get_by_role("heading", name=re.compile("within 300 m"))).to_be_visible()
        view = page.evaluate("history.state")
        page.locator("#answers").get_by_role("link", name="Posto 2").click()
        expect(page.get_by_role("heading", name="Posto 2")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("heading", name=re.compile("within 300 m"))).to_be_visible()
        assert page.evaluate("history.state.zoom") == view["zoom"] > 15
        page.locator(".layers input[value=p]").uncheck()
        expect(page.locator(".pin")).to_have_count(0)


def test_the_base_map_waits_for_a_click_and_is_remembered(tmp_path, browser):
    asked = []
    with serving(town(tmp_path)) as address, browser.new_context() as context:
        context.route(
            re.compile("^https:"), lambda route: asked.append(route.request.url) or route.abort()
        )
        page = context.new_page()
        page.goto(f"{address}/map", wait_until="networkidle")
        assert not asked
        page.get_by_role("button", name="Base map").click()
        expect(page.get_by_text("© OpenStreetMap contributors")).to_be_visible()
        page.goto(f"{address}/processes/p", wait_until="networkidle")
        expect(page.get_by_role("button", name="Base map", pressed=True)).to_be_visible()
    assert asked
    assert all(url.startswith("https://tile.openstreetmap.org/") for url in asked)


def test_a_line_is_clicked_and_records_on_one_spot_are_all_listed(city, page):
    corner = {"type": "Point", "coordinates": [11.2, 43.8]}
    line = {"type": "LineString", "coordinates": [[11.2, 43.7], [11.4, 43.7]]}
    city.define(source="a.geojson")
    city.run(shapes(Linea=line, Uno=corner, Due=corner, Tre=corner), source="a.geojson")
    with serving(city) as address:
        page.goto(f"{address}/processes/p")
        box = page.locator("path.shape").bounding_box()
        page.mouse.click(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
        expect(page.locator(".leaflet-popup a:not([role])")).to_have_text(["Linea"])
        page.locator(".pin", has=page.locator(".sharers")).last.dispatch_event("click")
        expect(page.locator(".places a")).to_have_count(3)
        page.wait_for_function("""() => {
            const [popup, map] = [".leaflet-popup", ".map"].map(
                (part) => document.querySelector(part).getBoundingClientRect());
            return popup.top >= map.top && popup.left >= map.left;
        }""")


def test_a_search_shows_its_results_and_an_edit_is_not_left_unasked(city, page):
    city.define('key = "ID"')
    city.run(table(places(30)))
    with serving(city) as address:
        page.goto(f"{address}/processes/p")
        page.get_by_label("Search every field").fill("pruno 17")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Posto 17")).to_be_in_viewport()
        page.goto(f"{address}/processes/p/edit")
        page.locator("textarea").press_sequentially("# mine")
        asked = []
        page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.dismiss())
        page.get_by_role("link", name="Records").click(no_wait_after=True)
        expect(page.locator("textarea")).to_have_value(re.compile("# mine"))
        assert asked == ["beforeunload"]


def test_a_long_query_goes_by_post_and_the_caret_finds_a_fault(tmp_path, page):
    with serving(town(tmp_path)) as address:
        page.goto(f"{address}/sparql")
        padding = json.dumps("x" * 100_000)
        page.get_by_label("Query").fill(
            f"SELECT ?o {{ ?s geo:lat ?o FILTER(?o != {padding} || true) }}"
        )
        page.get_by_label("Query").press("Control+Enter")
        expect(page.get_by_role("heading", name=re.compile("12 rows"))).to_be_visible()
        assert page.url == f"{address}/sparql"
        page.get_by_label("Query").fill("#\nSELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }")
        page.get_by_label("Query").press("Control+Enter")
        expect(page.get_by_text("goes in GROUP BY")).to_be_visible()
        assert page.evaluate("document.activeElement.selectionStart") == 2
