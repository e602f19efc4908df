"""Buttons do what they say, and pages show what is so."""

import pytest

from siipipe.errors import SiipipeError
from tests.city import places, table
from tests.console.visitor import Visitor, words


@pytest.fixture
def visitor(city):
    city.define('key = "ID"')
    city.run(table(places(10)))
    return Visitor(city)


def hold_back(city, visitor, count=5):
    city.write("source.csv", table(places(count)))
    city.fails("run", "p")
    return visitor.page("/processes/p/changes").xpath("//input[@name='version']/@value")[0]


@pytest.mark.parametrize("later", ["changed", "gone"])
def test_approving_loads_what_was_reviewed(city, visitor, later):
    seen, source = hold_back(city, visitor), city.root / "source.csv"
    city.fails("run", "p")  # a retry, which gets the same bytes
    source.write_text(table(places(4))) if later == "changed" else source.unlink()
    answers = [visitor.post("/processes/p/approve", version=seen) for _ in "12"]
    visitor.await_runs()
    assert [answer.status_code for answer in answers] == [200, 200]
    assert "Try again" not in answers[1].text
    assert len(city.values("geo:lat")) == 5


def test_a_shrunken_file_after_a_broken_one_can_be_reviewed(city, visitor):
    city.write("source.csv", table([*places(10), places(1)[0] | {"NOME": "Altro"}]))
    city.fails("run", "p")
    hold_back(city, visitor)
    assert "Review it" in visitor.text("/processes/p")


def test_a_preview_shows_what_the_next_run_will_read(city, visitor):
    city.write("source.csv", table(places(9)))
    assert "9 records" in visitor.edit(str, "preview").text
    (city.root / "source.csv").unlink()
    fallback = visitor.edit(str, "preview").text
    assert "10 records" in fallback
    assert "from the last good download" in fallback


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('name = "{NOM}"', "Did you mean"),
        ('where = "STATO = = 1"', "the SQL is not valid"),
        ('[missing]\nSTATO = ["-"]\nperiod = "6h"', "stands under [missing]"),
        ('[missing]\nSTATO = ["-"]\nnotes = ["STATO"]', "stands under [missing]"),
    ],
)
def test_settings_that_cannot_work_are_not_saved_or_run(city, visitor, line, cause):
    file = city.root / "data/processes/p.toml"
    before, answer = file.read_text(), visitor.edit(lambda text: text + line)
    assert (answer.status_code, cause in answer.text, file.read_text()) == (422, True, before)
    file.write_text(before + line)
    assert cause in city.fails("run", "p")


def test_no_button_throws_an_edit_away(visitor):
    assert "Run now" not in visitor.text("/processes/p/edit")


@pytest.mark.parametrize("password", ["#Firenze2024", "Arno #1966", "${EMPTY}", "${UNSET}", ""])
def test_a_password_that_has_gone_astray_stops_the_console_but_no_run(city, monkeypatch, password):
    monkeypatch.setenv("EMPTY", "")
    city.configure(console_password=password)
    with pytest.raises(SiipipeError, match=r"luigi\.cfg"):
        Visitor(city)
    city.define()
    city.write("source.csv", table(places(2)))
    assert city.luigi("LoadTriples", "--process", "p").code == 0


def test_following_the_advice_keeps_a_password_whole(city, monkeypatch):
    monkeypatch.setenv("NAME", "Arno #1966")
    city.configure(console_password="${NAME}")
    get = Visitor(city).client.get
    assert [get("/", auth=("me", one)).status_code for one in ("Arno", "Arno #1966")] == [401, 200]


def test_a_record_opened_from_an_old_version_has_that_versions_values(city, visitor):
    city.run(table([row | {"STATO": "Off"} for row in places(10)]))
    link = visitor.page("/processes/p?version=1").xpath("//tbody//a/@href")[0]
    text = visitor.text(link)
    assert "STATO On" in text
    assert "Off" not in text


def test_a_corrected_position_is_not_called_published(city, visitor):
    city.write("data/corrections/p.csv", "key,field,published,corrected\nA1,lat,43.701,43.75\n")
    city.run()
    assert "Position 43.701, 11.201 used as: 43.75, 11.201" in visitor.text(
        "/processes/p/record?key=A1"
    )


def test_on_hold_the_figures_are_the_graphs(city, visitor):
    triples = len(city.graph())
    city.ok("hold", "p")
    city.run(table(places(12)))
    page = visitor.page("/processes/p")
    facts = words(page.find_class("facts")[0])
    assert f"Records in the graph 10 Triples {triples}" in facts
    assert "Loaded version 1 of 2" in facts


def test_an_old_success_does_not_stand_under_a_new_failure(city, visitor):
    visitor.post("/processes/p/run")
    visitor.await_runs()
    (city.root / "source.csv").unlink()
    city.fails("run", "p")
    assert "Done." not in visitor.text("/processes/p")


def test_a_typo_is_blamed_on_the_settings_on_every_tab(city, visitor):
    (city.root / "source.csv").unlink()
    city.fails("run", "p")
    city.define('perod = "1h"')
    assert "Did you mean period" in visitor.text("/processes/p/errors")
    city.fails("run", "p")
    assert visitor.text("/processes/p/errors").count("Downloading failed") == 1
    assert "The settings are faulty" in visitor.text("/processes/p/errors")


def test_messages_name_buttons_and_not_commands(city, visitor):
    hold_back(city, visitor)
    text = visitor.text("/processes/p/errors")
    assert "“Approve and load”" in text
    assert "siipipe approve" not in text


def test_a_stale_process_says_why(city, visitor):
    city.define('key = "ID"\nperiod = "1s"')
    city.write("archive/2014-05-12.csv", table(places(3)))
    city.define(process="old")
    city.ok("import", "old", "archive")
    assert "No run has checked its source" in visitor.text("/?q=old")


def test_pages_work_while_the_database_is_down(city, visitor):
    city.write("data/stores/siipipe.sqlite", "not a database" * 100)
    for address in ("/", "/processes/p", "/processes/p/changes", "/processes/p/errors"):
        assert "The database is down" in visitor.text(address)
    assert "Posto 7" in visitor.text("/processes/p")


def test_every_record_behind_a_count_is_listed(city):
    city.define('key = "ID"')
    city.run(
        table([row | ({"lon": "", "lat": ""} if n else {}) for n, row in enumerate(places(41))])
    )
    visitor = Visitor(city)
    [link] = visitor.page("/processes/p").xpath("//a[. = 'See all 40']/@href")
    pages = [visitor.page(f"{link}&page={number}") for number in (1, 2)]
    listed = [
        words(item).split()[0] for page in pages for item in page.xpath("//*[@id='list']//li")
    ]
    assert listed == [f"A{number}" for number in range(2, 42)]
