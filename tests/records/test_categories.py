import pyoxigraph
import pytest

from siipipe.prefixes import PREFIXES
from siipipe.records.labels import with_role
from siipipe.records.meaning.categories import category_of, read_categories
from siipipe.records.proposing.kinds import read_kinds
from tests.city import REPOSITORY
from tests.shared_files import SHARED, needs_shared

TABLE = read_categories((REPOSITORY / "models/categories.toml").read_text(), "categories.toml")
KINDS = {
    "Charging_stations": "Colonnine_per_la_ricarica_dei_veicoli_elettrici colonninericarica",
    "Consulate": "Consolati",
    "Fuel_station": "Distributori_di_carburante",
    "Bike_rental": "Punti_Noleggio_bici",
    "Bike_rack": "Rastrelliere",
    "RTZgate": "Varchi_ZTL",
    "Wifi": "Wifi wifi_per_quartieri",
    "Fresh_place": "Luoghi_freschi_a_Firenze",
    "District": "Quartieri_Firenze",
    "Senior_centre": "Assist_anziani_auto Assist_anziani_non_auto",
    "Healthcare_centre": "Assist_disabili_fisici Assist_disabili_psichici",
    "Addiction_recovery_centre": "Dipendenze",
    "Physical_therapy_centre": "Riabilitaz_exart26",
    "Mental_health_centre": "Salute_mentale",
    "Youth_assistance": "Minori",
    "Drinking_fountain": "Fontanelli",
    "Photovoltaic_system": "Fotovoltaici pannelli_fotovoltaici",
    "Taxi_park": "Taxi",
    "Bollard": "dissuasori",
    "Traffic_flasher": "lampeggiatori",
    "Variable_message_sign": "pannelli",
    "Tram_traffic_light": "semafori_tramvia",
    "Traffic_light": "semafori_locali semafori_aggiornamento",
    "Pedestrian_zone": "areepedonali",
    "Reserved_lane": "corsieriservate Corsie_Riservate",
}


@pytest.mark.parametrize("km4c_class", KINDS)
def test_a_files_name_gives_its_kind(km4c_class):
    for name in KINDS[km4c_class].split():
        for spelling in (f"{name}_kmz", f"{name.upper()}.KMZ"):
            assert TABLE[category_of(["export.kmz", spelling], TABLE)].km4c_class == km4c_class


@pytest.mark.parametrize("name", ["taxiways", "alberi", "presidente", "risposta", "hospitality"])
def test_part_of_another_word_gives_no_kind(name):
    assert category_of([name], TABLE) is None


@needs_shared
def test_every_class_is_a_labelled_service_of_the_ontology():
    store = pyoxigraph.Store()
    store.load(path=SHARED / "reference/ontology/km4c-1.6.5.rdf", lenient=True)
    query = "SELECT ?class { ?class rdfs:subClassOf+ km4c:Service; rdfs:label ?label }"
    known = {row[0].value.rpartition("#")[2] for row in store.query(query, prefixes=PREFIXES)}
    assert {entry.km4c_class for entry in TABLE.values()} <= known


def test_a_label_cut_by_a_shapefile_has_one_role():
    assert with_role("name", ["DENOMINAZI"]) == ["DENOMINAZI"]
    assert with_role("city", ["DENOMINAZI"]) == []


def test_every_category_of_the_class_table_exists():
    kinds = read_kinds((REPOSITORY / "models/classes.toml").read_text("utf-8"), "classes.toml")
    assert {kind.category for kind in kinds.values()} - {None} <= set(TABLE)


@pytest.mark.parametrize("name", ["scuole", "uffici_postali", "hotels", "fermate"])
def test_a_later_category_is_no_default_of_a_process_that_had_none(name):
    assert category_of([name], TABLE) is None
