"""What the released code stored opens whole, and goes on, under today's code.

The processes' graphs, records and IRIs are promised. Messages, the streets' graph and the metadata
graph may grow, so they are not compared. All data here is invented.
"""

import json
import re

import pytest

from tests.city import BASE, City, kml, kmz, places, table, triples
from tests.console.visitor import Visitor
from tests.follower import followed
from tests.released.release import ExistingCity, install_release, released_city
from tests.services.fixtures import TRIPLE_SERVERS, server_settings

PROCESSES = ("farmacie", "musei", "paused", "undone", "shrunk")
REGISTER = "code,name\nG,VIA GINO CAPPONI\nP,VIA PIER CAPPONI\nR,VIA DEL PRUNO\n"
NAME = "(v:organization-name|schema:name)"

PHARMACIES = [*places(9), places(10)[-1] | {"NOME": "Più «Salute»", "INDIRIZZO": "Via Capponi 3"}]
MUSEUMS = [
    {"name": f"Museo {name}"} | {field: row[field] for field in ("INDIRIZZO", "lon", "lat")}
    for name, row in zip(
        ("Blu", "del Tè", "Navale", "Egizio", "Civico", "dei Treni"), places(6), strict=True
    )
]


def edited(rows: list[dict], index: int, **fields: str) -> list[dict]:
    return [row | fields if number == index else row for number, row in enumerate(rows)]


def publish(city: City, process: str, rows: list[dict]) -> None:
    city.write(f"{process}.data", kmz(kml(rows)) if process == "musei" else table(rows))


def load(city: City, process: str, *downloads: list[dict]) -> None:
    for rows in downloads:
        publish(city, process, rows)
        city.ok("run", process)


def build_workspace(city: City) -> None:
    city.write("vie.csv", REGISTER)
    for process, settings in {
        "farmacie": 'key = ["ID"]\non_delete = "deprecate"',
        "musei": 'model = "models/km4cityX.ttl"',
        "paused": "",
        "undone": 'key = ["ID", "NOME"]',
        "shrunk": 'key = ["ID"]',
    }.items():
        city.define(settings, process, f"{process}.data")

    load(city, "farmacie", PHARMACIES)
    city.ok("streets", "review", "Via Capponi", "--accept", "G")
    corrections = "key,field,published,corrected\nA2,NOME,Posto 2,Posto Due\n"
    city.write("data/corrections/farmacie.csv", corrections)
    load(city, "farmacie", PHARMACIES[1:])

    # The renamed museum's key can no longer be worked out from its content.
    renamed = edited(MUSEUMS, 1, name="Museo del Tè Verde")
    load(city, "musei", MUSEUMS, renamed, renamed[1:])

    load(city, "paused", places(3))
    city.ok("hold", "paused")
    load(city, "paused", places(4))

    load(city, "undone", places(3), edited(places(3), 0, STATO="Off"))
    city.ok("rollback", "undone", "1")

    load(city, "shrunk", places(10))
    publish(city, "shrunk", places(4))
    city.fails("run", "shrunk")


def without_ids(kml_text: str) -> str:
    """The release wrote ids that XML does not allow."""
    return re.sub(r'<Placemark id="[^"]*"', "<Placemark", kml_text)


def exports(city: City, process: str, count: int) -> list[dict]:
    readers = {"turtle": triples, "csv": str, "geojson": json.loads, "kml": without_ids}
    return [
        {
            form: read(city.ok("export", process, "--as-of", number, "--format", form).out)
            for form, read in readers.items()
        }
        for number in range(1, count + 1)
    ]


def live_graphs(city: City) -> dict:
    return {process: (city.graph(process), city.current(process)) for process in PROCESSES}


def keys_by_name(city: City, process: str) -> dict[str, str]:
    return {name: key for key, name in city.values(NAME, process).items()}


def check_it_goes_on(city: City, released: dict[str, list[dict]]) -> None:
    city.ok("release", "paused")
    assert city.current("paused") == released["paused"][-1]["turtle"]
    assert len(city.values(NAME, "paused")) == 4

    assert city.values("owl:deprecated", "farmacie").keys() == {"A1"}
    load(city, "farmacie", edited(PHARMACIES, 2, NOME="Posto Tre"))
    names = city.values(NAME, "farmacie")
    assert len(names) == 10
    assert (names["A2"], names["A3"]) == ("Farmacia Posto Due", "Farmacia Posto Tre")
    assert city.values("owl:deprecated", "farmacie") == {}
    assert city.values("sii:isIn", "farmacie")["A10"] == f"{BASE}G"

    # One museum returns, one gets its first name back, and one changes its address.
    load(city, "musei", edited(MUSEUMS, 3, INDIRIZZO="Via del Pruno 40"))
    first = {
        feature["properties"]["name"]: feature["id"].removeprefix(f"{BASE}musei/")
        for feature in released["musei"][0]["geojson"]["features"]
    }
    assert len(first) == 6
    assert keys_by_name(city, "musei") == first

    load(city, "undone", places(4))
    assert keys_by_name(city, "undone").keys() == {f"Posto {number}" for number in range(1, 5)}


