"""The city map with 30 invented datasets and 200,000 records, in Chromium."""

import json
import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.console import page_ms
from tests.city import City, table
from tests.console.chromium import chromium
from tests.console.visitor import serving

SIZES = [100_000, 40_000, 20_000, 10_000, *[3000] * 9, *[200] * 15, 36]
REQUESTS = {
    "The whole city": ("view.json?box=11.1,43.7,11.4,43.85&zoom=12", '"cells":[['),
    "A few streets": ("view.json?box=11.25,43.77,11.254,43.772&zoom=18", '"markers":[{'),
    "Search": ("search.json?q=pruno+171", "Pruno 171"),
    "What is near": ("near.json?lon=11.25&lat=43.77", "within 300 m"),
    "What is in a district": ("inside.json?process=districts&key=D14", "in District 14"),
}


def points(count: int, chance: random.Random) -> str:
    return table(
        [
            {
                "ID": f"A{number}",
                "NOME": f"Posto {number}",
                "INDIRIZZO": f"Via del Pruno {number % 900}",
                "lon": f"{chance.gauss(11.25, 0.03):.6f}",
                "lat": f"{chance.gauss(43.77, 0.02):.6f}",
            }
            for number in range(count)
        ]
    )


def districts() -> str:
    features = []
    for number in range(36):
        west, south = 11.19 + number % 6 * 0.02, 43.73 + number // 6 * 0.015
        corners = [(0, 0), (0.02, 0), (0.02, 0.015), (0, 0.015), (0, 0)]
        ring = [[west + x, south + y] for x, y in corners]
        properties = {"ID": f"D{number}", "NOME": f"District {number}"}
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features})


def drawn_ms(browser, address: str) -> float:
    with browser.new_page() as page:
        started = time.perf_counter()
        page.goto(f"{address}/map")
        page.wait_for_selector(".cell")
        return 1000 * (time.perf_counter() - started)


def main() -> None:
    with TemporaryDirectory() as folder:
        city, chance = City(Path(folder)), random.Random(0)
        sources = {f"layer_{n}": points(size, chance) for n, size in enumerate(SIZES)}
        for name, text in (sources | {"districts": districts()}).items():
            city.define('key = "ID"', name, f"{name}.txt")
            city.run(text, name, f"{name}.txt")
        with serving(city) as address, chromium() as browser:
            times = {"The first view after a start, until it is drawn": drawn_ms(browser, address)}
            times["A later view, until it is drawn"] = median(
                drawn_ms(browser, address) for _ in "123"
            )
            for name, (path, expected) in REQUESTS.items():
                times[name] = median(page_ms(f"{address}/map/{path}", expected) for _ in range(9))
    print("| On the city map | Milliseconds |\n|---|--:|")
    for name, spent in times.items():
        print(f"| {name} | {spent:.0f} |")


if __name__ == "__main__":
    main()
