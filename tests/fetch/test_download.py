import gzip
import hashlib
import itertools
import socket
import subprocess
import sys
import time
import zipfile
from email.utils import formatdate

import pytest

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch import download
from siipipe.fetch.http import client
from tests.loopback import Answer, serve

CSV = b"name,lat,lon\nCaff\xe8,43.7,11.2\n"
LONG_AGO = "Wed, 01 Jan 2020 00:00:00 GMT"


def in_turn(*answers):
    waiting = iter(answers)
    return lambda _: next(waiting)


def drip(start=b""):
    yield start
    while True:
        time.sleep(0.02)
        yield b"a"


def test_a_file_is_saved_byte_for_byte(portal, fetch, tmp_path):
    fetched = fetch(portal.publish("/Caffè storici.CSV", CSV))
    assert list((tmp_path / "out").iterdir()) == [fetched.path] == [tmp_path / "out/p.csv"]
    assert fetched.path.read_bytes() == CSV
    assert fetched.sha256 == hashlib.sha256(CSV).hexdigest()
    assert fetched.published_name == "Caffè storici.CSV"


@pytest.mark.parametrize(
    ("query", "headers", "body", "name"),
    [
        ("", {"Content-Disposition": 'attachment; filename="../../Musei.kmz"'}, b"", "Musei.kmz"),
        ("", {"Content-Disposition": "inline; filename*=UTF-8''Citt%C3%A0.csv"}, CSV, "Città.csv"),
        ("?layers=sit:musei&format=application/vnd.google-earth.kmz+xml", {}, b"", "musei.kmz"),
        ("", {"Content-Type": "application/geo+json"}, b"", "get.geojson"),
        ("", {"Content-Type": "text/html"}, b"<?xml version='1.0'?><kml/>", "get.kml"),
        ("", {}, b'{"type": "FeatureCollection", "features": []}', "get.geojson"),
        ("", {}, b"PK\x03\x04", "get.zip"),
        ("", {}, b"PK,name\n1,a\n", "get.csv"),
    ],
)
def test_an_address_without_an_extension(portal, fetch, query, headers, body, name):
    fetched = fetch(portal.publish("/get", body, headers=headers) + query)
    assert (fetched.published_name, fetched.path.stem) == (name, "p")
    assert name.endswith(fetched.path.suffix)


def test_local_files_are_copied_without_requests(tmp_path, fetch):
    (tmp_path / "a b.csv").write_bytes(CSV)
    assert fetch("a b.csv").path.read_bytes() == CSV
    assert fetch((tmp_path / "a b.csv").as_uri()).published_name == "a b.csv"
    program = (
        "import sys, pathlib; from siipipe.fetch import contract, download;"
        "here = pathlib.Path(sys.argv[1]);"
        "download.fetch('a b.csv', here, 'p', base=here, limits=contract.Limits());"
        "assert 'requests' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gone.csv", "there is no file"),
        (".", "is a folder"),
        ("ftp://127.0.0.1/a.csv", "ftp is not supported"),
        ("http://", "not a valid"),
        ("http://127.0.0.1:port/a.csv", "not a valid"),
        ("${SIIPIPE_UNSET}/a.csv", "SIIPIPE_UNSET is not set"),
    ],
)
def test_a_wrong_source_is_named(fetch, source, message):
    with pytest.raises(SiipipeError, match=message):
        fetch(source)


def test_a_shapefile_brings_its_sidecars(portal, fetch, tmp_path):
    for name in ("vie.shp", "vie.dbf", "vie.prj", "vie.txt", "altro.dbf"):
        (tmp_path / name).write_text(name)
        portal.publish(f"/{name}", name)
    local, remote = fetch("vie.shp"), fetch(portal.url("/vie.shp"))
    assert local.sha256 == fetch("vie.shp").sha256
    for source in ("vie.shp", portal.url("/vie.shp")):
        with zipfile.ZipFile(fetch(source).path) as archive:
            assert sorted(archive.namelist()) == ["vie.dbf", "vie.prj", "vie.shp"]
    assert remote.validators == {}


