import csv
import hashlib
import io
import random
from itertools import product
from urllib.parse import quote, urljoin

import pytest

from siipipe import files
from siipipe.operations.browsing.map_view import MAX_MARKERS
from tests.city import City, places, table, triples
from tests.console.visitor import Visitor, words


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Three versions of 30 records. The third undoes the second's edit of A2."""
    city, rows = City(tmp_path_factory.mktemp("story")), places(31)
    city.define('key = "ID"')
    city.run(table(rows[:30]))
    rows[1]["STATO"], rows[2]["lon"] = "Off", "11.2035"
    city.run(table(rows[1:]))
    rows[1]["STATO"] = "On"
    city.run(table(rows[1:]))
    return city, Visitor(city)


def keys(page):
    return page.xpath("//@data-record-key")


def kinds(page):
    items = page.xpath("//li[@data-record-key]")
    return {one.get("data-record-key"): words(one.find_class("badge")[0]) for one in items}


def test_an_empty_workspace_says_how_to_begin(city):
    visitor = Visitor(city)
    assert "Start with one dataset" in visitor.text("/")
    assert "No street needs a decision" in visitor.text("/streets")
    city.define()
    for tab in ("", "/changes", "/versions"):
        assert "No version yet" in visitor.text(f"/processes/p{tab}")


def test_the_overview_puts_problems_first_and_follows_commands(city):
    visitor = Visitor(city)

    def states():
        rows = visitor.page("/").xpath("//tbody/tr")
        return [(words(row[1][0]), words(row[0])) for row in rows]

    city.define(process="a")
    city.define(process="z", source="gone.csv")
    assert states() == [("a", "new"), ("z", "new")]
    city.run(table(places(3)), "a")
    city.fails("run", "z")
    assert states() == [("z", "failed"), ("a", "fine")]
    assert "Downloading failed. gone.csv" in visitor.text("/")
    assert "there is no file" in visitor.text("/processes/z/errors")
    city.ok("hold", "a")
    assert states() == [("z", "failed"), ("a", "on hold")]
    city.define("enabled = false", process="z")
    assert states() == [("a", "on hold"), ("z", "disabled")]


def test_a_broken_process_file_is_explained_on_each_of_its_pages(city):
    city.define()
    city.run(table(places(3)))
    city.define('perod = "1h"')
    for tab in ("", "/changes", "/versions", "/errors", "/edit"):
        assert "Did you mean period" in Visitor(city).text(f"/processes/p{tab}")


def test_records_are_paged_and_searched(story):
    _, visitor = story
    pages = [keys(visitor.page(f"/processes/p?page={number}")) for number in (1, 2, 99)]
    assert sorted(pages[0] + pages[1]) == sorted(f"A{number}" for number in range(2, 32))
    assert pages[2] == pages[1]
    assert keys(visitor.page("/processes/p?q=PRUNO+17")) == ["A17"]
    assert keys(visitor.page("/processes/p?q=off&version=2")) == ["A2"]
    assert keys(visitor.page("/processes/p?q=indirizzo")) == [], "a label is no value"
    assert keys(visitor.page("/processes/p?q=%25'%00")) == []


def test_changes_between_any_two_versions(story):
    _, visitor = story
    second = visitor.page("/processes/p/changes?to=2")
    assert kinds(second) == {"A31": "added", "A2": "modified", "A3": "moved", "A1": "removed"}
    assert "STATO On → Off" in words(second)
    assert kinds(visitor.page("/processes/p/changes")) == {"A2": "modified"}
    net = {"A31": "added", "A3": "moved", "A1": "removed"}
    assert kinds(visitor.page("/processes/p/changes?from=1&to=3")) == net
    back = {"A1": "added", "A3": "moved", "A31": "removed"}
    assert kinds(visitor.page("/processes/p/changes?from=3&to=1")) == back
    assert "No record differs" in visitor.text("/processes/p/changes?from=2&to=2")
    [moved] = visitor.client.get("/processes/p/changes.json?from=1&kind=moved").json["markers"]
    assert (moved["from"], moved["at"]) == ([43.703, 11.203], [43.703, 11.2035])


