import csv
import io
import json
import zipfile

import pytest
from lxml import etree

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.services import pages
from tests.loopback import Answer, serve

LAYER = "/arcgis/rest/services/Salute/FeatureServer/0"
WFS = "/ows?service=WFS&request=GetFeature&typeName=sit:musei&maxFeatures=2"
ROWS = list(range(7))
CAP = 3
PLACE = "<kml><Placemark><name>{}</name></Placemark></kml>"


def as_json(value):
    return Answer(json.dumps(value), headers={"ETag": '"page"'})


def window(request, offset_name, rows=ROWS):
    return rows[int(request.query.get(offset_name, 0)) :][:CAP]


def arcgis(offsets="work", count=7):
    def respond(request):
        query = request.query
        if "returnCountOnly" in query and count:
            return as_json({"count": count})
        if "returnIdsOnly" in query:
            return as_json({"objectIds": ROWS})
        if "resultOffset" in query and offsets == "refused":
            return as_json({"error": {"code": 400, "message": "Pagination is not supported."}})
        if "objectIds" in query:
            rows, more = [int(n) for n in query["objectIds"].split(",")], {}
        else:
            rows = window(request, "resultOffset" if offsets == "work" else "")
            more = {"exceededTransferLimit": True} if rows and rows[-1] != ROWS[-1] else {}
        features = [{"attributes": {"n": n}} for n in rows]
        if query["f"] == "geojson":
            return as_json({"type": "FeatureCollection", "features": features, "properties": more})
        return as_json({"spatialReference": {"wkid": 4326}, "features": features, **more})

    return respond


@pytest.mark.parametrize("offsets", ["work", "ignored", "refused"])
@pytest.mark.parametrize("count", [7, None])
@pytest.mark.parametrize("ending", ["", "/query?f=geojson&resultRecordCount=2&resultOffset=4"])
def test_an_arcgis_layer_is_read_whole(portal, fetch, offsets, count, ending):
    portal.publish(LAYER, '{"name": "Farmacie"}')
    portal.route(f"{LAYER}/query", arcgis(offsets, count))
    fetched = fetch(portal.url(LAYER + ending))
    whole = json.loads(fetched.path.read_text())
    assert [feature["attributes"]["n"] for feature in whole.pop("features")] == ROWS
    assert list(whole) == ["type" if ending else "spatialReference"]
    assert fetched.published_name == ("Farmacie.geojson" if ending else "Farmacie.json")
    assert fetched.validators == {}


def test_fewer_records_than_counted_are_refused(portal, fetch):
    with pytest.raises(TemporaryError, match="counts 9 records but sent 7"):
        fetch(portal.route(f"{LAYER}/query", arcgis(count=9)))


def test_a_whole_arcgis_service_lists_its_layers(portal, fetch):
    layers = [{"id": 0, "name": "Farmacie"}, {"id": 3, "name": "Ospedali"}]
    with pytest.raises(SiipipeError, match="FeatureServer/3  'Ospedali'"):
        fetch(portal.publish(LAYER[:-2], json.dumps({"layers": layers})))


def test_a_short_link_to_a_service_is_read_whole(portal, fetch):
    target = portal.route(f"{LAYER}/query", arcgis()) + "?f=json"
    fetched = fetch(portal.publish("/short", status=302, headers={"Location": target}))
    assert len(json.loads(fetched.path.read_text())["features"]) == len(ROWS)


def wfs(version, rows=ROWS, can_page=True):
    def respond(request):
        query, page = request.query, window(request, "startIndex", rows)
        if "startIndex" in query and not can_page:
            return Answer("<ExceptionReport><ExceptionText>No primary key</ExceptionText>", 400)
        if query.get("outputFormat") == "json":
            return as_json({"totalFeatures": len(rows), "features": [{"id": n} for n in page]})
        if query.get("outputFormat") == "csv":
            return Answer("n,note\r\n" + "".join(f'{n},"a\nb"\r\n' for n in page))
        if "outputFormat" in query:
            return Answer(b"PK\x03\x04")
        features = [f"<s:m><s:n>{n}</s:n><s:t>è</s:t></s:m>" for n in page]
        if "resultType" in query:
            counts, body = f'numberOfFeatures="{len(rows)}"', ""
        elif version == 2:
            counts = f'numberMatched="{len(rows)}" numberReturned="{len(page)}"'
            body = "".join(f"<member>{feature}</member>" for feature in features)
        else:
            counts = f'numberOfFeatures="{len(page)}"'
            body = f"<featureMembers>{''.join(features)}</featureMembers>"
        spaces = 'xmlns="http://www.opengis.net/wfs" xmlns:s="urn:s"'
        return Answer(f"<FeatureCollection {spaces} {counts}>{body}</FeatureCollection>")

    return respond


