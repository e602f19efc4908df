"""Catalogues in the forms that CKAN, Opendatasoft, ArcGIS Hub and DCAT document."""

import json

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.catalog import list_datasets
from siipipe.fetch.contract import Limits
from siipipe.fetch.http import private_networks
from tests.fetch.ckan_site import publish_ckan
from tests.loopback import Answer

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
ITALIAN_CC_BY = "https://w3id.org/italia/controlled-vocabulary/licences/A21_CCBY40"
HOME = "<!DOCTYPE html><title>Open data</title>"


@pytest.fixture
def catalog(tmp_path):
    return lambda portal, *words: list_datasets(portal, words, base=tmp_path, limits=Limits())


def package(name, resource=None, **facts):
    file = {"id": "r", "format": "CSV", "url": "/a.csv"} | (resource or {})
    return {"name": name, "title": name.title(), "resources": [file]} | facts


@pytest.mark.parametrize("path", ["", "/", "/dataset", "/it/dataset/", "/api/3"])
def test_a_ckan_is_listed_page_by_page(portal, catalog, path):
    portal.publish("/", HOME)
    publish_ckan(portal, [package(f"musei-{n:02}", license_url=CC_BY) for n in range(45)])
    listed = catalog(portal.url(path))
    assert [one.source for one in listed] == [
        portal.url(f"/dataset/musei-{n:02}") for n in range(45)
    ]
    assert (listed[0].title, listed[0].formats) == ("Musei-00", ["csv"])
    assert listed[0].about["licence"] == CC_BY


def test_a_ckan_page_keeps_its_search(portal, catalog):
    publish_ckan(portal, [package("musei")])
    catalog(portal.url("/organization/comune?q=arte&tags=a b&page=3"), "d'oro")
    sent = portal.requests[-1].query
    assert (sent["q"], sent["fq"]) == ("arte d oro", 'tags:"a b" AND organization:"comune"')
    assert "page" not in sent


def test_every_word_must_be_there(portal, catalog):
    tagged = package("b", notes="I caffè storici", tags=[{"name": "Turismo"}])
    publish_ckan(portal, [package("caffe"), tagged, package("c", {"format": "PDF"})])
    assert [one.name for one in catalog(portal.url(), "CAFFE")] == ["b", "caffe"]
    assert [one.name for one in catalog(portal.url(), "caffè", "turismo")] == ["b"]
    assert "no file that siipipe reads" in catalog(portal.url())[1].problem


@pytest.mark.parametrize(
    ("facts", "resource", "expected"),
    [
        ({"license_title": "CC BY", "license_url": CC_BY}, {}, CC_BY),
        ({"license_title": "IODL 2.0"}, {}, "IODL 2.0"),
        ({"license_title": "License not specified", "license_id": "notspecified"}, {}, None),
        ({"license_title": "Other (Open)", "license_id": "other-open"}, {}, None),
        ({"license_id": "notspecified"}, {"license_type": ITALIAN_CC_BY}, ITALIAN_CC_BY),
        ({"license_title": "CC BY"}, {"license": CC_BY}, CC_BY),
        ({}, {"license_type": ITALIAN_CC_BY.replace("A21_CCBY40", "C1_Unknown")}, None),
    ],
)
def test_a_licence_is_never_invented(portal, fetch, facts, resource, expected):
    publish_ckan(portal, [package("musei", resource, **facts)])
    portal.publish("/a.csv", "a\n1\n")
    assert fetch(portal.url("/dataset/musei")).about.get("licence") == expected


def test_a_page_of_dati_gov_it(portal, fetch, catalog):
    facts = {"notes": "<p>Tutti i\nmusei &amp; altro</p>", "organization": {"title": "Comune"}}
    file = {"url": "/a.csv?format=csv&token=hush"}
    publish_ckan(portal, [package("musei", file, **facts)], root="/opendata")
    portal.publish("/a.csv", "a\n1\n")
    page = portal.url("/view-dataset/dataset?id=musei")
    assert fetch(page).about == {
        "title": "Musei",
        "description": "Tutti i musei & altro",
        "publisher": "Comune",
        "landing_page": page,
        "download_url": portal.url("/a.csv?format=csv"),
    }
    assert [one.source for one in catalog(portal.url("/view-dataset"))] == [page]
    assert fetch(catalog(portal.url())[0].source).path.read_text() == "a\n1\n"


def test_an_address_that_may_hold_a_secret_is_not_told(portal, fetch):
    publish_ckan(portal, [package("musei", {"url": "/a.csv?rlkey=hush"})])
    portal.publish("/a.csv", "a\n1\n")
    assert "download_url" not in fetch(portal.url("/dataset/musei")).about


def test_a_new_licence_is_seen_though_the_file_is_the_same(portal, fetch):
    portal.publish("/a.csv", "a\n1\n", headers={"ETag": '"1"'})
    publish_ckan(portal, [package("musei")])
    known = fetch(page := portal.url("/dataset/musei")).validators
    assert fetch(page, validators=known) is None
    publish_ckan(portal, [package("musei", license_url=CC_BY)])
    assert fetch(page, validators=known).about["licence"] == CC_BY