def test_the_changes_agree_with_the_command_between_all_versions(city):
    chance, visitor = random.Random(0), Visitor(city)
    city.define('key = "ID"\nmax_removed = 1')
    for _ in range(5):
        rows = chance.sample(places(12), 9)
        for row in rows:
            row["STATO"], row["ERA"] = chance.sample(["On", "Off"], 2)
            row["lon"] = chance.choice([row["lon"], row["lon"], f"{row['lon']}1"])
        city.run(table(rows))
    for start, end in product(range(1, 6), repeat=2):
        diff = city.ok("diff", "p", start, end, "--json").json
        expected = {
            record["key"]: ("moved" if record.get("moved_from") else kind, record["lon"])
            for kind in ("added", "modified", "removed")
            for record in diff[kind]
        }
        page = visitor.page(f"/processes/p/changes?from={start}&to={end}")
        assert kinds(page) == {key: kind for key, (kind, _) in expected.items()}
        pins = visitor.client.get(f"/processes/p/changes.json?from={start}&to={end}").json
        assert {pin["key"]: (pin["kind"], pin["at"][1]) for pin in pins["markers"]} == expected


def test_an_unknown_filter_hides_nothing(story):
    _, visitor = story
    assert kinds(visitor.page("/processes/p/changes?kind=")) == {"A2": "modified"}
    assert len(visitor.page("/?state=").xpath("//tbody/tr")) == 1


def test_a_change_far_into_a_long_value_is_shown(city):
    city.define('key = "ID"')
    for ending in ("open", "shut"):
        city.run(table([places(1)[0] | {"NOTA": f"{'word ' * 200}{ending}"}]))
    old, new = Visitor(city).page("/processes/p/changes").xpath("//del/text() | //ins/text()")
    assert (old, new) == (f"…{'word ' * 10}open", f"…{'word ' * 10}shut")


def test_an_earlier_version_is_not_shown_with_the_newest_figures(story):
    _, visitor = story
    assert visitor.page("/processes/p?version=3").find_class("facts")
    assert not visitor.page("/processes/p?version=1").find_class("facts")


def test_an_imported_process_shows_its_own_source_and_dates(city):
    city.define(source="https://anna:hunter2@example.org/p.csv")
    city.write("archive/2014-05-12T103311Z.csv", table(places(3)))
    city.ok("import", "p", "archive")
    page = Visitor(city).page("/processes/p")
    assert words(page.find_class("source")[0]).endswith("example.org/p.csv")
    assert "hunter2" not in words(page)
    assert "Changed 2014-05-12" in words(page)


def test_a_removed_process_is_not_counted_in_the_graph(city):
    visitor = Visitor(city)
    city.define()
    city.run(table(places(3)))
    city.define("enabled = false")
    assert "still in the graph" in visitor.text("/processes/p")
    assert f"3 records · {len(city.graph())} triples" in visitor.text("/")
    city.ok("remove", "p")
    assert "None of its triples is in the graph" in visitor.text("/processes/p")
    assert "Run now" not in visitor.text("/processes/p")
    assert "3 records · 0 triples" in visitor.text("/")


def test_a_record_has_its_history_and_triples(story):
    _, visitor = story
    text = visitor.text("/processes/p/record?key=A2")
    assert text.index("STATO Off → On") < text.index("STATO On → Off")
    assert 'v:street-address "Via del Pruno 2"' in text
    assert "Posto 1 removed" in visitor.text("/processes/p/record?key=A1")


@pytest.mark.parametrize(
    "address",
    [
        "/processes/q",
        "/processes/..%2Fp",
        "/processes/p?version=never",
        "/processes/p/record?key=B",
        "/processes/p/changes?to=held",
        "/processes/p/versions/1/pdf",
        "/Servizi/p/../changes.rdfp",
    ],
)
def test_what_is_not_there_is_not_found(story, address):
    assert "There is no such page" in story[1].text(address, 404)


def test_each_version_can_be_downloaded(story):
    city, visitor = story

    def download(version, file_format):
        with visitor.client.get(f"/processes/p/versions/{version}/{file_format}") as answer:
            assert answer.headers["Content-Disposition"].startswith("attachment")
            return answer.text

    assert download(1, "original") == table(places(30))
    assert download(2, "geojson") == city.ok("export", "p", "--as-of=2", "--format=geojson").out
    assert triples(download(3, "turtle")) == city.graph()


