"""The console's pages with 200 processes and with 100,000 records, beside the sample's."""

import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import requests

from tests.city import REPOSITORY, City, table
from tests.console.chromium import chromium
from tests.console.visitor import AS_BROWSER, serving

PROCESSES = 200
RECORDS = 100_000
REPEATS = 9
SAMPLE = REPOSITORY / "data/sample"
# Each page, and a text that shows that it is the right one.
PAGES = {
    "Overview": ("/", "attention"),
    "Process": ("/processes/p", "Tre Fontane"),
    "Process, last page": ("/processes/p?page=99999", "Version 2"),
    "Search": ("/processes/p?q=fontane", "Tre Fontane"),
    "Map": ("/processes/p/map.json?box=11,43,12,44&zoom=12", '"bounds":[['),
    "Changes": ("/processes/p/changes", "<ins>"),
    "Changes, all added": ("/processes/p/changes?to=1", "badge added"),
    "Changes' map": ("/processes/p/changes.json?box=11,43,12,44&zoom=12", '"bounds":[['),
    "Record": ("/processes/p/record?key={key}", "geo:lat"),
    "Versions": ("/processes/p/versions", "Version 2"),
    "Settings": ("/processes/p/edit", "streets.csv"),
    "Street review": ("/streets", "1 doubtful street"),
    "SPARQL": ("/sparql?query=SELECT * {{ ?s geo:lat ?o }} LIMIT 10", "10 rows"),
    "Metrics": ("/metrics", 'process="p"'),
}


def workspace(root: Path, source: str, editions: list[str | bytes], others: int = 0) -> City:
    city = City(root)
    # One street is made doubtful.
    register = (SAMPLE / "streets.csv").read_text().replace("VIA DELL'OLMO", "VIALE DELL'OLMO")
    city.write("streets.csv", register)
    city.define('streets = "streets.csv"', source=source)
    for edition in editions:
        city.run(edition, source=source)
    for number in range(others):
        city.define(process=f"other_{number}", source=source)
    city.ok("run", "--all")
    return city


def large_editions() -> list[str | bytes]:
    """Invented records. The second edition changes one in a hundred."""
    chance, streets = random.Random(0), ["Via del Pruno Fiorito", "Piazza delle Tre Fontane"]
    rows = [
        {
            "QUARTIERE": f"{number % 5} CENTRO",
            "INDIRIZZO": f"{chance.choice(streets)} {number % 900 + 1}",
            "TIPO": chance.choice(["CIVES", "INDUSTRIALE"]),
            "STATO": "On",
            "lon": f"{chance.gauss(11.25, 0.03):.6f}",
            "lat": f"{chance.gauss(43.77, 0.02):.6f}",
        }
        for number in range(RECORDS)
    ]
    for row in rows[1::100]:
        row["INDIRIZZO"] = f"Via dell'Olmo Storto {chance.randrange(1, 900)}"
    first = table(rows)
    for row in rows[::100]:
        row["STATO"] = "Off"
    return [first, table(rows)]


def page_ms(address: str, expected: str) -> float:
    started = time.perf_counter()
    answer = requests.get(address, headers=AS_BROWSER, timeout=60)
    spent = time.perf_counter() - started
    assert answer.ok and expected in answer.text, address
    return 1000 * spent


def map_ms(browser, address: str) -> float:
    with browser.new_page() as page:
        started = time.perf_counter()
        page.goto(f"{address}/processes/p")
        page.wait_for_selector(".pin, .cell")
        return 1000 * (time.perf_counter() - started)


def measure(city: City, browser) -> dict[str, float]:
    key, times = city.changes()["modified"][0], {}
    with serving(city) as address:
        for name, (path, expected) in PAGES.items():
            url = address + path.format(key=key)
            times[name] = median(page_ms(url, expected) for _ in range(REPEATS))
        after_edits = []
        for _ in range(REPEATS):
            (city.root / "data/processes/p.toml").touch()
            after_edits.append(page_ms(address, "attention"))
        times["Overview, just after a change"] = median(after_edits)
        times["Process, until Chromium has drawn the map"] = median(
            map_ms(browser, address) for _ in range(3)
        )
        times |= after_renaming(city, address)
    return times


def after_renaming(city: City, address: str) -> dict[str, float]:
    """A new `name` is a new recipe, for which nothing is cached, and changes every record."""
    file = city.root / "data/processes/p.toml"
    settings, reviews = file.read_text(), []
    for number in range(REPEATS):
        file.write_text(f'{settings}name = "Colonnina {number}"\n')
        reviews.append(page_ms(f"{address}/streets", "1 doubtful street"))
    city.run()
    changes = f"{address}/processes/p/changes?from=1&to=3"
    return {
        "Street review, first view": median(reviews),
        "Changes over two versions, all modified": median(
            page_ms(changes, "<ins>") for _ in range(REPEATS)
        ),
    }


def main() -> None:
    sample: list[str | bytes] = [path.read_bytes() for path in sorted(SAMPLE.glob("*.kmz"))]
    with TemporaryDirectory() as folder:
        cities = [
            workspace(Path(folder, "sample"), "colonnine.kmz", sample),
            workspace(Path(folder, "many"), "colonnine.kmz", sample, PROCESSES - 1),
            workspace(Path(folder, "large"), "colonnine.csv", large_editions()),
        ]
        with chromium() as browser:
            base, *others = (measure(city, browser) for city in cities)
    print(f"| Page | Sample | {PROCESSES} processes | {RECORDS:,} records |\n|---|--:|--:|--:|")
    for name, base_ms in base.items():
        cells = (f"{times[name]:.0f} ms ({times[name] / base_ms:.1f}×)" for times in others)
        print(f"| {name} | {base_ms:.0f} ms | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
