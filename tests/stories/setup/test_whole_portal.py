"""`catalog --add` and `run --all`, over a loopback CKAN."""

import csv
import json
import re

import pytest

from siipipe.operations.setup import catalog
from tests.city import places, table
from tests.fetch.ckan_site import publish_ckan
from tests.loopback import serve
from tests.shared_files import SHARED, needs_shared


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(catalog, "PAUSE_SECONDS", 0)


def package(name, address, kind="CSV", **facts):
    file = {"id": "r", "format": kind, "url": address}
    return {"name": name, "title": name.title(), "resources": [file]} | facts


def test_adding_goes_on_past_failures_and_can_be_run_again(city, portal):
    hashed = "5bb208ed-e7ce-48c7-afc4-bf8dd15ea6fc"
    packages = [
        package("musei", portal.publish("/a.csv", table(places(3))), license_title="IODL 2.0"),
        package("gone", "/b.csv"),
        package("guida", "/a.pdf", "PDF"),
        package(hashed, "/a.csv", title="Caffè storici"),
    ]
    publish_ckan(portal, packages)
    listing = city.ok("catalog", portal.url(), "musei").out
    assert re.search(rf"Musei +csv +IODL 2.0 +{portal.url()}/dataset/musei", listing)
    city.define(process="musei")

    said = city.fails("catalog", portal.url(), "--add")
    assert "musei_2: added, 3 records" in said and "caffe_storici: added" in said
    assert re.search("Gone: not added.*404", said) and "no file that siipipe reads" in said

    portal.publish("/b.csv", table(places(2)))
    portal.requests.clear()
    again = city.siipipe("catalog", portal.url(), "--add", "--json").json
    assert [(one["process"], one["is_new"]) for one in again] == [
        ("caffe_storici", False),
        ("gone", True),
        (None, False),
        ("musei_2", False),
    ]
    assert "/a.csv" not in [request.path for request in portal.requests]
    assert "2 records" in city.ok("run", "gone").out


def test_a_key_goes_only_to_its_own_portal(city, portal, monkeypatch):
    monkeypatch.setenv("KEY", "hush-hush")
    with serve() as other:
        files = {"Here": portal, "There": other}
        listed = [
            {"title": name, "distribution": [{"downloadURL": site.publish("/a.csv", "a,b\n1,2\n")}]}
            for name, site in files.items()
        ]
        address = portal.publish("/data.json", json.dumps({"dataset": listed}))
        city.ok("catalog", address, "--add", "--header", "X-Key: ${KEY}")
        city.ok("run", "here", "there")
    assert {request.headers["X-Key"] for request in portal.requests} == {"hush-hush"}
    assert {request.headers["X-Key"] for request in other.requests} == {None}
    assert "${KEY}" in (city.root / "data/processes/here.toml").read_text()


def test_what_a_dcat_file_says_reaches_the_graph(city, portal):
    licence = "https://creativecommons.org/licenses/by/4.0/"
    file = {"downloadURL": portal.publish("/a.csv", table(places(3)))}
    dataset = {"title": 'I "musei"', "license": licence, "distribution": [file]}
    city.write("data.json", json.dumps({"dataset": [dataset]}))
    city.ok("catalog", "data.json", "--add")
    city.ok("run", "i_musei")
    found = city.select(
        "SELECT ?t ?l { ?d a dcat:Dataset; dcterms:title ?t. ?x dcterms:license ?l }"
    )
    assert {(row["t"], row["l"]) for row in found} == {('I "musei"', licence)}


@needs_shared
def test_every_real_file_gives_its_count_or_a_cause(city, portal):
    with (SHARED / "cities/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        files = list(csv.DictReader(manifest, delimiter="\t"))
    packages, expected = [], {}
    for row in files:
        name = re.sub(r"[\W_]+", "-", row["file"].lower())
        address = portal.publish(f"/{row['file']}", (SHARED / "cities" / row["file"]).read_bytes())
        packages.append(package(name, address, row["file"].rpartition(".")[2].upper()))
        expected[name] = int(row["records"])
    publish_ckan(portal, packages)

    added = city.siipipe("catalog", portal.url(), "--add", "--json").json
    city.siipipe("run", "--all")
    counts = {one["process"]: one["records"] for one in city.siipipe("status", "--json").json}
    outcomes = {one["dataset"]["name"]: one["error"] or counts[one["process"]] for one in added}
    assert outcomes.keys() == expected.keys()
    others = {name: outcome for name, outcome in outcomes.items() if outcome != expected[name]}
    # These have a local grid, or millionths of a degree, and need a setting.
    assert sorted(others) == [
        "format-tests-frictionless-issue-277-csv",
        "other-saopaulo-feiras-2013-xls",
        "other-saopaulo-feiras-2014-csv",
    ]
    assert all("are not degrees" in cause for cause in others.values())
