"""A first load, a 1% refresh and a new model, on HBase, MariaDB and each triple store.

make services
python -m benchmarks.servers [--records N] [rdf4j] [fuseki] [virtuoso] [oxigraph]
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import luigi

from benchmarks.placemarks import write_kmz
from siipipe.steps.chain import STEPS
from tests.services.deployment import Deployment
from tests.services.fixtures import TRIPLE_SERVERS, MySQLSchema, running, server_settings
from tests.services.relay import relay

STREETS = [f"VIA DEL PRUNO {letter}" for letter in "ABCDEFGH"]
# The share of the records that differ from the first file's, and the model.
RUNS = {
    "first load": (0.0, "serviceX.ttl"),
    "refresh": (0.01, "serviceX.ttl"),
    "another model": (0.01, "km4cityX.ttl"),
}
COUNT_OFF = 'SELECT (COUNT(*) AS ?n) { ?s skos:note ?note FILTER(CONTAINS(?note, "STATO: Off")) }'


class Tally:
    """Counts a mark in what passes through a relay."""

    def __init__(self, mark: bytes) -> None:
        self.mark, self.count, self.tail = mark, 0, b""

    def __call__(self, sent: bytes) -> bool:
        text = self.tail + sent
        self.count += text.count(self.mark)
        self.tail = text[1 - len(self.mark) :]
        return True

    def take(self) -> int:
        count, self.count = self.count, 0
        return count


def step_ends(city: Deployment) -> dict[str, float]:
    ends: dict[str, float] = {}

    @luigi.Task.event_handler(luigi.Event.SUCCESS)
    def note(task: luigi.Task) -> None:
        ends[task.task_family] = time.time()

    luigi.configuration.get_config().set("core", "local_scheduler", "true")
    city.ok("run", "chargers")
    return {step: ends[step] for step in STEPS}


def timed_run(city: Deployment) -> dict[str, float]:
    """Seconds for each step, in a new interpreter. The first includes starting it."""
    start = time.time()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        ends = pool.submit(step_ends, city).result()
    starts = [start, *ends.values()]
    seconds = {step: end - begin for (step, end), begin in zip(ends.items(), starts, strict=False)}
    return seconds | {"Total": starts[-1] - start}


def measure(root: Path, triples: str, records: int, mysql: MySQLSchema) -> list[dict[str, str]]:
    rows, lines = Tally(b"record:key"), Tally(b" .\n")
    city = Deployment(root, **server_settings(mysql, triples))
    table = []
    with relay(running("hbase"), rows) as hbase, relay(running(triples), lines) as store:
        city.configure(records=hbase, triples=store)
        for run, (changed, model) in RUNS.items():
            city.define(f'key = ["ID"]\nmodel = "{model}"', "chargers", "chargers.kmz")
            write_kmz(root / "chargers.kmz", records, streets=STREETS, changed_fraction=changed)
            seconds = {step: f"{taken:.1f} s" for step, taken in timed_run(city).items()}
            written = {"HBase rows": f"{rows.take():,}", "Triples sent": f"{lines.take():,}"}
            table.append({"Triple store": triples, "Run": run} | seconds | written)
            found = int(city.select(COUNT_OFF)[0]["n"])
            if found != round(records * changed):
                raise SystemExit(f"{triples}, {run}: {found} chargers are off")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("stores", nargs="*", default=TRIPLE_SERVERS)
    arguments = parser.parse_args()
    mysql, table = MySQLSchema(running("mariadb")), []
    for triples in arguments.stores:
        with TemporaryDirectory() as folder:
            table += measure(Path(folder), triples, arguments.records, mysql)
    mysql.sql(f"DROP DATABASE {mysql.name}")
    for cells in [table[0], ["---"] * len(table[0]), *(row.values() for row in table)]:
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