def test_the_feeds_relative_paths_lead_to_its_patches(story):
    _, visitor = story
    with visitor.client.get("/feed/p.json") as feed:
        patches = feed.json["patches"]
    assert len(patches) == 3
    for patch in patches:
        with visitor.client.get(urljoin("/feed/p.json", patch["patch"])) as answer:
            assert hashlib.sha256(answer.data).hexdigest() == patch["sha256"]


def test_metrics_give_age_and_failure(city):
    city.define()
    city.define(process="z", source="gone.csv")
    city.run(table(places(3)))
    city.fails("run", "z")
    lines = Visitor(city).client.get("/metrics").text.splitlines()
    values = dict(line.removeprefix("siipipe_process_").rsplit(" ", 1) for line in lines)
    assert (values['failed{process="p"}'], values['failed{process="z"}']) == ("0", "1")
    assert 0 <= int(values['check_age_seconds{process="p"}']) < 60
    assert values['state{process="p",state="fine"}'] == "1"
    assert values['records{process="p"}'] == "3"


def test_a_crowded_map_gives_counts_until_it_is_zoomed_in(city):
    city.define('key = "ID"')
    city.run(table(places(MAX_MARKERS + 1)))
    get = Visitor(city).client.get
    cells = get("/processes/p/map.json?box=11,43,13,45&zoom=9").json["cells"]
    assert len(cells) < 20
    assert sum(count for *_, count in cells) == MAX_MARKERS + 1
    changed = get("/processes/p/changes.json?box=11,43,13,45&zoom=9").json["cells"]
    assert ({cell[2] for cell in cells}, {cell[2] for cell in changed}) == ({"record"}, {"added"})
    near = get("/processes/p/map.json?box=11,43,11.2025,45&zoom=16").json["markers"]
    assert {marker["key"] for marker in near} == {"A1", "A2"}
    assert get("/processes/p/map.json?box=1,2,3").status_code == 400


def test_markup_quotes_and_formulas_stay_text(city):
    markup, formula = "<blink x='\"'>&amp;`a`{{7*7}}</textarea>", "=1+1"
    rows = [row | {markup: markup, "NOME": markup, "F": formula} for row in places(2)]
    rows[0] |= {"ID": markup, "INDIRIZZO": markup}
    city.define('key = "ID"')
    city.run(table(rows))
    rows[0][markup] = markup * 2
    city.run(table(rows))
    visitor, key = Visitor(city), quote(city.changes()["modified"][0], safe="")
    query = quote("SELECT * { ?s v:organization-name ?name }")
    for address in ("", f"?q={quote(markup)}", "/changes", "/changes?to=1", f"/record?key={key}"):
        page = visitor.page(f"/processes/p{address}")
        assert markup in words(page)
        assert not page.xpath("//blink")
    for html in (
        visitor.client.get(f"/sparql?query={query}", headers={"Accept": "text/html"}).text,
        visitor.post("/add", name="q", source="source.csv").text,
    ):
        assert "&lt;blink" in html
        assert "<blink" not in html
    with visitor.client.get("/processes/p/versions/2/csv") as answer:
        assert {row["F"] for row in csv.DictReader(io.StringIO(answer.text))} == {f"'{formula}"}


def test_pages_need_neither_the_triple_store_nor_the_process_lock(story):
    city, visitor = story
    data = city.root / "data"
    with files.lock(data / "stores/oxigraph.lock"), files.lock(data / "state/processes/p/lock"):
        for tab in ("", "/changes", "/versions", "/errors", "/edit", "/record?key=A2"):
            assert "Hold" in visitor.text(f"/processes/p{tab}")


def test_an_edit_that_duckdbs_hash_cannot_see_is_shown(city):
    city.define('key = "ID"')
    for note in ("xxxxa1234567a12345678", "another", "xxxxh1234567l12345678"):
        city.run(f"ID,NOTA\nA1,{note}\n")
    assert kinds(Visitor(city).page("/processes/p/changes?from=1&to=3")) == {"A1": "modified"}
