import pytest

from siipipe.links.within import find_within
from tests.links.tables import places, rows

AREAS = {
    "ring": "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 2 1, 2 2, 1 2, 1 1))",
    "islands": "MULTIPOLYGON (((4 0, 8 0, 8 4, 4 4, 4 0)), ((20 0, 21 0, 21 1, 20 0)))",
    "bow": "POLYGON ((10 0, 14 4, 14 0, 10 4, 10 0))",
    "overlap": "POLYGON ((7 3, 9 3, 9 5, 7 5, 7 3))",
    "road": "LINESTRING (3 0, 3 9)",
}


@pytest.mark.parametrize(
    ("shape", "holders"),
    [
        ((3, 3), ["ring"]),
        ((1.5, 1.5), []),
        ((1, 1.5), []),
        ((4, 2), []),
        ((20.9, 0.1), ["islands"]),
        ((10.5, 2), ["bow"]),
        ((13.5, 2), ["bow"]),
        ((7.5, 3.5), ["islands", "overlap"]),
        ((None, None), []),
        ("LINESTRING (3 3, 4 3)", ["ring"]),
        ("LINESTRING (3 3, 5 3)", []),
        ("LINESTRING (0.5 1.5, 3 1.5)", []),
        ("POLYGON ((4 0, 5 0, 5 1, 4 0))", ["islands"]),
        ("POLYGON ((0.5 0.5, 3 0.5, 3 3, 0.5 3, 0.5 0.5))", []),
        ("MULTIPOINT ((5 1), (20.9 0.1))", ["islands"]),
    ],
)
def test_holes_borders_and_crossed_outlines(con, shape, holders):
    where = (3, 3, shape) if isinstance(shape, str) else shape
    areas = places(con, *[(key, None, None, 0, 0, wkt) for key, wkt in AREAS.items()])
    found = find_within(places(con, ("r", None, None, *where)), areas)
    assert rows(found) == [("r", holder) for holder in holders]