def test_validators_hold_only_for_their_address(portal, fetch):
    for path in ("/a.csv", "/b.csv"):
        portal.publish(path, CSV, headers={"ETag": 'W/"1"'})
    latest = portal.publish("/latest", status=302, headers={"Location": "/a.csv"})
    known = fetch(latest).validators
    assert fetch(latest, validators=known) is None
    portal.publish("/latest", status=302, headers={"Location": "/b.csv"})
    assert fetch(latest, validators=known).published_name == "b.csv"


def test_a_date_of_this_second_is_not_trusted(portal, fetch):
    now = int(time.time()) + 1
    fresh = {"Last-Modified": formatdate(now, usegmt=True), "ETag": f'"{now:x}-1d"'}
    assert fetch(portal.publish("/a.csv", CSV, headers=fresh)).validators == {}
    address = portal.publish("/a.csv", CSV, headers={"Last-Modified": LONG_AGO})
    fetch(address, validators=fetch(address).validators)
    assert portal.requests[-1].headers["If-Modified-Since"] == LONG_AGO


def test_a_file_put_back_to_an_older_one_is_fetched(portal, fetch):
    address = portal.publish("/a.csv", CSV, headers={"Last-Modified": LONG_AGO})
    known, older = fetch(address).validators, {"Last-Modified": LONG_AGO.replace("2020", "2019")}
    portal.route("/a.csv", in_turn(Answer(status=304, headers=older), Answer("a\n1\n")))
    assert fetch(address, validators=known).path.read_text() == "a\n1\n"


def test_a_304_without_a_date_is_checked(portal, fetch):
    published = {"date": LONG_AGO, "body": CSV}

    def respond(request):
        if request.headers["If-Modified-Since"]:  # as Apache and Python's own server do
            return Answer(status=304)
        return Answer(published["body"], headers={"Last-Modified": published["date"]})

    known = fetch(address := portal.route("/a.csv", respond)).validators
    assert fetch(address, validators=known) is None
    published |= {"date": LONG_AGO.replace("2020", "2019"), "body": b"a\n1\n"}
    assert fetch(address, validators=known).path.read_text() == "a\n1\n"


def test_a_tag_is_sent_without_the_date(portal, fetch):
    address = portal.publish("/a.csv", CSV, headers={"Last-Modified": LONG_AGO, "ETag": '"1"'})
    assert fetch(address, validators=fetch(address).validators) is None
    assert portal.requests[-1].headers["If-Modified-Since"] is None


@pytest.mark.parametrize("days", [8, -8])
def test_a_validator_is_not_trusted_for_ever(portal, fetch, monkeypatch, days):
    known = fetch(address := portal.publish("/a.csv", CSV, headers={"ETag": '"1"'})).validators
    portal.publish("/a.csv", "a\n1\n", headers={"ETag": '"1"'})
    assert fetch(address, validators=known) is None
    later = time.time() + days * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    again = fetch(address, validators=known)
    assert again.path.read_text() == "a\n1\n"
    assert fetch(address, validators=again.validators) is None


@pytest.mark.parametrize(
    ("status", "attempts"), [(404, 1), (403, 1), (304, 1), (204, 1), (206, 1), (500, 3), (429, 3)]
)
def test_only_a_passing_status_is_retried(portal, fetch, tmp_path, status, attempts):
    with pytest.raises(SiipipeError, match=f"answered {status}") as caught:
        fetch(portal.publish("/a.csv", status=status))
    assert isinstance(caught.value, TemporaryError) == (attempts > 1)
    assert len(portal.requests) == attempts
    assert not list((tmp_path / "out").iterdir())


