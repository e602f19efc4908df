"""Long outlines are worked on in slices, which must not show in the result."""

from siipipe import table as tables
from tests.city import places, table


def test_outlines_in_slices_give_the_same_graph(city, monkeypatch):
    def outline(row):
        x, y = float(row.pop("lon")), float(row.pop("lat"))
        ring = f"{x} {y}, {x + 0.001} {y}, {x} {y + 0.001}, {x} {y}"
        return row | {"WKT": "" if row["ID"] in ("A3", "A4") else f"POLYGON (({ring}))"}

    source = table([outline(row) for row in places(9)])
    city.define('key = "ID"')
    city.run(source)
    monkeypatch.setattr(tables, "_SLICE_BYTES", 150)
    city.define('key = "ID"', "q")
    city.run(source, "q")
    assert sum("POLYGON" in line for line in city.current()) == 7
    assert {line.replace("/q/", "/p/") for line in city.current("q")} == city.current()
