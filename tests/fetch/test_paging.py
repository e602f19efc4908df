"""Replies in the forms that these services document. None of them can be run here."""

import json
from urllib.parse import urlencode

import pytest

from siipipe.errors import SiipipeError, TemporaryError
from tests.loopback import Answer
from tests.readers.tabular_support import read

ROWS = [{"n": str(number)} for number in range(25)]
SIZE = 10


def features(rows):
    point = {"type": "Point", "coordinates": [2.35, 48.85]}
    listed = [{"type": "Feature", "properties": row, "geometry": point} for row in rows]
    return {"type": "FeatureCollection", "features": listed}


def as_csv(rows):
    return "n\n" + "".join(f"{row['n']}\n" for row in rows)


def link(onward):
    return {"Link": f'</first>; rel="first", <{onward}>; rel="next"'} if onward else {}


# Each makes a body and headers from a page's rows and the address of the next page.
FORMS = {
    "OGC API, no total": lambda rows, onward: (
        features(rows) | {"links": [{"rel": "next", "href": onward}] if onward else []},
        {},
    ),
    "data.gouv.fr": lambda rows, onward: (
        {"data": rows, "links": {"next": onward, "prev": None}, "meta": {"total": 25}},
        {},
    ),
    "Django REST": lambda rows, onward: ({"count": 25, "next": onward, "results": rows}, {}),
    "OData": lambda rows, onward: ({"value": rows, "@odata.nextLink": onward}, {}),
    "HAL": lambda rows, onward: (
        {"_embedded": {"musei": rows}, "_links": {"next": {"href": onward}} if onward else {}},
        {},
    ),
    "wrapped": lambda rows, onward: ({"result": {"items": rows, "next": onward}}, {}),
    "Link header, JSON": lambda rows, onward: (rows, link(onward)),
    "Link header, CSV": lambda rows, onward: (as_csv(rows), link(onward)),
}


def paged(form, links_for_ever=False):
    def respond(request):
        number = int(request.query.get("page", 1))
        rows = ROWS[(number - 1) * SIZE :][:SIZE]
        has_next = links_for_ever or number * SIZE < len(ROWS)
        body, headers = FORMS[form](rows, f"?page={number + 1}" if has_next else None)
        return Answer(body if isinstance(body, str) else json.dumps(body), headers=headers | TAG)

    return respond


TAG = {"ETag": '"page"'}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("query", "for_ever"), [("", False), ("?page=2", False), ("", True)])
def test_a_stated_next_page_is_followed(portal, fetch, form, query, for_ever):
    fetched = fetch(portal.route("/musei", paged(form, for_ever)) + query)
    assert read(fetched.path).fields == ROWS
    assert fetched.validators == {}


@pytest.mark.parametrize("form", [form for form in FORMS if "header" not in form])
def test_a_page_saved_to_disk_is_refused(tmp_path, form):
    (tmp_path / "a.json").write_text(json.dumps(FORMS[form](ROWS[:SIZE], "/musei?page=2")[0]))
    with pytest.raises(SiipipeError, match="only one page, with 10 of"):
        read(tmp_path / "a.json")
    (tmp_path / "a.json").write_text(json.dumps(FORMS[form](ROWS, None)[0]))
    assert read(tmp_path / "a.json").fields == ROWS


@pytest.mark.parametrize(
    "said",
    [
        {"total": 25},
        {"totalCount": "25"},
        {"meta": {"pagination": {"total": 25}}},
        {"has_more": True},
        {"count": SIZE, "next_page": 2},
        {"next_cursor": "abc"},
        {"page": 1, "total_pages": 3},
    ],
)
@pytest.mark.parametrize("name", ["data", "items", "musei"])
def test_a_part_with_no_way_on_is_refused(portal, fetch, tmp_path, said, name):
    (tmp_path / "a.json").write_text(body := json.dumps({name: ROWS[:SIZE]} | said))
    with pytest.raises(SiipipeError, match="only one page"):
        fetch(portal.publish("/a.json", body))
    with pytest.raises(SiipipeError, match="only one page"):
        read(tmp_path / "a.json")


def test_a_last_page_is_not_the_whole(portal, fetch):
    def respond(request):
        if "page" not in request.query:
            return Answer(json.dumps({"items": ROWS[:20], "next": "?page=2"}))
        return Answer(json.dumps({"items": ROWS[20:], "next": None, "previous": "?page=1"}))

    assert read(fetch(portal.route("/a", respond) + "?page=2").path).fields == ROWS


def test_a_count_of_one_page_does_not_excuse_a_missing_next_one(portal, fetch):
    body = json.dumps({"count": SIZE, "items": ROWS[:SIZE], "next": "/gone"})
    with pytest.raises(SiipipeError, match="after 10 records"):
        fetch(portal.publish("/a", body))


def test_a_total_in_a_header_counts(portal, fetch):
    with pytest.raises(SiipipeError, match="10 of 25"):
        fetch(portal.publish("/a", json.dumps(ROWS[:SIZE]), headers={"X-Total-Count": "25"}))


