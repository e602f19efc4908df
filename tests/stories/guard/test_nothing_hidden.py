"""What is left out shows, secrets do not, and a wrong clock hides nothing."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

from tests.city import places, table
from tests.readers.tables.test_spreadsheet import workbook


def test_what_is_left_out_shows_for_as_long_as_it_is(city):
    rows = "ID,NOME,POSTI\nA,Uno,4\nB,Due,5\nC,Tre,6\n"
    city.define('key = ["ID"]')
    city.run(rows)
    for _ in ("read", "known by its bytes"):
        assert "unchanged, with 1 warning" in city.run(rows + "Totale,,15\n").out
        assert "Totale" in city.ok("status").out
    assert city.run(rows).out.startswith("p: 3 records: unchanged;")
    assert city.status()["warnings"] == []
    assert len(city.versions()) == 1


def test_a_new_sheet_that_is_passed_over_shows(city):
    sheets = {"Posti": [["NOME", "lat", "lon"], ["Uno", 43.77, 11.25], ["Due", 43.78, 11.26]]}
    city.define(source="a.xlsx")
    for more in ({}, {"Chiusure": [["GIORNO", "MOTIVO", "ORE"], ["lunedì", "ferie", 4]]}):
        with ZipFile(path := workbook(city.root, **sheets, **more), "a") as book:
            book.writestr("[Content_Types].xml", "<Types/>")
        city.run(path.read_bytes(), source="a.xlsx")
    assert "Chiusure" in city.ok("status").out


def test_records_that_where_leaves_out_are_counted_with_no_new_version(city):
    city.define("where = \"ID = 'A1'\"")
    for count in (2, 4):
        city.run(table(places(count)))
    assert "left out by `where`: 3" in city.ok("status").out


def test_a_secret_that_an_old_version_has_goes_when_it_moves_to_a_variable(
    city, portal, monkeypatch
):
    address = portal.publish("/s3cr3t-path/a.csv", table(places(3)))
    city.define(source=address)
    city.run()
    assert "s3cr3t" in (city.root / "data/Triple/metadata.ttl").read_text()
    monkeypatch.setenv("SHARE", "s3cr3t-path")
    city.define(source=address.replace("s3cr3t-path", "${SHARE}"))
    city.run()
    assert len(city.versions()) == 1
    kept = [
        path
        for part in ("Dati", "Triple", "state")
        for path in city.root.glob(f"data/{part}/**/*.*")
    ]
    assert not [path for path in kept if path.is_file() and b"s3cr3t" in path.read_bytes()]
    assert "s3cr3t" not in city.ok("query", "SELECT * { ?s ?p ?o }").out + json.dumps(city.status())
    city.ok("verify")


def test_the_metadata_follows_a_source_that_moves(city, portal):
    for path in ("/old.csv", "/new/old.csv"):
        city.define(source=portal.publish(path, table(places(3))))
        city.run()
    found = city.select("SELECT ?url { ?download dcat:downloadURL ?url }")
    assert found == [{"url": portal.url("/new/old.csv")}]


def test_a_run_under_a_clock_that_is_ahead_does_not_stop_the_schedule(city):
    def date_ahead(statement):
        with (
            closing(sqlite3.connect(city.root / "data/stores/siipipe.sqlite")) as database,
            database,
        ):
            assert database.execute(statement, ["2999-01-01T00:00:00.000Z"]).rowcount

    city.define()
    city.run(table(places(3)))
    date_ahead("UPDATE ProcessManager SET last_check = ?")
    assert city.status()["state"] == "stale"
    assert "unchanged" in city.ok("run", "--due").out
    assert not city.ok("run", "--due").out

    (city.root / "source.csv").unlink()
    city.fails("run", "p")
    date_ahead("UPDATE errors SET time = ?")
    city.fails("run", "--due")
    assert not city.ok("run", "--due").err, "the new failure has its usual wait"
