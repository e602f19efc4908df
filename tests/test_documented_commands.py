"""Every command that the docs show is run, each in its own copy of one workspace.

No command may reach past this machine: an address at example.org becomes one on a loopback server,
and a command with any other address stops all of them from running.
"""

import copy
import re
import shlex
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pytest

from tests.city import REPOSITORY, City, kml, kmz, places, table
from tests.console.visitor import serving
from tests.fetch.ckan_site import publish_ckan
from tests.loopback import serve

# The tutorial's commands build on each other, so it has a test of its own.
PAGES = sorted(page for page in REPOSITORY.glob("docs/*.md") if page.stem != "tutorial")
TEXT = "\n".join(page.read_text("utf-8") for page in PAGES)
# These need a port or a server: tests/console and the `services` tests run them.
SERVED = re.compile(r"siipipe serve|mysql://")
EXAMPLE_SITE = re.compile(r"https?://(?:[\w-]+\.)*example\.org(?=/|$)")
VALUES = {
    "PORTAL": "https://example.org",
    "WORD": "musei",
    "LEFT": "shops.csv",
    "RIGHT": "guide.csv",
    "LON": "11.201",
    "LAT": "43.701",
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
    "--all-layers": {"SOURCE": "tables.zip"},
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


def values_for(words):
    values = VALUES.copy()
    for word in words:
        values |= OWN_VALUES.get(word, {})
    return values


def filled_in(line, site):
    """The words to run, with a value for each placeholder and `site` for example.org."""
    words = [*shlex.split(line), *LEFT_OUT.get(line, [])]
    values = values_for(words)
    return [EXAMPLE_SITE.sub(site, values.get(word, word)) for word in words]


def outside_addresses(words, site):
    """Every address but those on `site` and of local files."""
    addresses = re.findall(r"[\w+]+://\S*", " ".join(words))
    inside = (f"{site}/", "sqlite:///")
    return [address for address in addresses if not f"{address}/".startswith(inside)]


@pytest.fixture(scope="module")
def site():
    with serve() as portal:
        lines = [filled_in(line, portal.url()) for line in shown_commands()]
        assert not [words for words in lines if outside_addresses(words, portal.url())]
        file = {"id": "r", "format": "CSV", "url": portal.publish("/musei.csv", table(places(3)))}
        publish_ckan(portal, [{"name": "musei", "title": "Musei", "resources": [file]}])
        yield portal.url()


@pytest.fixture(scope="module")
def prepared(site, tmp_path_factory):
    city = City(tmp_path_factory.mktemp("docs") / "city", streets="streets.csv")
    city.write(
        "streets.csv", "code,name\n1,VIA DEL PRUNO\n101,VIA GINO CAPPONI\n102,VIA PIER CAPPONI"
    )
    rows = [*places(9), {**places(10)[9], "INDIRIZZO": "Via Capponi 3"}]
    for process in ("chargers", "held", "archived"):
        city.define('key = ["ID"]', process, f"{process}.kmz")
        city.write(f"{process}.kmz", kmz(kml(rows)))
    for process, key, settings in (("guide", "G1", ""), ("shops", "S1", 'same_as = ["guide"]')):
        city.define(f'key = ["ID"]\n{settings}', process, f"{process}.csv")
        city.write(f"{process}.csv", table([{**rows[0], "ID": key}]))
    city.ok("run", "chargers", "held", "guide", "shops")
    city.run(kmz(kml([{**rows[0], "STATO": "Off"}, *rows[1:]])), "chargers", "chargers.kmz")
    city.write("archive/2014-05-12T103311Z.kmz", kmz(kml(rows)))
    city.write("ontologies/km4city/schema.ttl", "<urn:a> <urn:b> <urn:c> .")
    city.write("ProcessManager.csv", "process,param\nold,chargers.kmz\n")
    city.write("addresses.csv", "address\nVia del Pruno 1\n")
    city.write("model.ttl", MODEL)
    for name in ("chargers.csv", "fermate.xlsx", "strade.csv"):  # the content tells the format
        city.write(name, table(rows))
    with zipfile.ZipFile(city.root / "tables.zip", "w") as archive:
        for name in ("shops.csv", "guide.csv"):
            archive.write(city.root / name, name)
    with closing(sqlite3.connect(city.root / "city.db")) as database:
        database.executescript("CREATE TABLE stops (ID TEXT); INSERT INTO stops VALUES ('A1')")
    return city


@pytest.mark.parametrize(
    "line",
    [
        "siipipe add a https://portal.invalid/a.csv",
        "siipipe add a https://example.org.invalid/a.csv",
        "siipipe add a --source=ftp://example.org/a.csv",
        "siipipe add a http://127.0.0.1:8090/a.csv",
    ],
)
def test_an_outside_address_is_noticed(line):
    assert outside_addresses(filled_in(line, "http://127.0.0.1:80"), "http://127.0.0.1:80")


@pytest.mark.parametrize("line", shown_commands())
def test_it_runs(prepared, site, tmp_path, line):
    city = copy.copy(prepared)
    city.root = shutil.copytree(prepared.root, tmp_path / "city")
    program, *words = filled_in(line, site)
    if "--base-iri" in words:  # only for a new workspace
        (city.root / "luigi.cfg").unlink()
    if "held" in words:
        city.write("held.kmz", kmz(kml(places(2))))
        city.fails("run", "held")
    result = city.siipipe(*words) if program == "siipipe" else city.spawn(program, *words)
    assert result.code == 0, result
    assert result.out or result.err


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_endpoint_answers_the_request_shown(prepared):
    [request] = re.findall(r"```sh\n(curl .*?)```", TEXT, re.DOTALL)
    with serving(prepared) as address:
        request = request.replace("http://127.0.0.1:8090", f"--silent --noproxy '*' {address}")
        assert not outside_addresses(shlex.split(request), address)
        answer = subprocess.check_output(request, shell=True, text=True)
    assert re.fullmatch(r"name\n(Posto \d+\n){5}", answer)
