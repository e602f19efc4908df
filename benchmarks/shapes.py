"""Awkward shapes of data, and the commands that read history, each at two sizes."""

import csv
import math
import random
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Cost
from benchmarks.pipeline import STREETS, new_workspace, siipipe

SIZES = (10_000, 100_000)
Row = dict[str, object]


def place(number: int) -> Row:
    chance = random.Random(number)
    return {
        "ID": f"A{number}",
        "INDIRIZZO": f"{chance.choice(STREETS)} {chance.randint(1, 200)}",
        "STATO": "On",
        "lon": round(chance.uniform(11.17, 11.33), 6),
        "lat": round(chance.uniform(43.73, 43.83), 6),
    }


def keyless(number: int) -> Row:
    return {label: value for label, value in place(number).items() if label != "ID"}


def twin(number: int) -> Row:
    return keyless(number % 100)


def wide(number: int) -> Row:
    return place(number) | {f"CAMPO_{n}": f"valore {number * n % 977}" for n in range(55)}


def outline(number: int) -> Row:
    row = place(number)
    x, y = row.pop("lon"), row.pop("lat")
    angles = (2 * math.pi * (n % 500) / 500 for n in range(501))
    ring = (f"{x + math.cos(a) / 1e3:.6f} {y + math.sin(a) / 1e3:.6f}" for a in angles)
    return row | {"WKT": f"POLYGON (({', '.join(ring)}))"}


# How a row is made, the share of the size that there is, and one in how many rows changes.
SHAPES: dict[str, tuple[Callable[[int], Row], float, int]] = {
    "Declared key, 1% changed": (place, 1, 100),
    "Declared key, half changed": (place, 1, 2),
    "Inferred key, 1% changed": (keyless, 1, 100),
    "Inferred key, half changed": (keyless, 1, 2),
    "100 records and their twins, 1% changed": (twin, 1, 101),
    "60 fields, 1% changed": (wide, 1, 100),
    "A tenth as many outlines of 500 points": (outline, 0.1, 100),
}
COMMANDS = [
    ["diff", "p"],
    ["history", "p", "A1"],
    ["export", "p", "--as-of", "1"],
    *(["export", "p", "--format", name] for name in ("csv", "geojson", "kml")),
    ["preview", "p"],
    ["add", "q", "a.csv"],
    ["verify"],
    ["rollback", "p", "1"],
    ["reload"],
]


def two_runs(folder: Path, make: Callable[[int], Row], count: int, every: int) -> list[Cost]:
    new_workspace(folder)
    key = 'key = ["ID"]' if "ID" in make(0) else ""
    (folder / "data/processes/p.toml").write_text(f'source = "a.csv"\n{key}\n')
    costs = []
    for state in ("On", "Off"):
        with (folder / "a.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(make(0)))
            writer.writeheader()
            writer.writerows(
                make(n) | ({} if n % every else {"STATO": state}) for n in range(count)
            )
        costs.append(siipipe(folder, "run", "p"))
    return costs


def time_commands(folders: tuple[Path, Path]) -> None:
    def row(title: str, *command: str) -> None:
        print(f"| {title} | {' | '.join(str(siipipe(one, *command)) for one in folders)} |")

    for command in COMMANDS:
        row(f"`{' '.join(command)}`", *command)
    for folder in folders:
        with (folder / "data/processes/p.toml").open("a") as file:
            file.write('model = "km4cityX.ttl"\n')
    row("Another model, which changes most triples", "run", "p")


def main() -> None:
    print(f"| Job | {SIZES[0]:,} records | {SIZES[1]:,} records |\n|---|---|---|")
    for name, (make, share, every) in SHAPES.items():
        with TemporaryDirectory() as small, TemporaryDirectory() as large:
            folders = Path(small), Path(large)
            runs = [
                two_runs(folder, make, int(share * size), every)
                for folder, size in zip(folders, SIZES, strict=True)
            ]
            print(f"| {name}: first load | {runs[0][0]} | {runs[1][0]} |")
            print(f"| {name}: refresh | {runs[0][1]} | {runs[1][1]} |", flush=True)
            if name == next(iter(SHAPES)):
                time_commands(folders)


if __name__ == "__main__":
    main()
