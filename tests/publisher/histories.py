"""Seeded histories of a simulated publisher and an operator, told through the commands.

`python -m tests.publisher.histories [COUNT [FIRST_SEED]]` tells 1,000 of them, or COUNT.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.city import BASE, City, triples
from tests.publisher.publisher import CODE, EDITS, ROW, THING, Publisher
from tests.publisher.samples import FILES, sample

LISTED, SPARE, DOWNLOADS = 25, 8, 3
KEYS = (None, None, None, CODE, ROW)
# The column that says which thing a row is reaches the graph, but is kept from the records.
SETTINGS = f'ignore = ["{THING}"]\n[properties]\n"skos:altLabel" = "{{{THING}}}"'
_LABEL = re.compile(r'<([^>]+)> <[^>]+#altLabel> "(T\d+)"')
_DEPRECATED = re.compile(r"<([^>]+)> <[^>]+#deprecated> ")
_RECORD = re.compile(rf"{BASE}p/[^/>]+")
LEAST_KEPT = 0.999


class History:
    def __init__(self, seed: int, folder: Path):
        self.chance, self.folder = random.Random(seed), folder
        self.file, self.key = FILES[seed % len(FILES)], self.chance.choice(KEYS)
        things = sample(self.file, self.chance, LISTED + SPARE)
        has_row_numbers = self.key == ROW or self.chance.random() < 0.3
        self.publisher = Publisher(
            self.chance, things[SPARE:], things[:SPARE], self.key == CODE, has_row_numbers
        )
        self.city, self.on_delete, self.is_on_hold = City(folder / "city"), "remove", False
        self.owners: dict[str, str] = {}  # the thing that each IRI has named
        self.iris: dict[str, str] = {}  # of the living things
        self.counts: Counter[str] = Counter(histories=1)
        self.notes: list[str] = []
        self.done: list[str] = []

    def tell(self) -> None:
        self.publish(self.city, self.publisher.download(), expects_success=True)
        self.look()
        for _ in range(DOWNLOADS):
            self.operate()
            self.go_on()
        self.check_promise()

    def publish(self, city: City, download: str, expects_success: bool = False):
        key = f'key = ["{self.key}"]\n' if self.key else ""
        city.define(f'{key}on_delete = "{self.on_delete}"\n{SETTINGS}', source="source.data")
        city.write("source.data", download)
        self.download = download
        return city.ok("run", "p") if expects_success else city.siipipe("run", "p")

    def operate(self) -> None:
        action = self.chance.choice(["hold", "rollback", "deprecate", None, None, None])
        if action == "hold":
            self.city.ok("release" if self.is_on_hold else "hold", "p")
            self.is_on_hold = not self.is_on_hold
        elif action == "deprecate":
            self.on_delete = "deprecate"
        elif action == "rollback" and len(self.city.versions()) > 1:
            self.city.ok("rollback", "p", len(self.city.versions()) - 1)
            self.done.append("rollback")
            self.look(is_counted=False)

    def go_on(self) -> None:
        edited, edits = self.publisher, self.chance.choices(EDITS, k=self.chance.randint(1, 4))
        for edit in edits:
            edited = edited.edited(edit)
        self.done.append("+".join(edits))
        result = self.publish(self.city, edited.download())
        self.counts["downloads"] += 1
        if result.code:
            message = result.out + result.err
            assert "held back" in message, message
            if re.search(
                r"\bIRIs?\b", message
            ):  # the operator does not approve, and the publisher undoes it
                self.counts["held back over IRIs"] += 1
                self.done[-1] += " (undone)"
                if not self.key or self._keys(edited) == self._keys(edited, of_graph=True):
                    self.note("held back needlessly", message)
                return
            self.counts["held back otherwise, and approved"] += 1
            self.city.ok("approve", "p")
            self.city.ok("run", "p")
        self.publisher = edited
        self.look(is_counted=not result.code)

    def _keys(self, publisher: Publisher, of_graph: bool = False) -> dict[str, str]:
        keys = {row[THING]: row[self.key] for row in map(publisher._row, publisher.listed)}
        if not of_graph:
            return keys
        had = {thing: iri.rpartition("/")[2] for iri, thing in self.owners.items()}
        return {
            thing: had.get(thing, "taken" if key in had.values() else key)
            for thing, key in keys.items()
        }

    def look(self, is_counted: bool = True) -> None:
        iris = living_iris(triples(self.city.ok("export", "p", "--format", "turtle").out))
        for thing, iri in iris.items():
            if self.owners.setdefault(iri, thing) != thing:
                self.note("IRIs passed to another thing", f"{self.owners[iri]} to {thing}")
                self.owners[iri] = thing
            if is_counted and thing in self.iris:
                self.counts["survivors"] += 1
                if self.iris[thing] != iri:
                    self.note("survivors with a new IRI", thing)
        self.iris = iris

    def check_promise(self) -> None:
        """The graph equals a first load, once a further download has ended any rollback."""
        if self.is_on_hold:
            self.city.ok("release", "p")
        if "(undone)" in self.done[-1] or "rollback" in self.done:
            self.publisher = self.publisher.edited("add_column")
            if self.publish(self.city, self.publisher.download()).code:
                self.city.ok("approve", "p")
                self.city.ok("run", "p")
        fresh = City(self.folder / "fresh")
        self.publish(fresh, self.download, expects_success=True)
        if difference := by_thing(self.city.graph()) ^ by_thing(fresh.current()):
            self.note("graphs unlike a first load", min(difference))

    def note(self, what: str, detail: str) -> None:
        self.counts[what] += 1
        self.notes.append(f"{what}: {detail} [{self.file}, key {self.key}, {', '.join(self.done)}]")


def living_iris(graph: set[str]) -> dict[str, str]:
    deprecated = {found[1] for found in map(_DEPRECATED.match, graph) if found}
    labels = (found for found in map(_LABEL.match, graph) if found)
    return {found[2]: found[1] for found in labels if found[1] not in deprecated}


def by_thing(graph: set[str]) -> set[str]:
    """With each living thing in place of its IRI, and without the deprecated records."""
    things = {iri: thing for thing, iri in living_iris(graph).items()}
    return {
        _RECORD.sub(lambda iri: things.get(iri[0], iri[0]), triple)
        for triple in graph
        if not (subject := _RECORD.match(triple, 1)) or subject[0] in things
    }


def tell_history(seed: int) -> History:
    with TemporaryDirectory() as folder:
        history = History(seed, Path(folder))
        history.tell()
    return history


def is_sound(counts: Counter[str]) -> bool:
    kept = 1 - counts["survivors with a new IRI"] / counts["survivors"]
    faults = counts["IRIs passed to another thing"] + counts["graphs unlike a first load"]
    return kept >= LEAST_KEPT and not faults


def main(count: int = 1000, first_seed: int = 0) -> None:
    totals: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + count):
        history = tell_history(seed)
        totals += history.counts
        for note in history.notes:
            print(f"seed {seed}: {note}", flush=True)
        if totals["histories"] % 10 == 0 or totals["histories"] == count:
            print(", ".join(f"{number} {what}" for what, number in totals.items()), flush=True)
    sys.exit(not is_sound(totals))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