@pytest.mark.parametrize("version", [1, 2])
def test_wfs_gml_is_read_whole(portal, fetch, version):
    portal.route("/ows", wfs(version))
    fetched = fetch(portal.url(WFS))
    root = etree.parse(fetched.path).getroot()
    assert ["".join(member.itertext()) for member in root] == [f"{n}è" for n in ROWS]
    assert (fetched.published_name, root.get("numberReturned")) == ("musei.gml", None)
    assert "maxFeatures" not in portal.requests[0].query


def test_wfs_json_and_csv_are_read_whole(portal, fetch):
    portal.route("/ows", wfs(1))
    whole = json.loads(fetch(portal.url(f"{WFS}&outputFormat=json")).path.read_text())
    assert whole == {"features": [{"id": n} for n in ROWS]}
    table = fetch(portal.url(f"{WFS}&outputFormat=csv")).path.read_text()
    assert list(csv.reader(io.StringIO(table)))[1:] == [[str(n), "a\nb"] for n in ROWS]


@pytest.mark.parametrize("version", [1, 2])
def test_a_wfs_that_cannot_page_is_refused_only_if_it_must(portal, fetch, version):
    portal.route("/ows", wfs(version, ROWS[:2], can_page=False))
    assert len(etree.parse(fetch(portal.url(WFS)).path).findall(".//{urn:s}m")) == 2
    portal.route("/ows", wfs(version, can_page=False))
    with pytest.raises(SiipipeError, match=r"No primary key.*sortBy"):
        fetch(portal.url(WFS))


def test_a_wfs_shapefile_is_accepted_only_whole(portal, fetch):
    portal.route("/ows", wfs(2, ROWS[:2]))
    assert fetch(portal.url(f"{WFS}&outputFormat=SHAPE-ZIP")).published_name == "musei.zip"
    portal.route("/ows", wfs(2))
    with pytest.raises(SiipipeError, match="outputFormat=application/json"):
        fetch(portal.url(f"{WFS}&outputFormat=SHAPE-ZIP"))


def socrata(request):
    if request.query.get("$select") == "count(*)":
        return as_json([{"count": "7"}])
    assert request.query["$order"] == ":id"
    page = window(request, "$offset")
    if request.path.endswith(".csv"):
        return Answer('"n"\n' + "".join(f'"{n}"\n' for n in page))
    return Answer("[" + ",".join(f'{{"n":{n}.50}}' for n in page) + "]")


def test_socrata_is_read_whole_with_numbers_as_written(portal, fetch):
    listed = fetch(portal.route("/resource/ab12-cd34.json", socrata)).path.read_text()
    assert json.loads(listed, parse_float=str) == [{"n": f"{n}.50"} for n in ROWS]
    table = fetch(portal.route("/resource/ab12-cd34.csv", socrata) + "?$limit=2").path.read_text()
    assert table.split() == ['"n"', *(f'"{n}"' for n in ROWS)]


def test_a_ckan_datastore_is_read_whole(portal, fetch):
    def respond(request):
        records = [{"_id": n} for n in window(request, "offset")]
        return as_json({"success": True, "result": {"records": records, "total": 7}})

    source = portal.route("/api/3/action/datastore_search", respond) + "?resource_id=r&limit=5"
    assert json.loads(fetch(source).path.read_text()) == [{"_id": n} for n in ROWS]


def test_endless_pages_end(portal, fetch, monkeypatch):
    def endless(padding):
        return lambda request: as_json([{"n": request.query.get("$offset"), "x": "x" * padding}])

    with pytest.raises(SiipipeError, match="same records"):
        fetch(portal.publish("/resource/ab12-cd34.json", '[{"n": 1}]'))
    with pytest.raises(SiipipeError, match="max_download_mb"):
        fetch(portal.route("/resource/ab12-cd34.json", endless(300_000)), max_download_mb=1)
    with pytest.raises(TemporaryError, match="max_download_seconds"):
        fetch(portal.route("/resource/ab12-cd34.json", endless(0)), max_download_seconds=0.2)
    monkeypatch.setattr(pages, "MAX_PAGES", 5)
    with pytest.raises(SiipipeError, match="over 5 pages"):
        fetch(portal.url("/resource/ab12-cd34.json"))


