"""Three followers go through one history: ldes-client, rdflib's patch reader, and siipipe."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pyoxigraph
import pytest

from tests.city import BASE, REPOSITORY, City, triples
from tests.clients.published import MILAN, chargers, publish_chargers
from tests.console.visitor import serving
from tests.follower import follow
from tests.services.installing import apt_install, run
from tests.shared_files import needs_shared

pytestmark = [pytest.mark.clients, needs_shared]
VERSION_OF, TIME = (
    "http://purl.org/dc/terms/isVersionOf",
    "http://www.w3.org/ns/prov#generatedAtTime",
)


@pytest.fixture(scope="module")
def ldes_client():
    package = Path(__file__).with_name("ldes-client")
    folder = (REPOSITORY / ".services/ldes-client").resolve()
    program, lock = folder / "node_modules/.bin/ldes-client", "package-lock.json"
    if not (program.exists() and (folder / lock).read_bytes() == (package / lock).read_bytes()):
        apt_install("npm", "npm")
        shutil.copytree(package, folder, dirs_exist_ok=True)
        run("npm", "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")
    return program


class Replica:
    """Applies members in the order in which the client gives them."""

    def __init__(self, program, stream, state):
        self.command = [program, stream, "--save", state, "--ordered", "ascending"]
        self.subjects: dict[str, list[str]] = {}

    def catch_up(self) -> Counter:
        members, seen = {}, Counter()
        for quad in pyoxigraph.parse(run(*self.command), pyoxigraph.RdfFormat.TRIG):
            members.setdefault(quad.subject, []).append(quad)
        for quads in members.values():
            [subject] = [one.object for one in quads if one.predicate.value == VERSION_OF]
            values = [one for one in quads if one.predicate.value not in (VERSION_OF, TIME)]
            is_removal = values[0].object.value.endswith("activitystreams#Delete")
            lines = [f"{subject} {one.predicate} {one.object} .\n" for one in values]
            self.subjects[subject] = [] if is_removal else lines
            seen["removed" if is_removal else "written"] += 1
        return seen

    @property
    def graph(self) -> set[str]:
        return triples("".join(line for lines in self.subjects.values() for line in lines))


def test_ldes_client_follows_the_chargers_and_resumes(city, portal, ldes_client, tmp_path):
    text, placemarks = chargers()
    first, second, third = placemarks[:3]
    edited = text.replace(first, first.replace("<coordinates>11.", "<coordinates>11.0"))
    assert edited != text
    city.define(source=publish_chargers(portal, text))
    for download in (text, edited.replace(second, ""), edited):  # an edit, a removal, a return
        publish_chargers(portal, download)
        city.run()
    with serving(city, "--public") as address:
        replica = Replica(ldes_client, f"{address}/ldes/p", tmp_path / "state")
        assert replica.catch_up()["removed"] >= 1
        assert replica.graph == city.graph()
        publish_chargers(portal, edited.replace(third, ""))
        city.run()
        assert replica.catch_up() == {"removed": 1}
        assert replica.graph == city.graph()


def test_followers_of_milan_end_with_its_graphs(city, ldes_client, tmp_path):
    source = json.loads((MILAN / "ds342.parking_pub.geojson").read_bytes())
    features, second = source["features"], City(tmp_path / "second")

    def publish(some):
        city.run(json.dumps(source | {"features": some}), source="parking.geojson")
        second.run()

    city.ok("add", "districts", MILAN / "ds964.nil_wm.geojson")
    city.ok("run", "districts")
    typed = (
        'key = "id"\nclass = "schema:ParkingFacility"\n[publish]\nid = "text"\nn_posti = "integer"'
    )
    city.define(f'within = ["districts"]\n{typed}', source="parking.geojson")
    with serving(city, "--public") as address:
        second.define(typed, source=f"{address}/ogc/collections/p/items?limit=20")
        publish(features)
        features[0]["properties"]["n_posti"] = 7
        publish(features[:-2])
        publish(features[:-1])
        names = {"p": "Servizi/p", "districts": "Servizi/districts", "p.links": "Links/p"}
        graphs = follow([f"{address}/feed/{name}.json" for name in names])
        replica = Replica(ldes_client, f"{address}/ldes/p", tmp_path / "state")
        replica.catch_up()
    assert graphs == {BASE + graph: city.current(name) for name, graph in names.items()}
    assert replica.graph == city.graph()
    assert second.values("p:n_posti") == city.values("p:n_posti")
    assert (len(second.values("p:n_posti")), second.values("p:n_posti")["11"]) == (52, "7")
    assert second.values("geo:lat") == city.values("geo:lat")