def test_a_refused_connection_is_temporary(fetch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TemporaryError, match="refused"):
            fetch(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.csv")


def test_retry_after_is_honoured_within_the_time_limit(portal, fetch, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    busy = Answer(status=503, headers={"Retry-After": "7"})
    assert fetch(portal.route("/a.csv", in_turn(busy, Answer(CSV)))).path.read_bytes() == CSV
    tomorrow = {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}
    with pytest.raises(TemporaryError, match="max_download_seconds"):
        fetch(portal.publish("/a.csv", status=429, headers=tomorrow))
    assert pauses == [7]


def test_an_export_is_awaited(portal, fetch):
    building = [Answer("{}", 202, {"ETag": '"x"'})] * 4 + [Answer('{"status": "ExportingData"}')]
    fetched = fetch(portal.route("/a.csv", in_turn(*building, Answer(CSV))))
    assert (fetched.path.read_bytes(), fetched.validators) == (CSV, {})
    with pytest.raises(TemporaryError, match="still building"):
        fetch(portal.publish("/a.csv", b"", 202, {"Retry-After": "90"}), max_download_seconds=60)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("\ufeff\n<!DOCTYPE html><title>In manutenzione</title>", "web page.*In manutenzione"),
        ('{"error": {"code": 498, "message": "Invalid token", "details": []}}', "token.*498"),
        ('{"error": true, "message": "No such column"}', "No such column"),
        ('{"success": false, "error": {"message": "Not found"}}', "Not found"),
        ("<?xml?><ows:ExceptionReport><ows:ExceptionText>No type</ows:ExceptionText>", "“No type”"),
        ("<ServiceExceptionReport><ServiceException code='x'> A &amp; B", "“A & B”"),
        ("<Error><Code>X</Code><Message>Expired</Message></Error>", "Expired"),
    ],
)
def test_an_error_sent_as_200_is_refused_in_its_own_words(portal, fetch, body, words):
    with pytest.raises(SiipipeError, match=words):
        fetch(portal.publish("/a.kmz", body))


@pytest.mark.parametrize(
    "body", ['{"error": null, "data": [{"a": 1}]}', '[{"error": "x"}]', "error,html\n1,<p>\n"]
)
def test_data_that_mentions_errors_is_data(portal, fetch, body):
    assert fetch(portal.publish("/a", body)).path.read_text() == body


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (CSV, {"Content-Length": "999"}),
        (b"5\r\nname,\r\n", {"Transfer-Encoding": "chunked"}),
        (gzip.compress(CSV)[:-9], {"Content-Encoding": "gzip"}),
    ],
    ids=["length", "chunks", "gzip"],
)
def test_a_cut_body_is_refused(portal, fetch, body, headers):
    with pytest.raises(TemporaryError, match="cut short"):
        fetch(portal.publish("/a.csv", [body], headers=headers))


def test_gzip_is_undone(portal, fetch):
    address = portal.publish("/a.csv", gzip.compress(CSV), headers={"Content-Encoding": "gzip"})
    assert fetch(address).path.read_bytes() == CSV


@pytest.mark.parametrize(
    "answer",
    [
        Answer(itertools.repeat(b"a" * 65536)),
        Answer(itertools.repeat(gzip.compress(bytes(1 << 22))), 200, {"Content-Encoding": "gzip"}),
        Answer(drip(), headers={"Content-Length": str(1 << 40)}),
    ],
    ids=["endless", "gzip bomb", "declared"],
)
def test_the_size_limit(portal, fetch, answer):
    with pytest.raises(SiipipeError, match="max_download_mb"):
        fetch(portal.route("/a.csv", lambda _: answer), max_download_mb=1)


def test_the_size_limit_holds_for_local_files(fetch, tmp_path):
    (tmp_path / "a.csv").write_bytes(bytes((1 << 20) + 1))
    with pytest.raises(SiipipeError, match="max_download_mb"):
        fetch("a.csv", max_download_mb=1)


@pytest.mark.parametrize(
    "answer", [Answer(drip()), Answer(drip(b"HTTP/1.0 200 OK\r\nX: "), None)], ids=["body", "head"]
)
def test_the_time_limit_ends_a_dripping_reply(portal, fetch, answer):
    with pytest.raises(TemporaryError, match="max_download_seconds"):
        fetch(portal.route("/a.csv", lambda _: answer), max_download_seconds=0.3)