@pytest.mark.parametrize(
    "page",
    [
        {"features": [{}], "exceededTransferLimit": True},
        {"features": [{}], "numberMatched": 40},
        {"total_count": 40, "results": [{}]},
    ],
)
def test_one_page_from_an_unknown_service_is_refused(portal, fetch, page):
    with pytest.raises(SiipipeError, match="one page, with 1 of"):
        fetch(portal.publish("/items", json.dumps(page)))


def dataset(portal, *resources):
    listed = [
        {"id": f"r{number}", "name": name, "format": kind, "url": url}
        for number, (name, kind, url) in enumerate(resources)
    ]
    about = {"title": "Musei", "license_title": "CC BY 4.0", "organization": {"title": "Comune"}}
    answer = {"success": True, "result": {**about, "resources": listed}}
    portal.publish("/api/3/action/package_show", json.dumps(answer))
    return portal.url("/it/dataset/musei")


def test_a_ckan_page_resolves_on_each_run(portal, fetch):
    files = [
        ("Elenco dei musei (CSV)", "CSV", portal.publish("/musei.csv", "a\n1\n")),
        ("Musei - WGS84", "kml", portal.publish("/musei.kml", PLACE, headers={"ETag": '"1"'})),
        ("Tracciato record", "CSV", "/campi.csv"),
        ("Guida", "PDF", "/guida.pdf"),
    ]
    fetched = fetch(source := dataset(portal, *files))
    assert fetched.published_name == "musei.kml"
    assert fetched.about == {
        "title": "Musei",
        "publisher": "Comune",
        "licence": "CC BY 4.0",
        "landing_page": portal.url("/dataset/musei"),
        "download_url": portal.url("/musei.kml"),
    }
    assert fetch(f"{source}/resource/r0").published_name == "musei.csv"
    assert fetch(dataset(portal, *files[::-1]), validators=fetched.validators) is None
    dataset(portal, ("Musei", "KML", portal.publish("/new.kml", PLACE, headers={"ETag": '"1"'})))
    assert fetch(source, validators=fetched.validators).published_name == "new.kml"
    with pytest.raises(SiipipeError, match="no longer has this resource"):
        fetch(f"{source}/resource/r1")


@pytest.mark.parametrize(
    "files",
    [
        [("Musei 2023", "CSV", "/a.csv"), ("Musei 2024", "CSV", "/b.csv")],
        [("Scuole primarie", "CSV", "/a.csv"), ("Scuole medie", "KML", "/b.kml")],
        [("", "CSV", "/musei.csv"), ("", "CSV", "/teatri.csv")],
        [("Guida", "PDF", "/a.pdf"), ("Mappa", "WMS", "/wms")],
    ],
)
def test_a_ckan_dataset_with_no_one_file_lists_its_resources(portal, fetch, files):
    with pytest.raises(SiipipeError, match=r"(?s)/dataset/musei/resource/r0.*resource/r1"):
        fetch(dataset(portal, *files))


def test_a_ckan_resource_gets_no_headers_elsewhere_and_is_never_local(portal, fetch, tmp_path):
    with serve() as other:
        fetch(dataset(portal, ("Musei", "CSV", other.publish("/a.csv", "a"))), {"X-Key": "k"})
    assert [r.headers["X-Key"] for r in (*portal.requests, *other.requests)] == ["k", None]
    with pytest.raises(SiipipeError, match="was not opened"):
        fetch(dataset(portal, ("Musei", "CSV", (tmp_path / "p.csv").as_uri())))


def test_a_file_under_dataset_needs_no_ckan(portal, fetch):
    assert fetch(portal.publish("/dataset/musei", "a\n1\n")).path.read_text() == "a\n1\n"


def links(*targets):
    each = "<NetworkLink><Link><href> {} </href></Link></NetworkLink>"
    return f"<kml xmlns='http://www.opengis.net/kml/2.2'>{''.join(map(each.format, targets))}</kml>"


