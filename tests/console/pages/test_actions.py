import subprocess
import sys

import requests

from tests.city import BASE, places, table
from tests.console.visitor import Visitor, serving, wait_until

REGISTER = "COD_TOP,EXT_NAME\nC1,VIA GINO CAPPONI\nC2,VIA GIULIO CAPPONI\n"


def test_hold_run_and_release(city):
    city.define()
    city.run(table(places(3)))
    visitor = Visitor(city)
    assert "On hold." in visitor.post("/processes/p/hold").text
    city.write("source.csv", table(places(4)))
    assert "Reading and comparing" in visitor.post("/processes/p/run").text
    visitor.await_runs()
    assert "Done. 4 records: 1 added" in visitor.text("/processes/p")
    assert len(city.values("geo:lat")) == 3
    visitor.post("/processes/p/release")
    visitor.await_runs()
    assert len(city.values("geo:lat")) == 4


def test_only_the_download_that_was_seen_is_approved(city):
    city.define('key = "ID"')
    city.run(table(places(10)))
    visitor = Visitor(city)

    def held_version(count):
        city.write("source.csv", table(places(count)))
        city.fails("run", "p")
        return visitor.page("/processes/p/changes").xpath("//input[@name='version']/@value")[0]

    seen, later = held_version(5), held_version(2)
    for version in (seen, ""):
        assert "A later download" in visitor.post("/processes/p/approve", version=version).text
    visitor.post("/processes/p/approve", version=later)
    visitor.await_runs()
    assert (city.status()["state"], len(city.values("geo:lat"))) == ("fine", 2)


def test_a_street_can_be_refused_undone_and_accepted(city):
    city.write("streets.csv", REGISTER)
    city.define('key = "ID"\nstreets = "streets.csv"')
    city.run(table([places(1)[0] | {"INDIRIZZO": "Via G. Capponi 3"}]))
    visitor = Visitor(city)

    def press(button):
        [pressed] = visitor.page("/streets").xpath(f"//button[contains(., '{button}')]")
        form = pressed.getparent()
        fields = dict(form.fields) | {pressed.get("name"): pressed.get("value")}
        return visitor.post(form.action, **fields), fields

    answer, fields = press("None of these")
    assert "No street needs a decision" in answer.text
    visitor.post("/processes/p/streets", street=fields["street"], forget=fields["refuse"])
    assert "Apply now" in press("VIA GINO CAPPONI")[0].text
    city.run()
    assert city.values("sii:isIn") == {"A1": f"{BASE}C1"}


def test_a_doubtful_street_leads_to_exactly_its_records(city):
    addresses = ["Via G. Capponi 3", "via g. capponi 5", "Via Gino Capponi 3"]
    city.write("streets.csv", REGISTER)
    city.define('key = "ID"\nstreets = "streets.csv"')
    rows = [
        row | {"INDIRIZZO": addresses[n % 3], "lon": "11.2", "lat": "43.7"}
        for n, row in enumerate(places(6))
    ]
    city.run(table(rows))
    visitor = Visitor(city)
    [link] = visitor.page("/streets").xpath("//article//a[contains(., 'record')]")
    assert link.text == "4 records"
    keys = visitor.page(link.get("href")).xpath("//@data-record-key")
    assert sorted(keys) == ["A1", "A2", "A4", "A5"]


def test_a_broken_process_does_not_close_street_review(city):
    city.write("streets.csv", REGISTER)
    for name in "ab":
        city.define('streets = "streets.csv"', name)
        city.run(table([places(1)[0] | {"INDIRIZZO": "Via G. Capponi 3"}]), name)
    city.define('perod = "1h"', "a")
    page = Visitor(city).page("/streets")
    assert "Did you mean" in page.text_content()
    assert page.xpath("//option/@value") == ["a", "b"]


def test_what_is_due_runs_and_a_failed_process_then_backs_off(city):
    city.define(source="gone.csv")
    visitor = Visitor(city)
    for outcome in ("not all of it succeeded", "Nothing was due"):
        visitor.post("/run-due")
        visitor.await_runs()
        assert outcome in visitor.text("/")
    assert len(city.errors()) == 1


def test_the_schedule_runs_what_is_due(city):
    city.define()
    city.write("source.csv", table(places(3)))
    with serving(city, "--schedule") as address:
        wait_until(lambda: 'triples{process="p"}' in requests.get(f"{address}/metrics").text)
        wait_until(lambda: not requests.get(f"{address}/activity.json").json())
        assert "Cannot listen" in city.fails("serve", "--port", address.rpartition(":")[2])
    assert len(city.values("geo:lat")) == 3


def test_other_commands_do_not_import_the_console():
    code = "import sys, siipipe.cli.main; print({'flask', 'waitress'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
