"""Disk and time over 50 versions that each change 1% of 20,000 records."""

import csv
import random
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.pipeline import STREETS, new_workspace, siipipe

RECORDS = 20_000
VERSIONS = 50


def megabytes_without_downloads(folder: Path) -> float:
    paths = (path for path in (folder / "data").rglob("*") if path.is_file())
    found = (path.stat() for path in paths if ".source." not in path.name)
    return sum({one.st_ino: one.st_size for one in found}.values()) / 2**20  # a hard link once


def main() -> None:
    chance = random.Random(0)
    rows = [
        [f"A{n}", f"{chance.choice(STREETS)} {n % 200 + 1}", "On", 11 + n / 1e5, 43 + n / 1e5]
        for n in range(RECORDS)
    ]
    seconds, sizes = [], []
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        new_workspace(folder)
        (folder / "data/processes/p.toml").write_text('source = "a.csv"\nkey = ["ID"]\n')
        for version in range(VERSIONS):
            for row in chance.sample(rows, RECORDS // 100):
                row[2] = f"edited in {version}"
            with (folder / "a.csv").open("w", newline="") as file:
                csv.writer(file).writerows([["ID", "INDIRIZZO", "STATO", "lon", "lat"], *rows])
            seconds.append(siipipe(folder, "run", "p").seconds)
            sizes.append(megabytes_without_downloads(folder))
        siipipe(folder, "verify")
    early, late = median(seconds[1:6]), median(seconds[-5:])
    print("| | Early | Late | Ratio |\n|---|---|---|--:|")
    print(
        f"| Disk without the downloads, after 1 and 50 versions"
        f" | {sizes[0]:.0f} MB | {sizes[-1]:.0f} MB | {sizes[-1] / sizes[0]:.2f} |"
    )
    print(f"| Median of runs 2-6 and 46-50 | {early:.2f} s | {late:.2f} s | {late / early:.2f} |")


if __name__ == "__main__":
    main()