def test_a_silent_portal_times_out(portal, fetch, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.05)
    with pytest.raises(TemporaryError, match="timed out"):
        fetch(portal.route("/a.csv", lambda _: time.sleep(0.5) or Answer()))


def test_redirects_end_and_stay_on_the_web(portal, fetch, tmp_path):
    with pytest.raises(SiipipeError, match="more than 10 times"):
        fetch(portal.publish("/a", itertools.repeat(b"a"), 302, {"Location": "/a"}))
    (tmp_path / "own.csv").write_bytes(CSV)
    with pytest.raises(SiipipeError, match="was not opened"):
        fetch(portal.publish("/a", b"", 302, {"Location": (tmp_path / "own.csv").as_uri()}))


def test_headers_and_logins_stay_with_their_origin(portal, fetch, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/w#rd")
    with serve() as other:
        portal.publish("/b", b"", 302, {"Location": other.publish("/a.csv", CSV)})
        source = portal.publish("/a", b"", 302, {"Location": "/b"})
        fetch(source.replace("//", "//me:${PASSWORD}@"), {"X-Key": "${PASSWORD}"})
    sent = [(r.headers["X-Key"], r.headers["Authorization"]) for r in portal.requests]
    assert sent == [("p@ss/w#rd", "Basic bWU6cEBzcy93I3Jk")] * 2
    assert not {"X-Key", "Authorization"} & set(map(str.title, other.requests[0].headers))


def test_secrets_that_a_portal_echoes_are_hidden(portal, fetch, monkeypatch):
    monkeypatch.setenv("KEY", "hush+hush&1")

    def echo(request):
        return Answer(f"<html><title>{request.query} {request.headers}</title>", 403)

    source = (
        portal.route("/a", echo).replace("//", "//me:hush2@") + "?k=${KEY}&token=hush3&rlkey=hush56"
    )
    with pytest.raises(SiipipeError, match=r"'k': '\$\{KEY\}'") as caught:
        fetch(source, {"X-Key": "Bearer ${KEY}", "Authorization": "Token hush4"})
    assert "hush" not in str(caught.value)
    named = {"Content-Disposition": "inline; filename=hush3.csv", "ETag": '"1"'}
    portal.publish("/a", CSV, headers=named)
    assert "hush" not in repr(fetch(source))


def test_a_header_cannot_add_another(portal, fetch):
    with pytest.raises(SiipipeError, match="line break"):
        fetch(portal.url("/a.csv"), {"X-Key": "a\r\nHost: b"})


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("https://me:p@ss@host/a?f=1&API_KEY=k#f", "https://***@host/a?f=1&API_KEY=***#f"),
        ("https://me:p/ss@host/a", "https://***@host/a"),
        ("http://host/a?$$app_token=k&sig=s", "http://host/a?$$app_token=***&sig=***"),
        ("http://host:81/a@b.csv?token=${T}&format=k", None),
        ("https://host/a?rlkey=k&dl=1&appid=a b&x=", "https://host/a?rlkey=***&dl=1&appid=***&x="),
        ("https://host/a b?k3y&download#code=k", "https://host/a b?***&download#code=***"),
        ("${SITE}/uc?id=k&any=${K}", "${SITE}/uc?id=***&any=${K}"),
        ("https://host/view-dataset/dataset?id=musei", None),
        ("https://host/ows?SERVICE=WFS&typeNames=a:b&CQL_FILTER=x = 1&%24limit=5", None),
        ("https://host/api/interpreter?data=[out:json];node[a=b];out;", None),
        ("https://host/a?data=k", "https://host/a?data=***"),
        ("data/a&b=c?.csv", None),
        ("data/a.csv", None),
    ],
)
def test_redacted(source, shown):
    assert download.redacted(source) == (shown or source)
