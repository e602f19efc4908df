"""Florence's real charger file gives the same graphs on every set of servers as embedded."""

import re

import pytest

from tests.city import kmz
from tests.loopback import serve
from tests.services.deployment import Deployment
from tests.services.fixtures import TRIPLE_SERVERS, server_settings
from tests.shared_files import CORPUS, needs_shared

pytestmark = [pytest.mark.services, needs_shared]

NAME = "Colonnine_per_la_ricarica_dei_veicoli_elettrici_kmz"
COUNT = 'SELECT (COUNT(?s) AS ?n) { ?s v:organization-name "Colonnina di ricarica" }'


def tell_story(root, **settings):
    """The graphs after the first download, and after an edit and a removal."""
    register = str(CORPUS / "streets/firenze_register.csv")
    city = Deployment(root, streets=register, city="Firenze", **settings)
    kml = (CORPUS / "florence/colonninericarica_2012.kml").read_bytes()
    edited = re.sub(rb"(?s)<Placemark.*?</Placemark>", b"", kml, count=1)
    edited = edited.replace(b">CIVES<", ">Più «veloce»<".encode(), 1)

    def graphs_after(body, fails=False):
        portal.publish("/ColonnineRicarica.kmz", body)
        city.load(NAME, fails)
        return city.named_graph(f"Servizi/{NAME}"), city.named_graph("Strade")

    with serve() as portal:
        city.ok("add", NAME, portal.publish("/ColonnineRicarica.kmz", kmz(kml)))
        first = graphs_after(kmz(kml))
        assert city.select(COUNT) == [{"n": "113"}]
        assert graphs_after(kmz(kml, year=2021)) == first
        assert len(city.versions(NAME)) == 1
        second = graphs_after(kmz(edited))
        assert graphs_after(kmz(kml[: len(kml) // 2]), fails=True) == second
        assert graphs_after(kmz(kml)) == first
    city.ok("verify")
    (error,) = city.errors()
    assert (error["step"], bool(error["resolved"])) == ("ParsedCSV", True)
    return first, second


@pytest.fixture(scope="module")
def embedded_story(tmp_path_factory):
    story = tell_story(tmp_path_factory.mktemp("embedded"))
    (first, streets), (second, _) = story
    assert sum("isIn> " in triple for triple in first) >= 95
    assert streets
    edits = second - first  # the field itself, and the note that quotes it
    assert ["Più «veloce»" in edit for edit in edits] == [True, True]
    assert {edit.split()[0] for edit in edits} < {triple.split()[0] for triple in first}
    assert sum("organization-name> " in triple for triple in second) == 112
    return story


@pytest.mark.parametrize("triples", TRIPLE_SERVERS)
def test_the_story_gives_equal_graphs(tmp_path, mysql, triples, embedded_story):
    settings = server_settings(mysql, triples)
    assert tell_story(tmp_path, **settings) == embedded_story
    manager = f"{settings['table_prefix']}ProcessManager"
    assert mysql.sql(f"SELECT process, records, error FROM {manager}") == [(NAME, 113, 0)]
    assert not [table for table in mysql.tables() if "staging_" in table]
    embedded = {path.name for path in (tmp_path / "data/stores").iterdir()}
    assert all(name.endswith(".lock") for name in embedded)
