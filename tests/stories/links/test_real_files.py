"""Real cities' files, added as they are."""

import csv
import io
import zipfile

import pytest

from tests.shared_files import SHARED, needs_shared

pytestmark = needs_shared
MILAN, PARIS = SHARED / "cities/milan", SHARED / "cities/paris"
BELIB = "belib-points-de-recharge-pour-vehicules-electriques-{}.csv"


def follow_suggestions(city, **sources):
    for name, source in sources.items():
        city.ok("add", name, source)
        city.ok("run", name)
    found = city.ok("links", "suggest", "--write", "--json").json
    for name in {one["process"] for one in found}:
        city.ok("run", name)
    return {(one["process"], one["field"] or one["kind"], one["target"]) for one in found}


def count(city, pattern):
    return int(city.select(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0]["n"])


def test_milans_chargers_and_pharmacies(city):
    assert follow_suggestions(
        city,
        districts=MILAN / "ds964.nil_wm.geojson",
        chargers=MILAN / "ricarica_colonnine.geojson",
        town=MILAN / "Elenco_Farmacie_nel_Comune_di_Milano_20260215.csv",
        region=MILAN / "Elenco_Completo_Farmacie_20260215.csv",
    ) == {
        ("chargers", "id_nil", "districts"),
        ("chargers", "within", "districts"),
        ("town", "within", "districts"),
        ("town", "same_as", "region"),
    }
    assert count(city, "?s gis:sfWithin ?area ; chargers:id_nil ?stated") == 239
    assert count(city, "?s gis:sfWithin ?area ; chargers:id_nil ?area") == 238
    same_code = "?s town:codice_farmacia ?code ; owl:sameAs/region:codice_farmacia ?code"
    assert count(city, "?s owl:sameAs ?o") == count(city, same_code) == 421


def test_live_status_joins_the_descriptions_of_pariss_chargers(city):
    assert follow_suggestions(
        city,
        live=PARIS / BELIB.format("disponibilite-temps-reel"),
        belib=PARIS / BELIB.format("donnees-statiques"),
    ) == {("live", "ID PDC local", "belib")}
    joined = "?s live:statut_du_point_de_recharge ?status ; live:id_pdc_local/belib:nom_station ?at"
    assert count(city, joined) == 2032


def test_the_routes_that_serve_a_stop_in_trento(city):
    """Every fortieth trip, and no shapes, to keep it quick."""
    with zipfile.ZipFile(SHARED / "cities/trento/google_transit_urbano_tte.zip") as feed:
        texts = {name: feed.read(name).decode("utf-8-sig") for name in feed.namelist()}
    trips = list(csv.DictReader(io.StringIO(texts["trips.txt"])))[::40]
    route_of = {trip["trip_id"]: trip["route_id"] for trip in trips}
    header, *lines = texts["stop_times.txt"].splitlines()
    times = [row for row in (line.split(",") for line in lines) if row[0] in route_of]
    with zipfile.ZipFile(city.root / "feed.zip", "w") as part:
        part.writestr("stop_times.txt", "\n".join([header, *map(",".join, times)]))
        for name in ("stops.txt", "trips.txt", "routes.txt"):
            part.writestr(name, texts[name])
    city.ok("add", "tt", "feed.zip", "--all-layers")
    city.ok("run", "--all")
    rows = city.select("""SELECT DISTINCT ?route {
        ?time tt_stop_times:stop_id/tt_stops:stop_id "247" ;
            tt_stop_times:trip_id/tt_trips:route_id/tt_routes:route_id ?route }""")
    expected = {route_of[row[0]] for row in times if row[3] == "247"}
    assert {row["route"] for row in rows} == expected != set()


@pytest.mark.parametrize("name", ["edinburgh_foursquare", "pittsburgh_yelp"])
def test_precision_and_recall_on_labelled_pairs(city, name):
    """The weights were fitted on these too: benchmarks/fit_same_place.py holds a city out."""
    folder = SHARED / "same-place" / name
    with (folder / "pairs.csv").open() as file:
        labels = {(row["left"], row["right"]): int(row["same"]) for row in csv.DictReader(file)}
    out = city.ok("links", "match", folder / "left.csv", folder / "right.csv").out
    found = {(row["left"], row["right"]): row["status"] for row in csv.DictReader(io.StringIO(out))}
    for statuses, precision, recall in (
        ({"matched"}, 0.99, 0.8),
        ({"matched", "review"}, 0.85, 0.97),
    ):
        shown = [same for pair, same in labels.items() if found.get(pair) in statuses]
        assert sum(shown) >= precision * len(shown)
        assert sum(shown) >= recall * sum(labels.values())
