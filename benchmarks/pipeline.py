"""Whole commands beside the usual stack, in one run. `--help` lists the parts."""

import csv
import random
import shutil
import sys
import zipfile
from argparse import ArgumentParser
from argparse import Namespace as Options
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import usual_stack
from benchmarks.measuring import Cost, fingerprint, measure, typical
from benchmarks.placemarks import write_kmz
from benchmarks.streets import invented_register
from siipipe.workspace.creation import CONFIG

BIN = Path(sys.executable).parent
CORPUS = Path(__file__).resolve().parents[2] / "shared/corpus"
SOURCE = "colonnine_ricarica.kmz"
# A category of the user's own has no ATECO code, which would be an eleventh triple.
TEN_TRIPLES = 'key = ["ID"]\ncategory = "chargers"\nname = "Colonnina di ricarica"'
REGISTER = invented_register(1700, random.Random(0))
STREETS = [row.name.title() for row in REGISTER]

_EMPTY_TASKS = """
import sys, luigi
class Step(luigi.Task):
    chain, number, is_done = luigi.IntParameter(), luigi.IntParameter(), False
    def requires(self): return [Step(self.chain, self.number - 1)] if self.number > 1 else []
    def complete(self): return self.is_done
    def run(self): self.is_done = True
chains, steps = map(int, sys.argv[1:])
luigi.build([Step(n, steps) for n in range(chains)], local_scheduler=True, log_level="WARNING")
"""


def siipipe(folder: Path, *arguments: object) -> Cost:
    return measure([BIN / "siipipe", *arguments], folder)


def luigi(folder: Path, task: str = "LoadTriples") -> Cost:
    return measure([BIN / "luigi", "--module", "siipipe", task, "--process", "p"], folder)


def empty_luigi(folder: Path, chains: int = 1, steps: int = 1) -> Cost:
    return measure([sys.executable, "-c", _EMPTY_TASKS, chains, steps], folder)