@pytest.mark.parametrize(
    "whole",
    [
        {"total": 25, "data": ROWS},
        {"data": [{"total": 900, "next": "/a"}], "statistics": {"total": 900}},
        {"total": 30, "musei": ROWS, "teatri": ROWS[:5]},
        {"total": 25, "next": "/gone", "results": ROWS},
        {"remark": "An error in row 3 was mended", "data": ROWS},
    ],
)
def test_a_whole_reply_is_taken(portal, fetch, whole):
    fetched = fetch(portal.publish("/a.json", json.dumps(whole)))
    found = read(fetched.path, layer="musei" if "musei" in whole else None)
    assert len(found.fields) == max(len(v) for v in whole.values() if isinstance(v, list))


def test_broken_paging_is_refused(portal, fetch):
    def first_page(onward):
        return portal.publish("/a", json.dumps({"data": ROWS[:SIZE], "next": onward}))

    with pytest.raises(SiipipeError, match=r"after 10 records.*404"):
        fetch(first_page("/gone"))
    with pytest.raises(SiipipeError, match="same records"):
        fetch(first_page("/a"))
    with pytest.raises(SiipipeError, match="differ in their format"):
        fetch(first_page(portal.publish("/b", "n\n1\n")))


def test_an_overpass_timeout_is_no_data(portal, fetch, tmp_path):
    nodes = [{"type": "node", "id": 1, "lat": 43.7, "lon": 11.2}]
    remark = 'runtime error: Query timed out in "query" at line 1 after 2 seconds.'
    for elements in (nodes, []):
        body = json.dumps({"version": 0.6, "elements": elements, "remark": remark})
        with pytest.raises(TemporaryError, match="Query timed out"):
            fetch(portal.publish("/api/interpreter", body))
    (tmp_path / "a.json").write_text(body)
    with pytest.raises(SiipipeError, match="Query timed out"):
        read(tmp_path / "a.json")


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_ogc_api_with_no_total_and_a_strict_limit(portal, fetch, kind):
    def respond(request):
        if "limit" in request.query:
            return Answer('{"code": "InvalidParameterValue"}', 400)
        start = int(request.query.get("cursor", 0))
        rows, onward = ROWS[start:][:SIZE], f"items?{urlencode({'cursor': start + SIZE})}"
        if request.query.get("f") == "csv":
            return Answer(as_csv(rows))
        return Answer(json.dumps(FORMS["OGC API, no total"](rows, start < 20 and onward)[0]))

    source = portal.route("/collections/musei/items", respond) + f"?f={kind}&limit=3"
    assert read(fetch(source).path).fields == ROWS


@pytest.mark.parametrize("kind", ["json", "csv"])
@pytest.mark.parametrize("query", ["", "&query=SELECT n WHERE n >= 0 LIMIT 5"])
def test_soda3_is_read_whole(portal, fetch, kind, query):
    def respond(request):
        if request.query.get("query") == "SELECT count(*)":
            return Answer('[{"count": "25"}]')
        assert "LIMIT" not in request.query.get("query", "")
        number, size = int(request.query["pageNumber"]), int(request.query["pageSize"])
        rows = ROWS[(number - 1) * size :][: min(size, SIZE)]
        if request.path.endswith(".csv"):
            return Answer(as_csv(rows))
        return Answer(json.dumps(rows))

    for extension in ("json", "csv"):
        portal.route(f"/api/v3/views/ab12-cd34/query.{extension}", respond)
    source = portal.url(f"/api/v3/views/ab12-cd34/query.{kind}?pageNumber=2&pageSize=3{query}")
    assert read(fetch(source).path).fields == ROWS


def test_soda3s_row_id_is_no_key(city):
    rows = [{":id": f"row-ab{n}.x~z", ":version": f"rv-{n}", "kind": "bench"} for n in range(5)]
    city.write("a.json", json.dumps(rows))
    city.ok("add", "p", "a.json")
    assert 'key = [":' not in (city.root / "data/processes/p.toml").read_text()
    city.run()
    city.write("a.json", json.dumps(rows).replace("row-ab", "row-cd").replace("rv-", "rv-x"))
    city.run()
    assert len(city.versions()) == 1


@pytest.mark.parametrize("has_exports", [True, False])
def test_opendatasoft_is_read_whole(portal, fetch, has_exports):
    dataset = "/api/explore/v2.1/catalog/datasets/musei"

    def records(request):
        assert request.query["where"] == "n>=0"
        rows = ROWS[int(request.query.get("offset", 0)) :][:SIZE]
        return Answer(json.dumps({"total_count": 25, "results": rows}))

    def export(request):
        assert request.query["where"] == "n>=0"
        return Answer(json.dumps(ROWS[: int(request.query.get("limit", 25))]))

    source = portal.route(f"{dataset}/records", records) + "?where=n>=0&limit=5"
    if has_exports:
        exported = portal.route(f"{dataset}/exports/json", export) + "?where=n>=0&limit=5"
        assert read(fetch(exported).path).fields == ROWS
    assert read(fetch(source).path).fields == ROWS


def test_opendatasofts_older_search_is_read_whole(portal, fetch):
    records = [{"recordid": row["n"], "fields": row} for row in ROWS]
    portal.publish("/api/records/1.0/download/", json.dumps(records))
    page = json.dumps({"nhits": 25, "parameters": {"rows": SIZE}, "records": records[:SIZE]})
    fetched = fetch(portal.publish("/api/records/1.0/search/", page) + "?dataset=musei")
    assert [row["n"] for row in read(fetched.path).fields] == [row["n"] for row in ROWS]
    assert portal.requests[-1].query == {"dataset": "musei", "format": "json"}