def test_opendatasoft(portal, fetch, catalog):
    api = "/api/explore/v2.1/catalog/datasets"
    facts = {"title": "Fontaines", "license": "CC BY", "license_url": CC_BY, "publisher": "Ville"}
    listed = [
        {"dataset_id": f"d{n}", "features": ["geo"] if n else [], "metas": {"default": facts}}
        for n in range(130)
    ]

    def page(request):
        start, size = int(request.query.get("offset", 0)), int(request.query["limit"])
        assert size <= 100
        return Answer(json.dumps({"total_count": 130, "results": listed[start:][:size]}))

    portal.route(api, page)
    portal.publish(f"{api}/d1", json.dumps(listed[1]))
    export = portal.publish(f"{api}/d1/exports/geojson", '{"features": []}')
    found = catalog(portal.url("/explore/"))
    assert [one.formats for one in found] == [["json"]] + [["geojson"]] * 129
    about = fetch(f"{found[1].source}map/?location=12,48.8,2.3").about
    assert about == found[1].about | {"download_url": export}
    assert (about["licence"], about["publisher"]) == (CC_BY, "Ville")
    portal.publish("/explore/dataset/d1/download/", '{"features": []}')
    fetch(f"{found[1].source}table/?refine.type=Wallace")
    assert portal.requests[-1].query == {"refine.type": "Wallace", "format": "geojson"}


def hub_feed(portal, layer):
    files = [
        ("ArcGIS Hub Dataset", "Web Page", "text/html", portal.url("/datasets/city::trees")),
        ("ArcGIS GeoService", "ArcGIS GeoServices REST API", "application/json", layer),
        ("GeoJSON", "GeoJSON", "application/vnd.geo+json", portal.url("/trees.geojson")),
        ("Shapefile", "ZIP", "application/zip", portal.url("/trees.zip")),
    ]
    keys = ("title", "format", "mediaType", "accessURL")
    trees = {"title": "Trees", "description": "{{description}}", "publisher": {"name": "City"}}
    trees |= {
        "license": CC_BY,
        "distribution": [dict(zip(keys, one, strict=True)) for one in files],
    }
    portal.publish("/api/feed/dcat-us/1.1.json", json.dumps({"dataset": [trees]}))


def test_arcgis_hub_leads_to_the_live_layer(portal, catalog):
    hub_feed(portal, layer := portal.url("/rest/services/Trees/FeatureServer/0"))
    [trees] = catalog(portal.publish("/", HOME))
    assert trees.source == layer
    assert trees.about == {"title": "Trees", "publisher": "City", "licence": CC_BY}


def test_a_public_catalogue_cannot_name_a_private_source(portal, catalog, monkeypatch):
    answers = {"127.0.0.1": ["93.184.216.34"], "inner.test": ["10.1.2.3"]}
    monkeypatch.setattr(private_networks, "resolve", answers.get)
    hub_feed(portal, "http://inner.test/rest/services/Trees/FeatureServer/0")
    [trees] = catalog(portal.url())
    assert (trees.source, "private" in trees.problem) == (None, True)


TURTLE = """@prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
<https://example.org/{name}> a dcat:Dataset ; dct:title "{name}"@it ;
  dct:publisher [ foaf:name "Comune" ] ;
  dcat:distribution [ dcat:accessURL <https://example.org/page> ; dcat:downloadURL <{file}> ;
    dct:format <http://publications.europa.eu/resource/authority/file-type/CSV> ;
    dct:license <https://creativecommons.org/licenses/by/4.0/> ] .
"""


@pytest.mark.parametrize("syntax", ["turtle", "xml", "json-ld", "nt"])
def test_a_dcat_file_in_any_syntax(catalog, tmp_path, syntax):
    import rdflib

    turtle = TURTLE.format(name="musei", file="https://example.org/musei")
    rdflib.Graph().parse(data=turtle).serialize(tmp_path / "catalog", syntax, encoding="utf-8")
    [musei] = catalog("catalog")
    assert (musei.source, musei.formats) == ("https://example.org/musei", ["csv"])
    assert musei.about == {"title": "musei", "publisher": "Comune", "licence": CC_BY}


def test_a_dcat_catalogue_in_pages(portal, catalog):
    onward = "<> <http://www.w3.org/ns/hydra/core#nextPage> '/2.ttl' ."
    portal.publish("/2.ttl", TURTLE.format(name="teatri", file="file:///a.csv") + onward)
    musei, teatri = catalog(
        portal.publish("/1.ttl", TURTLE.format(name="m", file="a.csv") + onward)
    )
    assert musei.source == portal.url("/a.csv")
    assert (teatri.source, "was not opened" in teatri.problem) == (None, True)


def test_what_is_no_catalogue_is_named(portal, catalog, tmp_path):
    with pytest.raises(SiipipeError, match=r"no catalogue was found.*403 Forbidden.*CKAN"):
        catalog(portal.publish("/", status=403))
    (tmp_path / "a.csv").write_text("a\n1\n")
    with pytest.raises(SiipipeError, match="no DCAT catalogue"):
        catalog("a.csv")
    (tmp_path / "a.ttl").write_text(TURTLE.format(name="a", file="a.csv")[:-30])
    with pytest.raises(SiipipeError, match="cannot be read"):
        catalog("a.ttl")
    (tmp_path / "data.json").write_text('{"dataset": [{"title": "Musei"},')
    with pytest.raises(SiipipeError, match="cannot be read"):
        catalog("data.json")
