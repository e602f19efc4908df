import random

from siipipe.links.near import search, write_index
from siipipe.records.distance import distance_m
from siipipe.table import new_view
from tests.links.tables import places


def near(con, tmp_path, records, *where):
    write_index(new_view(con, f"SELECT key AS iri, * FROM {places(con, *records)}"), tmp_path / "i")
    return {row["iri"]: round(row["metres"]) for row in search(con, tmp_path / "i", *where)}


def test_the_index_finds_what_measuring_every_record_finds(con, tmp_path):
    dice = random.Random(1)
    spots = {str(n): (dice.uniform(-3.3, -3.1), dice.uniform(55.9, 56)) for n in range(10_000)}
    metres = {key: distance_m(-3.2, 55.95, *spot) for key, spot in spots.items()}
    records = [(key, None, None, *spot) for key, spot in spots.items()]
    expected = {key: round(distance) for key, distance in metres.items() if distance <= 900}
    assert near(con, tmp_path, records, -3.2, 55.95, 900) == expected != {}


def test_a_shape_is_as_near_as_its_nearest_part(con, tmp_path):
    records = [
        ("park", None, None, 9.5, 45.5, "POLYGON ((8 44, 10 44, 10 46, 8 46, 8 44))"),
        ("road", None, None, 8, 45.001, "LINESTRING (8 45.001, 10 45.001)"),
        ("bend", None, None, 8, 44, "LINESTRING (8 44, 8 46, 10 46)"),
        ("nowhere",),
    ]
    assert near(con, tmp_path, records, 9, 45, 500) == {"park": 0, "road": 111}


def test_across_the_date_line(con, tmp_path):
    assert near(con, tmp_path, [("a", None, None, -179.999, 0)], 179.999, 0, 500) == {"a": 222}
