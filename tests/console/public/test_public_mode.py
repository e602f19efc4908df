import pytest
import requests

from tests.city import places, table
from tests.console.visitor import Visitor, serving


@pytest.mark.parametrize(
    "request_keys",
    [
        'source = "https://example.org/a.csv?token=abc"',
        'source = "https://example.org/a.csv?k=${KEY}"',
        'source = "https://user:pw@example.org/a.csv"',
        'source = "https://example.org/a.csv"\nheaders = { X-Pass = "abc" }',
        'source = "a.csv"\npublic = false',
    ],
)
def test_it_refuses_to_start_with_a_private_process(city, request_keys):
    city.write("data/processes/staff.toml", request_keys)
    said = city.fails("serve", "--public", "--port", "0")
    assert "staff" in said and "public = true" in said
    city.write(
        "data/processes/staff.toml", "public = true\n" + request_keys.replace("public = false", "")
    )
    Visitor(city, public=True).page("/")


def test_removing_a_private_process_lets_it_start_and_leaves_no_trace(city):
    city.define('key = "ID"\npublic = false')
    city.run(table(places(3)))
    city.ok("remove", "p")
    client = Visitor(city, public=True).client
    for address in ("/resource/p/A1", "/feed/p.json", "/resource/Servizi/p"):
        assert client.get(address).status_code == 404


def test_a_private_process_that_is_loaded_later_is_not_shown(city):
    visitor = Visitor(city, public=True)
    city.define('key = "ID"\npublic = false', process="staff")
    visitor.page("/")
    city.run(table(places(3)), process="staff")
    assert "staff" not in visitor.text("/resource/staff/A1", 503)
    assert visitor.client.get("/sparql?query=ASK{}").status_code == 503
    city.write("data/processes/staff.toml", "half an edit")
    visitor.page("/resource/staff/A1", 503)
    city.define('key = "ID"\npublic = true', process="staff")
    visitor.page("/resource/staff/A1")


def test_the_operators_addresses_are_not_there(city):
    city.configure(console_password="s3cret")
    city.define('key = "ID"')
    city.run(table(places(3)))
    own, public = Visitor(city).client, Visitor(city, public=True).client
    rules = {rule.rule: rule for rule in public.application.url_map.iter_rules()}
    assert [rule for rule in rules if "POST" in rules[rule].methods] == ["/sparql"]
    for address in ("/processes/p", "/metrics", "/add", "/activity.json", "/streets"):
        assert public.get(address).status_code == 404
    for address in ("/resource/p/A1", "/catalog", "/feed/p.json"):
        assert public.get(address).headers["Access-Control-Allow-Origin"] == "*"
        assert own.get(address).status_code == 401
        answer = own.get(address, auth=("any", "s3cret"))
        assert answer.status_code == 200 and "Access-Control-Allow-Origin" not in answer.headers


def test_it_and_doctor_say_when_the_iris_lead_elsewhere(city, tmp_path):
    assert "www.disit.org, which is somebody else's" in city.ok("doctor").out
    with city.start("siipipe", "serve", "--public", "--port", "0") as server:
        server.stderr.readline()
        said = server.stderr.readline()
        server.terminate()
    assert "www.disit.org, which is somebody else's" in said
    assert "already" in city.fails("init", "--base-iri", "https://dati.example.org/resource/")
    assert "ends in /" in city.fails("init", "new", "--base-iri", "dati.example.org")
    city.ok("init", "new", "--base-iri", "https://dati.example.org/resource/")
    city.root /= "new"
    assert "IRIs begin with https://dati.example.org/resource/" in city.ok("doctor").out


def test_a_stopped_server_leaves_no_copy_of_the_store(city):
    city.define('key = "ID"')
    city.run(table(places(3)))
    with serving(city, "--public") as address:
        assert requests.get(f"{address}/resource/p/A1", timeout=30).ok
        assert any(city.root.glob("data/stores/serving-*"))
    assert not any(city.root.glob("data/stores/serving-*"))