def check_upgrade(root, installed, **stores) -> None:
    with released_city(root, installed, streets="vie.csv", city="Firenze", **stores) as old:
        build_workspace(old)
        released = {name: exports(old, name, len(old.versions(name))) for name in PROCESSES}
        graphs, held_back = live_graphs(old), old.changes("shrunk", "--held")
    assert [len(released[name]) for name in PROCESSES] == [2, 3, 2, 3, 1]
    assert all(graph and file for graph, file in graphs.values())

    city = ExistingCity(root)
    city.ok("verify")
    assert live_graphs(city) == graphs
    assert {name: exports(city, name, len(released[name])) for name in PROCESSES} == released
    assert city.changes("shrunk", "--held") == held_back

    city.ok("run", *PROCESSES[:-1])
    assert live_graphs(city) == graphs
    city.ok("approve", "shrunk")
    city.ok("run", "shrunk")
    assert city.values(NAME, "shrunk").keys() == {"A1", "A2", "A3", "A4"}

    check_it_goes_on(city, released)
    # The release's patches had no graph. The first one since then moves the triples to theirs.
    assert followed(city, "musei") == {f"{BASE}Servizi/musei": city.current("musei")}
    city.ok("verify")
    graphs = live_graphs(city)
    city.ok("reload")
    assert live_graphs(city) == graphs
    assert {name: exports(city, name, len(released[name])) for name in PROCESSES} == released


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install_release(tmp_path_factory.mktemp("release"))


def test_a_released_workspace_goes_on_with_embedded_stores(tmp_path, installed):
    check_upgrade(tmp_path / "city", installed)


@pytest.mark.parametrize("is_up", [True, False], ids=["source up", "source down"])
def test_a_secret_that_the_release_published_goes(tmp_path, installed, portal, is_up):
    address = portal.publish("/a.csv", table(places(3))) + "?rlkey=s3cr3t-key"
    with released_city(tmp_path / "city", installed) as old:
        old.define(source=address)
        old.run()
        old.define(source=address.replace("a.csv", "moved.csv"))
        old.fails("run", "p")
        old.define(source=address)
    city = ExistingCity(old.root)

    def shown() -> bytes:
        kept = [*city.root.glob("data/Triple/**/*.*"), *city.root.glob("data/Dati/**/*.json")]
        said = city.ok("query", "SELECT * { ?s ?p ?o }").out + json.dumps(city.status())
        said += json.dumps(city.errors())
        return b"".join([said.encode(), *(path.read_bytes() for path in kept if path.is_file())])

    assert b"s3cr3t" in shown()
    if not is_up:
        city.define(source=address.replace("a.csv", "gone.csv"))
    assert city.siipipe("run", "p").code == (0 if is_up else 1)
    assert b"s3cr3t" not in shown()


def test_public_mode_shows_none_of_the_local_paths_that_the_release_stored(tmp_path, installed):
    with released_city(tmp_path / "city", installed) as old:
        old.define()
        old.run(table(places(1)))
    assert "source.csv" in (old.root / "data/Triple/metadata.ttl").read_text()
    client = Visitor(old, public=True).client
    for address in ("/catalog", "/resource/Servizi/p", "/ogc/collections/p/items", "/ldes/p"):
        answer = client.get(address)
        assert answer.status_code == 200 and "source.csv" not in answer.text


def test_a_released_workspace_runs_where_the_locale_is_ascii(tmp_path, installed):
    with released_city(tmp_path / "city", installed) as old:
        old.define()
    assert "©" in (old.root / "luigi.cfg").read_text("utf-8")
    old.write("source.csv", table(places(1)))
    result = old.spawn("siipipe", "run", "p", LC_ALL="C", PYTHONUTF8="0")
    assert result.code == 0, result


@pytest.mark.services
@pytest.mark.parametrize("server", TRIPLE_SERVERS)
def test_a_released_workspace_goes_on_with_servers(tmp_path, installed, mysql, server):
    check_upgrade(tmp_path / "city", installed, **server_settings(mysql, server))
