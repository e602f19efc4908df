"""A link follows a change on either side."""

import json
import shutil

import pytest

from tests.city import BASE, City
from tests.stories.links.town import districts, in_districts, links, publish, run, shops

WITHIN = 'within = ["districts"]'
AT_FIRST = in_districts([1, 2, 3, 4], [5, 6, 7, 8])
REDRAWN = in_districts([1, 2], [3, 4, 5, 6, 7, 8])


@pytest.fixture(scope="module")
def first_town(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("town"))
    run(city, "districts", districts())
    run(city, "shops", shops(), WITHIN)
    return city.root


@pytest.fixture
def town(first_town, tmp_path):
    return City(shutil.copytree(first_town, tmp_path / "town"))


def link_folders(city):
    return sorted(city.root.glob("data/Triple/Links/shops/*/"))


def test_a_redrawn_district_moves_its_shops_and_the_feed_says_so(town):
    assert links(town) == AT_FIRST
    assert (
        "links from shops: 2 triples added, 2 removed"
        in run(town, "districts", districts(11.2025)).out
    )
    assert links(town) == REDRAWN
    feed = town.root / "data/Triple/feed/shops.links.json"
    index = json.loads(feed.read_text())
    assert index["graph"] == f"{BASE}Links/shops"
    assert [(one["added"], one["removed"]) for one in index["patches"]] == [(8, 0), (2, 2)]
    assert "prevSha256" in (feed.parent / index["patches"][1]["patch"]).read_text()
    assert [one["process"] for one in town.ok("status", "--json").json] == ["districts", "shops"]
    town.ok("verify")


def test_a_change_that_moves_no_link_makes_no_folder(town):
    before = link_folders(town)
    assert "links" not in town.ok("run", "--all").out
    assert "links" not in run(town, "districts", districts(11.2046)).out
    assert link_folders(town) == before


def test_the_target_may_run_later(city):
    publish(city, "districts", districts())
    run(city, "shops", shops(), WITHIN)
    assert links(city) == set()
    assert "not loaded: 1 (districts)" in city.ok("status", "shops").out
    city.ok("run", "districts")
    assert links(city) == AT_FIRST


@pytest.mark.parametrize("on_delete", ["remove", "deprecate"])
def test_only_live_records_are_linked(town, on_delete):
    run(town, "districts", districts(keys=["west"]), f'on_delete = "{on_delete}"')
    run(town, "shops", shops(), f'{WITHIN}\non_delete = "{on_delete}"')
    run(town, "shops", shops()[1:])
    assert links(town) == in_districts([2, 3, 4])
    assert "records in no area of districts: 4 (S5; S6; S7" in town.ok("status").out


def test_links_join_what_is_live_during_a_hold(town):
    town.ok("hold", "districts")
    run(town, "districts", districts(11.2025))
    assert links(town) == AT_FIRST
    town.ok("hold", "shops")
    run(town, "shops", shops()[1:])
    town.ok("release", "districts")
    assert links(town) == REDRAWN
    town.ok("verify")


def test_a_rollback_takes_the_links_back(town):
    run(town, "districts", districts(11.2025))
    town.ok("rollback", "districts", "1")
    assert links(town) == AT_FIRST


@pytest.mark.parametrize("process", ["districts", "shops"])
def test_removing_either_side_takes_the_links_until_it_returns(town, process):
    town.ok("remove", process)
    assert links(town) == set()
    town.ok("run", "--all")
    town.ok("verify")
    file = town.root / f"data/processes/{process}.toml"
    file.write_text(file.read_text().replace("enabled = false", ""))
    town.ok("run", process)
    assert links(town) == AT_FIRST


def test_links_go_with_their_key(town):
    run(town, "shops", shops(), "")
    assert links(town) == set()
    town.ok("verify")


def test_verify_finds_an_edited_file_and_reload_mends_it(town):
    file = town.root / "data/Triple/current/shops.links.ttl"
    file.write_text(file.read_text().replace("S1>", "S9>"))
    assert "shops.links.ttl lacks" in town.fails("verify")
    town.ok("reload", "shops")
    town.ok("verify")


