"""Jobs that touch everything at once: a new model, long outlines, and a long archive."""

import csv
from argparse import ArgumentParser
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Cost
from benchmarks.pipeline import SOURCE, STREETS, TEN_TRIPLES, new_workspace, siipipe
from benchmarks.placemarks import write_kmz
from benchmarks.shapes import Row, outline, place

CSV_PROCESS = 'source = "a.csv"\nkey = ["ID"]\n'
PUBLISH = '[publish]\nQUARTIERE = "text"\nTIPO = "text"\nSTATO = "text"\n'
# What the process file ends with, before and after.
RECIPE_CHANGES = {
    "Another model": ("", 'model = "km4cityX.ttl"\n'),
    "Three fields under `[publish]`": ("", PUBLISH),
}


def report(title: str, cost: Cost, beside: Cost) -> None:
    ratios = f"{cost.seconds / beside.seconds:.2f} | {cost.cpu_seconds / beside.cpu_seconds:.2f}"
    print(f"| {title} | {cost} | {beside} | {ratios} |", flush=True)


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        for number, row in enumerate(rows):
            table.writerows([row.values()] if number else [row, row.values()])


def recipe(folder: Path, records: int) -> None:
    write_kmz(folder / SOURCE, records, streets=STREETS)
    for title, (before, after) in RECIPE_CHANGES.items():
        new_workspace(folder, f"{TEN_TRIPLES}\n{before}")
        siipipe(folder, "run", "p")
        (folder / "data/processes/p.toml").write_text(
            f'source = "{SOURCE}"\n{TEN_TRIPLES}\n{after}'
        )
        change = siipipe(folder, "run", "p")
        siipipe(folder, "verify")
        new_workspace(folder, f"{TEN_TRIPLES}\n{after}")
        first = siipipe(folder, "run", "p")
        report(f"{title}, beside a first load of the same graph", change, first)


def outlines(folder: Path, records: int) -> None:
    new_workspace(folder)
    (folder / "data/processes/p.toml").write_text(CSV_PROCESS)
    count, costs = records // 10, []
    for edit in ({}, {"STATO": "Off"}):
        write_csv(folder / "a.csv", (outline(n) | ({} if n % 100 else edit) for n in range(count)))
        costs.append(siipipe(folder, "run", "p"))
    report(f"{count:,} outlines of 500 points: a refresh, beside the first load", *costs[::-1])


def archive(folder: Path, records: int) -> None:
    """Each download edits a hundredth of the records."""
    rows, costs = [place(number) for number in range(records // 100)], []
    for day in range(200):
        for row in rows[day % 100 :: 100]:
            row["STATO"] = f"edited on day {day}"
        for name in ("200", "20")[: 1 + (day < 20)]:
            (folder / name).mkdir(exist_ok=True)
            write_csv(folder / name / f"{date(2020, 1, 1) + timedelta(days=day)}.csv", rows)
    write_csv(folder / "a.csv", rows)
    for name in ("200", "20"):
        new_workspace(folder, streets=False)
        (folder / "data/processes/p.toml").write_text(CSV_PROCESS)
        costs.append(siipipe(folder, "import", "p", name))
        assert len(list(folder.glob("data/Triple/Servizi/p/**/graph.json"))) == int(name)
    report(f"`import` of 200 versions of {len(rows):,} records, beside 20", *costs)


def main() -> None:
    parts = {part.__name__: part for part in (recipe, outlines, archive)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--records", type=int, default=100_000)
    options = parser.parse_args()
    print("| Job | Cost | Beside | Times as long | By CPU time |\n|---|---|---|--:|--:|")
    for name in options.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder), options.records)


if __name__ == "__main__":
    main()
