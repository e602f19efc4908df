"""Two invented lists of a large city's places, most of them in both, each spelt in its own way."""

import csv
import random
from itertools import accumulate
from pathlib import Path

WEST, SOUTH, WIDTH, HEIGHT = 9.0, 45.3, 0.4, 0.28  # about 31 km each way
_KINDS = [
    "Bar",
    "Cafe",
    "Pizza",
    "Hotel",
    "Market",
    "Pharmacy",
    "School",
    "Garage",
    "Bank",
    "Salon",
    "Bakery",
    "Church",
]
_SYLLABLES = [a + b for a in "bcdfglmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "er")]
_HEADER = ("id", "name", "address", "longitude", "latitude")


def write_places(folder: Path, count: int, changed: float = 0) -> None:
    """left.csv and right.csv. Rows with the same number are one place, if it is below 70% of
    `count`. The share `changed` of the left rows is moved or renamed."""
    dice, edits = random.Random(1), random.Random(2)
    words = ["".join(dice.choices(_SYLLABLES, k=dice.randint(2, 4))).title() for _ in range(count)]
    zipf = list(accumulate(1 / (rank + 30) for rank in range(count)))
    centres = [(dice.random(), dice.random()) for _ in range(count // 500 + 1)]

    def place() -> tuple[str, str, float, float]:
        own = " ".join(dice.choices(words, cum_weights=zipf, k=dice.randint(1, 2)))
        name = dice.choice(words[:40]) if dice.random() < 0.08 else f"{own} {dice.choice(_KINDS)}"
        x, y = (dice.gauss(middle, 0.02) for middle in dice.choice(centres))
        street = words[(int(x * 200) * 211 + int(y * 60)) % count]
        return name, f"Via {street} {dice.randint(1, 99)}", WEST + x * WIDTH, SOUTH + y * HEIGHT

    def retold(name: str, address: str, lon: float, lat: float) -> tuple[str, str, float, float]:
        cut = dice.randrange(1, len(name))
        slip, short = name[:cut] + name[cut + 1 :], name.rsplit(" ", 1)[0]
        name = dice.choice([name, name, name, name.upper(), f"The {name}", slip, short])
        address = address if dice.random() < 0.7 else ""
        return name, address, dice.gauss(lon, 0.0003), dice.gauss(lat, 0.0002)

    left = [place() for _ in range(count)]
    right = [retold(*one) if n < 0.7 * count else place() for n, one in enumerate(left)]
    for n in edits.sample(range(count), int(changed * count)):
        name, address, lon, lat = left[n]
        left[n] = (name, address, lon + 0.001, lat) if n % 2 else (f"New {name}", address, lon, lat)
    for side, rows in (("left", left), ("right", right)):
        with (folder / f"{side}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(_HEADER)
            for n, (name, address, lon, lat) in enumerate(rows):
                writer.writerow((f"{side[0]}{n}", name, address, f"{lon:.6f}", f"{lat:.6f}"))