def test_verify_finds_links_that_have_not_followed(town):
    publish(town, "districts", districts(11.2025))
    assert town.luigi("Loaded", "--process", "districts").code == 0
    assert f"<{BASE}Links/shops> lacks" in town.fails("verify")
    assert town.luigi("LoadTriples", "--process", "districts").code == 0
    assert links(town) == REDRAWN


def test_lost_stores_and_state_cost_no_link(town):
    for folder in ("stores", "state"):
        shutil.rmtree(town.root / "data" / folder)
    assert "links from shops: 8 triples loaded" in run(town, "districts", districts(11.2025)).out
    town.ok("run", "shops")
    assert links(town) == REDRAWN


def test_a_misspelt_target_fails_the_run_until_it_is_corrected(town):
    publish(town, "shops", shops(), 'within = ["districts", "distrcts"]')
    for _ in range(2):
        assert "`distrcts`, which is no process. Did you mean `districts`?" in town.fails(
            "run", "shops"
        )
    run(town, "districts", districts(11.2025))
    assert links(town) == REDRAWN
    run(town, "shops", shops(), WITHIN)
    assert town.status("shops")["state"] == "fine"


@pytest.mark.parametrize(
    "settings", ['iri = "shop_{NOME}"', 'model = "km4cityX.ttl"', 'model = "own.ttl"']
)
def test_links_use_the_iris_that_the_model_gives(town, settings):
    town.write(
        "models/own.ttl",
        """@prefix rr: <http://www.w3.org/ns/r2rml#> .
        [] rr:logicalTable [ rr:tableName "X" ] ;
           rr:subjectMap [ rr:template "http://example.org/shop/{ID}" ; rr:class <urn:Shop> ] .
        [] rr:logicalTable [ rr:tableName "X" ] ;
           rr:subjectMap [ rr:template "zone/{ZONA}" ; rr:class <urn:Zone> ] .""",
    )
    rows = shops()
    rows[0]["ID"], rows[1]["ID"] = "caffè / 1", ".."
    publish(town, "shops", rows, f"{WITHIN}\n{settings}")
    assert "new IRI" in town.fails("run", "shops")
    town.ok("approve", "shops")
    town.ok("run", "shops")
    assert len(town.select("SELECT DISTINCT ?s { ?s gis:sfWithin [ a [] ] ; a [] }")) == 8


def test_a_circle_of_processes_runs_at_once(city):
    for name, other in (("a", "b"), ("b", "c"), ("c", "a")):
        publish(city, name, shops(), f'same_as = ["{other}"]')
    children = [city.start("siipipe", "run", name) for name in "abc"]
    assert [(child.communicate(timeout=120), child.returncode)[1] for child in children] == [0] * 3
    for name, other in (("a", "b"), ("b", "c"), ("c", "a")):
        assert links(city, name) == {f"S{n} sameAs {other}/S{n}" for n in range(1, 9)}
    city.ok("verify")


def rename(city, former, process):
    for name in (f"processes/{former}.toml", f"Dati/Servizi/{former}", f"Triple/Servizi/{former}"):
        path = city.root / "data" / name
        path.rename(path.with_stem(process))
    city.fails("run", process)
    city.ok("approve", process, "--load")


def test_a_refused_pair_stays_apart_under_a_new_name(city):
    run(city, "guide", shops("G"))
    run(city, "shops", shops(), 'same_as = ["guide"]')
    city.ok("links", "review", "shops/S1", "guide/G1", "--refuse")
    rename(city, "shops", "bakeries")  # which now sorts before the other name
    assert links(city, "bakeries") == {f"S{n} sameAs guide/G{n}" for n in range(2, 9)}


def test_no_link_leads_to_a_former_name(town):
    rename(town, "districts", "zones")
    assert links(town) == set()
    assert "`districts`, which is no process" in town.fails("run", "shops")
