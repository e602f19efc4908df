"""A stand-in resolver answers every name here, and every connection is to the test's portal."""

import json
import socket

import pytest

from siipipe.errors import SiipipeError
from siipipe.fetch.http import private_networks
from siipipe.fetch.http.private_networks import Boundary

PUBLIC = "93.184.216.34"
PRIVATE = ["10.1.2.3", "192.168.0.9", "127.0.0.2", "169.254.7.7", "100.64.0.1", "0.0.0.0"]
PRIVATE += ["::1", "fe80::1", "fd00::1", "::ffff:10.1.2.3"]


@pytest.fixture
def names(monkeypatch, portal):
    """What each name is said to resolve to. Whatever that is, a connection reaches the portal."""
    known = {"portal.test": [PUBLIC], "files.test": [PUBLIC], "inner.test": ["10.1.2.3"]}
    monkeypatch.setattr(private_networks, "resolve", lambda host: known.get(host, []))
    to_portal = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", portal.server_address)]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: to_portal)
    monkeypatch.setenv("no_proxy", "*")
    return known


def leads(portal, target):
    resource = {"id": "r", "format": "CSV", "url": target}
    portal.publish("/a.csv", "a\n1\n")
    portal.publish("/redirect", status=302, headers={"Location": target})
    portal.publish("/api/3/action/package_show", json.dumps({"result": {"resources": [resource]}}))
    portal.publish("/body", json.dumps({"results": [{"a": 1}], "next": target}))
    portal.publish("/header", "a\n2\n", headers={"Link": f'<{target}>; rel="next"'})


@pytest.mark.parametrize("path", ["/redirect", "/dataset/musei", "/body", "/header"])
def test_a_public_source_cannot_lead_to_a_private_address(portal, fetch, names, path):
    leads(portal, "http://inner.test/a.csv")
    with pytest.raises(SiipipeError, match=r"inner\.test, which is a private one"):
        fetch(f"http://portal.test{path}")
    assert {request.headers["Host"] for request in portal.requests} == {"portal.test"}
    assert fetch("http://inner.test/a.csv").path.read_text() == "a\n1\n"


@pytest.mark.parametrize(("source", "target"), [("portal", "files"), ("inner", "files")])
def test_other_ways_are_open(portal, fetch, names, source, target):
    leads(portal, f"http://{target}.test/a.csv")
    assert fetch(f"http://{source}.test/redirect").path.read_text() == "a\n1\n"


@pytest.mark.parametrize("number", PRIVATE)
def test_what_counts_as_private(names, number):
    names["other.test"] = [PUBLIC, number]
    Boundary("http://inner.test/").check_address("http://other.test/")
    for source in ("http://portal.test/", "http://known-to-the-proxy-only.test/"):
        with pytest.raises(SiipipeError, match="private"):
            Boundary(source).check_address("http://other.test/")


def test_a_name_that_turns_private_after_it_was_checked(portal, fetch, names, monkeypatch):
    leads(portal, "http://files.test/a.csv")
    peers = iter([PUBLIC, "10.1.2.3"])
    monkeypatch.setattr(socket.socket, "getpeername", lambda _: (next(peers), 80), raising=False)
    with pytest.raises(SiipipeError, match=r"files\.test, which is a private one"):
        fetch("http://portal.test/redirect")
    assert [request.path for request in portal.requests] == ["/redirect"]