def new_workspace(folder: Path, settings: str = 'key = ["ID"]', streets: bool = True) -> None:
    shutil.rmtree(folder / "data", ignore_errors=True)
    (folder / "data/processes").mkdir(parents=True)
    (folder / "data/processes/p.toml").write_text(f'source = "{SOURCE}"\n{settings}\n')
    config = CONFIG.replace("[core]", "[core]\nlocal_scheduler = true")
    (folder / "luigi.cfg").write_text(config + ("streets = streets.csv\n" if streets else ""))
    if not (folder / "streets.csv").exists():
        with (folder / "streets.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("COD_TOP", "EXT_NAME"), *(row[:2] for row in REGISTER)])


def publish(folder: Path, kmz: Path) -> None:
    shutil.copyfile(kmz, folder / SOURCE)


def rezip(kmz: Path, out: Path) -> None:
    with (
        zipfile.ZipFile(kmz) as old,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as new,
        new.open("doc.kml", "w") as member,
    ):
        shutil.copyfileobj(old.open("doc.kml"), member)


def check_agreement(folder: Path) -> int:
    """Gives the number of triples."""
    ours = fingerprint(folder / "data/Triple/current/p.ttl")
    assert ours == fingerprint(folder / "usual.nt"), "the two stacks' triples differ"
    return ours[0]


def compare(title: str, ours: list[Cost], theirs: list[Cost]) -> None:
    mine, other = typical(ours), typical(theirs)
    ratios = f"{other.seconds / mine.seconds:.2f} | {other.cpu_seconds / mine.cpu_seconds:.2f}"
    print(f"| {title} | {mine} | {other} | {ratios} |", flush=True)


def proposed_settings(folder: Path, layout: str) -> str:
    """What `siipipe add` writes after `source`, for a small file of this layout."""
    new_workspace(folder, streets=False)
    (folder / "data/processes/p.toml").unlink()
    write_kmz(folder / SOURCE, 1000, layout=layout, streets=STREETS)
    siipipe(folder, "add", "p", SOURCE)
    return (folder / "data/processes/p.toml").read_text().partition("\n")[2]


def large(folder: Path, options: Options, layout: str = "geoserver", is_full: bool = False) -> None:
    """Neither stack has a street register, so both make the same triples."""
    settings = proposed_settings(folder, layout) if is_full else TEN_TRIPLES
    first, second, again = (folder / f"{name}.kmz" for name in ("first", "second", "again"))
    write_kmz(first, options.records, layout=layout, streets=STREETS)
    write_kmz(second, options.records, layout=layout, streets=STREETS, changed_fraction=0.01)
    rezip(second, again)
    costs = defaultdict(list)
    for _ in range(options.repeats):
        new_workspace(folder, settings, streets=False)
        costs["parse and map"].append(usual_stack.to_turtle(second, folder, layout, is_full))
        costs["bulk_load"].append(usual_stack.bulk_load(folder))
        costs["usual"].append(costs["parse and map"][-1] + costs["bulk_load"][-1])
        costs["empty"].append(empty_luigi(folder))
        publish(folder, first)
        costs["turtle"].append(luigi(folder, "TriplesTTL"))
        new_workspace(folder, settings, streets=False)
        for name, kmz in (("first", first), ("refresh", second), ("same", second), ("zip", again)):
            publish(folder, kmz)
            costs[name].append(luigi(folder))
        triples = check_agreement(folder)
    print(f"| **{options.records:,} placemarks, {layout}, {triples:,} triples** | | | | |")
    compare("KMZ to Turtle", costs["turtle"], costs["parse and map"])
    compare("First load", costs["first"], costs["usual"])
    compare("First load, beside `bulk_load` alone", costs["first"], costs["bulk_load"])
    compare("Refresh, 1% changed", costs["refresh"], costs["usual"])
    compare("Unchanged bytes", costs["same"], costs["usual"])
    compare("Unchanged bytes, beside an empty Luigi task", costs["same"], costs["empty"])
    compare("Unchanged, zipped anew", costs["zip"], costs["usual"])


def full(folder: Path, options: Options) -> None:
    large(folder, options, is_full=True)


def arcgis(folder: Path, options: Options) -> None:
    large(folder, options, "arcgis")


def small(folder: Path, options: Options) -> None:
    if not CORPUS.is_dir():
        return print("| The 113 real chargers | not run: ../shared is absent | | | |")
    shutil.copyfile(CORPUS / "streets/firenze_register.csv", folder / "streets.csv")
    kmz = folder / SOURCE
    with zipfile.ZipFile(kmz, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(CORPUS / "florence/colonninericarica_2012.kml", "doc.kml")
    costs = defaultdict(list)
    for _ in range(3 * options.repeats):
        new_workspace(folder, settings="")
        costs["usual"].append(usual_stack.to_turtle(kmz, folder) + usual_stack.bulk_load(folder))
        costs["first"].append(luigi(folder))
        costs["empty"].append(empty_luigi(folder))
        for command in ("status", "--help"):
            costs[command].append(siipipe(folder, command))
    # Keys and street links differ by design, so only the addresses can be compared.
    ours, theirs = (
        sorted(line.split(" ", 2)[2] for line in path.read_text().splitlines() if "-addr" in line)
        for path in (folder / "data/Triple/current/p.ttl", folder / "usual.nt")
    )
    assert len(ours) == 113 and ours == theirs, "the two stacks' addresses differ"
    compare("The 113 real chargers, first load", costs["first"], costs["usual"])
    for command in ("status", "--help"):
        compare(f"`{command}`, beside an empty Luigi task", costs[command], costs["empty"])
    return None


def many(folder: Path, options: Options) -> None:
    new_workspace(folder)
    for number in range(199):
        write_kmz(folder / f"{number}.kmz", 100, streets=STREETS, seed=number)
        (folder / f"data/processes/p{number}.toml").write_text(f'source = "{number}.kmz"\n')
    ours, theirs = [], []
    for turn in range(options.repeats + 1):
        write_kmz(folder / SOURCE, 100 + turn, streets=STREETS)
        ours.append(siipipe(folder, "run", "--all"))
        theirs.append(empty_luigi(folder, 200, 7))
    compare("200 processes, one changed, beside 200 empty chains", ours[1:], theirs)


def million(folder: Path, options: Options) -> None:
    costs = {count: [] for count in (10 * options.records, options.records)}
    for count in costs:
        write_kmz(folder / f"{count}.kmz", count, streets=STREETS)
    for count in [*costs] * options.repeats:
        new_workspace(folder)
        publish(folder, folder / f"{count}.kmz")
        costs[count].append(luigi(folder))
    compare("{:,} placemarks, first load, beside {:,}".format(*costs), *costs.values())


def main() -> None:
    parts = {part.__name__: part for part in (large, full, arcgis, small, many, million)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--records", type=int, default=100_000)
    options = parser.parse_args()
    print("| Job | siipipe | Beside | Times as fast | By CPU time |\n|---|---|---|--:|--:|")
    for name in options.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
