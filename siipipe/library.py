"""`Workspace`, the Python interface. The commands and the console are thin layers over it.

Each method imports what it needs when it is called, so that a command pays only for its own work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from siipipe.errors import SiipipeError
from siipipe.table import Row
from siipipe.workspace.history import History
from siipipe.workspace.layout import open_workspace

if TYPE_CHECKING:
    import duckdb
    import rdflib

    from siipipe.fetch.catalog import Listed
    from siipipe.graphs.folder import FolderReport
    from siipipe.links.suggest.dataset import Suggestion
    from siipipe.operations.links.near import Nearby
    from siipipe.operations.reading.status import Status
    from siipipe.operations.setup.add import Draft
    from siipipe.operations.setup.catalog import Addition
    from siipipe.operations.setup.doctor import Finding
    from siipipe.operations.setup.preview import Preview
    from siipipe.operations.streets.review import Choice, Doubt
    from siipipe.steps.result import RunResult
    from siipipe.workspace.links import Doubt as DoubtfulLink
    from siipipe.workspace.versions import Manifest

# A version's name, its number from 1, or a time. None means now.
Moment = str | int | date | None


class Workspace:
    """A city's processes, history and graph. Every failure raises `SiipipeError`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        """Open the workspace in `folder`, or else the one that the commands would use."""
        self.folder = open_workspace(Path(folder).expanduser() if folder else None)

    @classmethod
    def create(cls, folder: str | Path, base_iri: str | None = None) -> Workspace:
        """Make a workspace with no processes. Files that are there already are left as they are."""
        from siipipe.workspace.creation import create_workspace

        create_workspace(Path(folder).expanduser(), base_iri)
        return cls(folder)

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder.root)!r})"

    def processes(self) -> list[str]:
        """The names of the process files."""
        return self.folder.process_names()

    def add(self, name: str, source: str | Path, **settings: Any) -> Draft:
        """Write a process file. `settings` are its keys; the others are proposed from the data."""
        from siipipe.operations.setup.add import add_process

        return add_process(self.folder.process(name), {"source": str(source)} | settings)

    def upgrade(self, name: str) -> list[str]:
        """Add `language`, `class` and [publish] to a process file. Gives the new lines."""
        from siipipe.operations.setup.upgrade import upgrade

        return upgrade(self.folder.known_process(name))

    def add_all_layers(self, name: str, source: str | Path, **settings: Any) -> dict[str, Draft]:
        """Write `NAME_<layer>` for each table of the source, with the links among them."""
        from siipipe.operations.links.all_layers import add_all_layers

        return add_all_layers(self.folder.process(name), {"source": str(source)} | settings)

    def add_from_csv(self, export: str | Path) -> list[tuple[str, SiipipeError | None]]:
        """Add each row of an exported ProcessManager table. Gives each name, and any refusal."""
        from siipipe.operations.setup.takeover import take_over

        return list(take_over(self.folder, str(export)))

    @staticmethod
    def catalog(
        portal: str | Path, *words: str, headers: dict[str, str] | None = None
    ) -> list[Listed]:
        """The datasets of a portal or a DCAT file that have all of `words`. Needs no workspace."""
        from siipipe.fetch.catalog import list_datasets
        from siipipe.fetch.contract import Limits

        return list_datasets(str(portal), words, base=Path.cwd(), limits=Limits(), headers=headers)

    def add_from_catalog(
        self, datasets: Iterable[Listed], headers: dict[str, str] | None = None
    ) -> Iterator[Addition]:
        """Write a process for each dataset that has none, as it is iterated. Failures are items."""
        from siipipe.operations.setup.catalog import add_datasets

        return add_datasets(self.folder, datasets, headers or {})

    def preview(self, name: str, records: int = 3) -> Preview:
        """A few records' triples under today's model and settings. Nothing is written."""
        from siipipe.operations.setup.preview import preview

        return preview(self.folder.known_process(name), records)

    def run(self, name: str, *, offline: bool = False) -> RunResult:
        """Bring a process from its source to the triple store."""
        from siipipe.runs.recovery import claimed_run_id
        from siipipe.runs.run import Run
        from siipipe.steps.chain import STEPS
        from siipipe.steps.result import perform_steps

        process = self.folder.known_process(name)
        with claimed_run_id(self.folder) as run_id:
            return perform_steps(Run(process, run_id, offline), STEPS.values())

    def run_many(
        self,
        names: Iterable[str] | None = None,
        *,
        offline: bool = False,
        workers: int = 1,
        on_progress: Callable[[RunResult], None] = lambda _: None,
    ) -> list[RunResult]:
        """Run these processes, or all, under Luigi. A failure is in its result, and not raised."""
        from siipipe.tasks.launch import run_processes

        chosen = self.processes() if names is None else dict.fromkeys(names)
        processes = [self.folder.known_process(name) for name in chosen]
        return run_processes(self.folder, processes, offline, workers, on_progress)

    def due(self) -> list[str]:
        """The processes whose period has passed."""
        from siipipe.operations.reading.status import due_names

        return due_names(self.folder)

    def import_archive(
        self, name: str, folder: str | Path
    ) -> Iterator[tuple[Path | None, RunResult | SiipipeError]]:
        """Replay dated downloads as it is iterated. The last item, with no path, is the load."""
        from siipipe.operations.control.replay import import_archive

        return import_archive(self.folder.process(name), Path(folder))

    def status(self, *names: str) -> list[Status]:
        """How these processes, or all, are doing; the worst first."""
        from siipipe.operations.reading.status import statuses

        return statuses(self.folder, self.folder.choose(list(names)))

    def errors(self, name: str | None = None) -> list[Row]:
        """The failures of one process, or of all; the oldest first."""
        from siipipe.operations.reading.status import error_rows

        rows = error_rows(self.folder, name)
        if name and not rows:
            self.folder.known_process(name)
        return rows

    def records(self, name: str, as_of: Moment = None) -> duckdb.DuckDBPyRelation:
        """The records at a moment: `key`, a column for each field, `lon`, `lat` and `wkt`."""
        from siipipe.operations.reading.export import relation

        return relation(self._until(name, as_of))

    def graph(self, name: str, as_of: Moment = None) -> rdflib.Graph:
        """A process's live graph, or the one that it had at a moment."""
        from siipipe.operations.reading.rdflib_values import graph_of

        return graph_of(self._until(name, as_of), is_live=as_of is None)

    def query(self, sparql: str) -> Any:
        """Query the union of all graphs, with the well-known prefixes declared.

        SELECT gives a list of dicts of Python values, ASK a bool, and the others an rdflib.Graph.
        """
        from siipipe.operations.reading.rdflib_values import python_answer

        return python_answer(self.folder, sparql)

    def write_answer(self, sparql: str, out: IO[bytes], media_type: str) -> bool:
        """Write a query's results in `media_type`, or its graph as N-Triples; True for a graph."""
        from siipipe.operations.reading.query import write_answer

        return write_answer(self.folder, sparql, out, media_type)

    def export(
        self, name: str, out: str | Path | IO[bytes], format: str = "", as_of: Moment = None
    ) -> None:
        """Write the data at a moment. With no `format`: by the file's name, or else Turtle."""
        from siipipe.operations.reading.export import export

        export(self._until(name, as_of), format, out)

    def versions(self, name: str) -> list[Row]:
        """Each version's number, name, time, cause and counts."""
        from siipipe.operations.reading.history import version_rows

        return version_rows(self._history(name))

    def history(self, name: str, key: str) -> list[Row]:
        """Every change to one record, which is given by its key or its IRI."""
        from siipipe.operations.reading.history import record_life

        return record_life(self._history(name), key)

    def diff(
        self, name: str, start: Moment = None, end: Moment = None, *, held: bool = False
    ) -> Row:
        """The records `added`, `modified` and `removed`; by default, in the newest version.

        With `held`, the end is the download that the guard holds back.
        """
        from siipipe.operations.reading.history import difference

        after = self._history(name).with_held_back() if held else self._until(name, end)
        return difference(self._until(name, start) if start else after.first(-1), after)

    def approve(self, name: str, version: str | None = None, *, load: bool = False) -> Manifest:
        """Accept the download that is held back. Give `version` to be sure which one that is.

        With `load`, exactly that reaches the graph at once, and the source is not asked.
        """
        from siipipe.operations.control.decide import approve

        return approve(self.folder.known_process(name), version, load)

    def hold(self, name: str) -> None:
        """Keep making a process's triples, but do not load them."""
        from siipipe.operations.control.decide import hold

        hold(self.folder.known_process(name))

    def release(self, name: str) -> RunResult | None:
        """End a hold, and load the net change. None if the process was not on hold."""
        from siipipe.operations.control.decide import release

        return release(self.folder.known_process(name))

    def rollback(self, name: str, version: str | int | date) -> RunResult:
        """Go back to an old version's records, until a different download arrives."""
        from siipipe.operations.control.repair import rollback

        return rollback(self.folder.known_process(name), str(version))

    def remove(self, name: str) -> None:
        """Retract a process's graph and disable it. Its history stays."""
        from siipipe.operations.control.repair import remove

        remove(self.folder.known_process(name))

    def verify(self, *names: str) -> dict[str, list[str]]:
        """Each difference among the files and the stores, by process; with no names, for all."""
        from siipipe.operations.control.verify import verify, verify_shared_graphs

        found = {process.name: verify(process) for process in self.folder.choose(list(names))}
        return found if names else found | {"shared graphs": verify_shared_graphs(self.folder)}

    def reload(self, name: str) -> RunResult:
        """Rebuild a process's part of the record store, and its graph, from the dated folders."""
        from siipipe.operations.control.repair import reload

        return reload(self.folder.known_process(name))

    def load(self, folder: str | Path, graph: str | None = None) -> FolderReport:
        """Load a folder of RDF files, such as an ontology."""
        from siipipe.graphs.folder import load_folder

        return load_folder(self.folder, Path(folder), graph)

    def doctor(self) -> list[Finding]:
        """Try the process files, each store and the scheduler."""
        from siipipe.operations.setup.doctor import examine, finding
        from siipipe.tasks.luigi_setup import check_scheduler

        return [*examine(self.folder), finding("scheduler", check_scheduler)]

    def doubtful_streets(self, name: str | None = None) -> list[Doubt]:
        """The streets that wait for review in one process, or in all."""
        from siipipe.operations.streets.review import doubts

        return doubts(self.folder, name)

    def decide_street(
        self, street: str, choice: Choice, code: str, name: str | None = None
    ) -> Path:
        """Accept, refuse or forget a candidate's code. Gives the file that keeps the decision."""
        from siipipe.operations.streets.review import decide

        return decide(self.folder, street, choice, code, name)

    def suggest_links(self, *, write: bool = False) -> list[Suggestion]:
        """The likely links among the loaded processes. With `write`, their files gain them."""
        from siipipe.operations.links.suggest import suggest

        return suggest(self.folder, write=write)

    def doubtful_links(self, name: str | None = None) -> list[DoubtfulLink]:
        """The pairs that may be the same place, in one process or in all."""
        from siipipe.operations.links.review import doubts

        return doubts(self.folder, name)

    def decide_link(self, one: str, other: str, choice: Choice) -> Path:
        """Accept, refuse or forget a pair, each as `process/key`. Gives the file that keeps it."""
        from siipipe.operations.links.review import decide

        return decide(self.folder, one, other, choice)

    def near(self, lon: float, lat: float, metres: float = 500) -> list[Nearby]:
        """The live records of every process near a spot, nearest first."""
        from siipipe.operations.links.near import near

        return near(self.folder, lon, lat, metres)

    def _history(self, name: str) -> History:
        return History.of(self.folder.known_process(name))

    def _until(self, name: str, moment: Moment) -> History:
        return self._history(name).until(None if moment is None else str(moment))
