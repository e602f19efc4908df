import pytest

from siipipe.console.access import MAX_GUESSES_A_MINUTE
from siipipe.errors import SiipipeError
from tests.console.visitor import Visitor


def test_any_address_but_loopback_needs_a_password(city):
    with pytest.raises(SiipipeError, match="console_password"):
        Visitor(city, host="0.0.0.0")
    city.configure(console_hosts="console.example")
    assert "console_password" in city.fails("serve", "--port", "0")


def test_the_password_guards_everything_and_cannot_be_guessed_quickly(city):
    city.configure(console_password="perché no")
    get = Visitor(city, host="0.0.0.0").client.get
    for address in ("/", "/metrics", "/sparql?query=ASK{}", "/feed/p.json", "/nothing"):
        assert get(address).status_code == 401
    assert get("/", auth=("anyone", "perché no")).status_code == 200
    codes = [get("/", auth=("", "no")).status_code for _ in range(2 * MAX_GUESSES_A_MINUTE + 2)]
    assert (codes[0], 429 in codes) == (401, True)


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:8090", 200), ("[::1]:1", 200), ("LOCALHOST", 200), ("localhost.example", 400)],
)
def test_only_known_hosts_are_answered(city, host, status):
    assert Visitor(city).client.get("/", headers={"Host": host}).status_code == status


def test_a_listed_name_is_answered(city):
    city.configure(console_password="pw", console_hosts="a.example, b.example")
    get = Visitor(city).client.get
    assert get("/", headers={"Host": "b.example"}, auth=("", "pw")).status_code == 200
    assert get("/", headers={"Host": "c.example"}, auth=("", "pw")).status_code == 400


def test_every_change_needs_a_post_with_the_token(city):
    city.define()
    client = Visitor(city).client
    rules = [rule for rule in client.application.url_map.iter_rules() if "POST" in rule.methods]
    addresses = {rule.rule.replace("<name>", "p") for rule in rules} - {"/sparql"}
    assert len(addresses) == 12
    for address in addresses:
        for data in ({}, {"token": "è"}):
            assert client.post(address, data=data).status_code == 403
    assert client.get("/processes/p/hold").status_code == 405
    assert city.status()["state"] == "new"


def test_pages_may_load_nothing_from_elsewhere_but_tiles(city):
    city.configure(tiles="https://{s}.tiles.example/{z}/{x}/{y}.png")
    policy = Visitor(city).client.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'; img-src 'self' data: https://*.tiles.example;")
