from html import unescape

import lxml.html
import pytest

from siipipe.console.secrets import with_secrets, without_secrets
from tests.city import places, table
from tests.console.visitor import Visitor
from tests.loopback import serve

WITH_SECRETS = """\
# The old one: https://anna:OLDSECRET@portal.example/a.csv
source = "https://anna:PWSECRET@portal.example/a.csv?token=URLSECRET"  # ask Anna
period = "1d"

[headers]
X-Custom = "HEADERSECRET"  # was: token = COMMENTSECRET
# X-Old = "OLDHEADERSECRET"
Authorization = "Bearer ${PORTAL_TOKEN}"
"""


def file_of(city, process="p"):
    return city.root / f"data/processes/{process}.toml"


def test_adding_previews_first_and_saves_what_was_shown(city):
    city.write("source.csv", table(places(12)))
    visitor = Visitor(city)
    preview = visitor.post("/add", name="p", source="source.csv").text
    assert "12 records" in preview
    assert "Via del Pruno 2" in preview
    assert not file_of(city).exists()
    text = lxml.html.fromstring(preview).forms[0].fields["text"].lstrip() + "# mine\n"
    visitor.post("/add", name="p", text=text, action="save")
    assert file_of(city).read_text() == text
    assert "exists" in visitor.post("/add", name="P", text=text, action="save").text
    assert "cannot name a process" in visitor.post("/add", name="../q", text=text).text


def test_a_preview_or_a_faulty_edit_changes_nothing(city):
    city.define("# keep me")
    city.run(table(places(12)))
    visitor, before = Visitor(city), file_of(city).read_text()
    assert "1 record," in visitor.edit(lambda text: text + "where = \"ID = 'A1'\"", "preview").text
    faulty = visitor.edit(lambda text: text + 'perod = "1h"')
    assert (faulty.status_code, "Did you mean" in faulty.text) == (422, True)
    stale = visitor.post("/processes/p/edit", text='source = "a.csv"', stamp="1", action="save")
    assert "has changed since" in stale.text
    assert file_of(city).read_text() == before


@pytest.mark.parametrize(
    "setting",
    [
        'source = "OUTSIDE/a.csv"',
        'source = " OUTSIDE/a.csv"',
        'source = "../outside/a.csv"',
        'source = "file://OUTSIDE/a.csv"',
        'source = "~/a.csv"',
        'source = "link.csv"',
        'source = "linked/a.csv"',
        'source = "config.csv"',
        'source = "parts.shp"',
        'source = "luigi.cfg"',
        'source = ".hidden/a.csv"',
        'source = "credentials.json"',
        'source = "data/processes/other.toml"',
        'source = "data/state/a.json"',
        'source = "a\\u0000.csv"',
        'source = "${HOME}/a.csv"',
        'source = "PORTAL/a.csv?x=${HOME}"',
        'source = "PORTAL/a.csv"\nheaders = { X = "${HOME}" }',
        'source = "source.csv"\nstreets = "OUTSIDE/a.csv"',
        'source = "source.csv"\nstreets = "luigi.cfg"',
        'source = "source.csv"\nmodel = "OUTSIDE/a.ttl"',
        'source = "source.csv"\nmodel = "link.ttl"',
        'source = "source.csv"\nmodel = "luigi.cfg"',
        'source = "source.csv"\ncrs = "+init=OUTSIDE/a.csv:1"',
        'source = "source.csv"\ntransform = "steps:clean"',
    ],
)
def test_the_form_reaches_no_secret_and_runs_no_code(city, tmp_path, setting):
    outside = tmp_path / "outside"
    for name in ("../outside/a.csv", "../outside/a.ttl", "source.csv", "parts.shp"):
        city.write(name, table(places(1)))
    links = {"link.csv": outside / "a.csv", "linked": outside, "config.csv": "luigi.cfg"}
    links |= {"parts.dbf": outside / "a.csv", "models/link.ttl": outside / "a.ttl"}
    for name, target in links.items():
        (city.root / name).symlink_to(target)
    city.define()
    visitor, before = Visitor(city), file_of(city).read_text()
    text = setting.replace("OUTSIDE", str(outside)).replace("PORTAL", "http://127.0.0.1:0")
    added = visitor.post("/add", name="q", text=text, action="preview")
    for answer in (added, visitor.edit(lambda _: text)):
        assert (answer.status_code, "on the server" in answer.text) == (422, True)
    assert file_of(city).read_text() == before


def test_the_first_step_of_adding_obeys_the_same_rules(city):
    assert "on the server" in Visitor(city).post("/add", name="q", source="luigi.cfg").text


def test_a_registers_secret_is_hidden_and_a_class_is_not():
    original = """source = "https://example.org/a.csv?token=s3cret"
class = "schema:Park"
streets = "https://example.org/vie.csv?token=s3cret"
boundary = "https://example.org/zone.json?token=s3cret"
"""
    shown = without_secrets(original)
    assert "s3cret" not in shown and 'class = "schema:Park"' in shown
    assert with_secrets(shown.replace("Park", "Zoo"), original) == original.replace("Park", "Zoo")
    moved = with_secrets(shown.replace("/vie.csv", "/other.csv"), original)
    assert "other.csv?token=***" in moved and moved.count("s3cret") == 2


def test_secrets_are_not_shown_and_survive_an_edit(city):
    city.write("data/processes/p.toml", WITH_SECRETS).chmod(0o600)
    visitor = Visitor(city)
    for tab in ("", "/edit", "/errors"):
        assert "SECRET" not in visitor.client.get(f"/processes/p{tab}").text
    visitor.edit(lambda text: text.replace('"1d"', '"6h"'))
    assert file_of(city).read_text() == WITH_SECRETS.replace('"1d"', '"6h"')
    assert file_of(city).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text", [WITH_SECRETS.replace("[headers]", "[header]"), WITH_SECRETS + "not TOML"]
)
def test_a_faulty_file_keeps_its_secrets_too(city, text):
    city.write("data/processes/p.toml", text)
    assert "SECRET" not in Visitor(city).client.get("/processes/p/edit").text


def test_a_hidden_comment_cannot_become_a_value(city):
    city.write("data/processes/p.toml", WITH_SECRETS)
    answer = Visitor(city).edit(lambda text: 'name = """\n' + text.replace("\n", '\n"""\n', 1))
    assert "must stay a comment" in answer.text
    assert file_of(city).read_text() == WITH_SECRETS


@pytest.mark.parametrize("header", ["${PORTAL_TOKEN}", "HEADERSECRET"])
def test_headers_do_not_follow_a_changed_source(city, monkeypatch, header):
    monkeypatch.setenv("PORTAL_TOKEN", "HEADERSECRET")
    with serve() as portal, serve() as other:
        source = portal.publish("/a.csv", table(places(2)))
        city.define(f'[headers]\nX-Key = "{header}"', source=source)
        visitor = Visitor(city)
        assert "2 records" in visitor.edit(str, "preview").text
        assert portal.requests[-1].headers["X-Key"] == "HEADERSECRET"
        for action in ("preview", "save"):
            answer = visitor.edit(lambda text: text.replace(source, other.url("/a.csv")), action)
            assert answer.status_code == 422
            assert "HEADERSECRET" not in unescape(answer.text)
        assert not other.requests


def test_what_an_operator_wrote_may_stay(city, tmp_path):
    city.write("steps.py", "def clean(record):\n    return record\n")
    city.define('transform = "steps:clean"', source=str(tmp_path / "outside.csv"))
    assert Visitor(city).edit(lambda text: text + 'period = "2h"\n').status_code == 200
    assert 'period = "2h"' in file_of(city).read_text()