def kmz(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.kml", text)
    return content.getvalue()


def test_a_link_is_followed_and_its_target_decides_what_changed(portal, fetch):
    source = portal.publish("/Musei.kmz", kmz(doc=links("d/doc.kml")), headers={"ETag": '"1"'})
    portal.publish("/d/doc.kml", PLACE.format("a"), headers={"ETag": '"1"'})
    first = fetch(source)
    assert (first.published_name, first.path.read_text()) == ("Musei.kml", PLACE.format("a"))
    assert fetch(source, validators=first.validators) is None
    portal.publish("/d/doc.kml", PLACE.format("b"), headers={"ETag": '"2"'})
    assert fetch(source, validators=first.validators).path.read_text() == PLACE.format("b")


def test_several_links_become_one_zip(portal, fetch):
    for name in "ab":
        portal.publish(f"/{name}/doc.kml", PLACE.format(name), headers={"ETag": '"1"'})
    portal.publish("/more.kml", links("a/doc.kml", "b/doc.kml"))
    fetched = fetch(portal.publish("/all.kml", links("a/doc.kml", "more.kml")))
    with zipfile.ZipFile(fetched.path) as archive:
        assert [archive.read(n).decode() for n in archive.namelist()] == [*map(PLACE.format, "ab")]
    assert fetched.validators == {}


def test_a_kmz_with_its_own_data_is_left_alone(portal, fetch):
    content = kmz(doc=links("inner.kml"), inner=PLACE)
    assert fetch(portal.publish("/a.kmz", content)).path.read_bytes() == content


def test_a_link_to_another_host_gives_the_address(portal, fetch):
    with serve() as other, pytest.raises(SiipipeError, match=f"`source` to {other.url('/b.kml')}"):
        fetch(portal.publish("/a.kml", links(other.publish("/b.kml", PLACE))))
    assert other.requests == []


def test_links_have_limits(portal, fetch, tmp_path):
    for number in range(3):
        portal.publish(f"/{number}.kml", links(f"{number + 1}.kml"))
    portal.publish("/3.kml", PLACE)
    assert fetch(portal.url("/0.kml"), max_link_depth=3).path.read_text() == PLACE
    with pytest.raises(SiipipeError, match="max_link_depth"):
        fetch(portal.url("/0.kml"), max_link_depth=2)
    with pytest.raises(SiipipeError, match="max_members"):
        fetch(portal.publish("/a.kml", links("1.kml", "2.kml")), max_members=1)
    with pytest.raises(SiipipeError, match="circle"):
        fetch(portal.publish("/a.kml", links("a.kml")))
    with pytest.raises(SiipipeError, match=r"gone\.kml: the portal answered 404"):
        fetch(portal.publish("/a.kml", links("3.kml", "gone.kml")))
    with pytest.raises(SiipipeError, match="was not opened"):
        fetch(portal.publish("/a.kml", links((tmp_path / "p.kml").as_uri())))


def test_a_wfs_that_cannot_page_is_refused_at_its_stated_cap(portal, fetch):
    def respond(request):
        if request.query["request"] == "GetCapabilities":
            cap = '<Constraint name="CountDefault"><NoValues/><DefaultValue>3</DefaultValue>'
            return Answer(f"<WFS_Capabilities>{cap}</Constraint></WFS_Capabilities>")
        return wfs(1, ROWS[:CAP], can_page=False)(request)  # its count is capped too

    portal.route("/ows", respond)
    with pytest.raises(SiipipeError, match="may hold more"):
        fetch(portal.url(WFS))


def test_a_geoserver_is_asked_for_csv_with_east_first(portal, fetch):
    def respond(request):
        if "outputFormat" not in request.query:
            return Answer('<FeatureCollection srsName="urn:ogc:def:crs:EPSG::4326"/>')
        point = "2.35 48.85" if request.query.get("srsName") == "EPSG:4326" else "48.85 2.35"
        return Answer(
            "FID,geom\n" + ("" if "startIndex" in request.query else f"a,POINT ({point})")
        )

    portal.route("/ows", respond)
    assert (
        "2.35 48.85" in fetch(portal.url(f"{WFS}&version=2.0.0&outputFormat=csv")).path.read_text()
    )


def test_gml_with_a_short_name_is_asked_for_by_the_long_one(portal, fetch):
    def respond(request):
        system = request.query.get("srsName", "EPSG:4326")
        feature = (
            "" if "startIndex" in request.query else f'<member><m srsName="{system}"/></member>'
        )
        return Answer(f"<FeatureCollection>{feature}</FeatureCollection>")

    portal.route("/ows", respond)
    assert "urn:ogc:def:crs:EPSG::4326" in fetch(portal.url(WFS)).path.read_text()
