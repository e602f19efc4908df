"""`catalog --add` and `run --all`, over a loopback CKAN."""

import json
import re

import pytest

from siipipe.operations.setup import catalog
from tests.city import places, table
from tests.fetch.ckan_site import publish_ckan
from tests.loopback import serve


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
