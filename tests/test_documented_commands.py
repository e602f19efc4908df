"""Every command that the docs show is run, each in its own copy of one workspace."""

import copy
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.city import REPOSITORY, City, kml, kmz, places, table
from tests.console.visitor import serving

TEXT = "\n".join(page.read_text("utf-8") for page in sorted(REPOSITORY.glob("docs/*.md")))
# These need a port or a server: tests/console and the `services` tests run them.
SERVED = re.compile(r"siipipe serve|mysql://")
VALUES = {
    "DIR": "other",
    "SOURCE": "chargers.kmz",
    "SPARQL": "ASK { ?s a sii:Service }",
    "KEY": "A1",
    "FROM": "1",
    "TO": "2",
    "VERSION": "1",
    "T": "2999-01-01",
    "F": "geojson",
    "N": "2",
    "FILE": "ProcessManager.csv",
    "REGISTER": "streets.csv",
    "ADDRESSES": "addresses.csv",
    "MODEL": "model.ttl",
    "FOLDER": "ontologies/km4city",
    "NAME": "chargers",
}
OWN_VALUES = {
    "add": {"NAME": "another"},
    "approve": {"NAME": "held"},
    "--held": {"NAME": "held"},
    "import": {"NAME": "archived", "FOLDER": "archive"},
}
LEFT_OUT = {"siipipe map MODEL": ["--table", "chargers.csv"], "siipipe inspect --json": ["SOURCE"]}
MODEL = """@prefix rr: <http://www.w3.org/ns/r2rml#> .
<urn:map> rr:logicalTable [ rr:tableName "stops" ] ;
  rr:subjectMap [ rr:template "http://example.org/{ID}" ; rr:class <http://example.org/Stop> ] ."""


def shown_commands():
    """A command's bare name in a sentence is not an example, unless it takes nothing more."""
    blocks = "\n".join(re.findall(r"```(?:sh|console)\n(.*?)```", TEXT, re.DOTALL))
    lines = re.findall(r"(?m)^(?:\$ )?((?:siipipe|luigi) .*)", blocks)
    lines += re.findall(r"`((?:siipipe|luigi) [^`]*)`", TEXT)
    plain = {shlex.join(shlex.split(re.sub(r"[][…]", "", line), comments=True)) for line in lines}
    return sorted(
        line
        for line in plain
        if not SERVED.search(line) and not any(other.startswith(f"{line} ") for other in plain)
    )


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    city = City(tmp_path_factory.mktemp("docs") / "city", streets="streets.csv")
    city.write(
        "streets.csv", "code,name\n1,VIA DEL PRUNO\n101,VIA GINO CAPPONI\n102,VIA PIER CAPPONI"
    )
    rows = [*places(9), {**places(10)[9], "INDIRIZZO": "Via Capponi 3"}]
    for process in ("chargers", "held", "archived"):
        city.define('key = ["ID"]', process, f"{process}.kmz")
        city.write(f"{process}.kmz", kmz(kml(rows)))
    city.ok("run", "chargers", "held")
    city.run(kmz(kml([{**rows[0], "STATO": "Off"}, *rows[1:]])), "chargers", "chargers.kmz")
    city.write("archive/2014-05-12T103311Z.kmz", kmz(kml(rows)))
    city.write("ontologies/km4city/schema.ttl", "<urn:a> <urn:b> <urn:c> .")
    city.write("ProcessManager.csv", "process,param\nold,chargers.kmz\n")
    city.write("addresses.csv", "address\nVia del Pruno 1\n")
    city.write("model.ttl", MODEL)
    for name in ("chargers.csv", "fermate.xlsx", "strade.csv"):  # the content tells the format
        city.write(name, table(rows))
    with closing(sqlite3.connect(city.root / "city.db")) as database:
        database.executescript("CREATE TABLE stops (ID TEXT); INSERT INTO stops VALUES ('A1')")
    return city


@pytest.mark.parametrize("line", shown_commands())
def test_it_runs(prepared, tmp_path, line):
    city = copy.copy(prepared)
    city.root = shutil.copytree(prepared.root, tmp_path / "city")
    program, *words = shlex.split(line)
    values = VALUES.copy()
    for word in words:
        values |= OWN_VALUES.get(word, {})
    if values["NAME"] == "held":
        city.write("held.kmz", kmz(kml(places(2))))
        city.fails("run", "held")
    words = [values.get(word, word) for word in [*words, *LEFT_OUT.get(line, [])]]
    result = city.siipipe(*words) if program == "siipipe" else city.spawn(program, *words)
    assert result.code == 0, result
    assert result.out or result.err


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_endpoint_answers_the_request_shown(prepared):
    [request] = re.findall(r"```sh\n(curl .*?)```", TEXT, re.DOTALL)
    with serving(prepared) as address:
        request = request.replace("http://127.0.0.1:8090", f"--silent --noproxy '*' {address}")
        answer = subprocess.check_output(request, shell=True, text=True)
    assert re.fullmatch(r"name\n(Posto \d+\n){5}", answer)
