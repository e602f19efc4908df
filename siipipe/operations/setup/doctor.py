"""Tries each store as a run would. Only siipipe's own tables are left behind."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from siipipe import files, sql
from siipipe.build.recipe import todays_recipe
from siipipe.errors import SiipipeError, explained
from siipipe.graphs.completeness import graph_fault, incomplete_graphs
from siipipe.graphs.feed import live_graph
from siipipe.graphs.process import marker_for
from siipipe.graphs.shared import shared_graphs
from siipipe.graphs.sync import check_ownership
from siipipe.operations.publishing.readiness import iri_warning
from siipipe.runs.recovery import running_steps
from siipipe.stores.opening import open_database, open_records, open_staging, open_triples
from siipipe.stores.protocols import Marker, TripleStore
from siipipe.table import new_table
from siipipe.workspace.history import History
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.recipe import Recipe

_PROBE = "siipipe doctor"  # no process can have this name
_TEXT = "Città 😀"


class Finding(NamedTuple):
    part: str
    ok: bool
    message: str


def finding(part: str, check: Callable[[], str]) -> Finding:
    try:
        with explained():
            return Finding(part, True, check())
    except SiipipeError as error:
        return Finding(part, False, str(error))


def examine(workspace: WorkspaceFolder) -> Iterator[Finding]:
    recipes: list[Recipe] = []
    with files.lock(workspace.state / "doctor.lock"):
        yield finding("processes", lambda: _read_processes(workspace, recipes))
        yield finding("records", lambda: _check_records(workspace))
        yield finding("database", lambda: _check_database(workspace, recipes))
        yield finding("triples", lambda: _check_triples(workspace, recipes))
    # Not a failure: a graph that is never published needs no names of its own.
    settings = workspace.settings
    yield Finding("names", True, iri_warning(settings) or f"IRIs begin with {settings.base_iri}")


def _read_processes(workspace: WorkspaceFolder, recipes: list[Recipe]) -> str:
    """Fills `recipes` with the processes that can be read."""
    names_by_fault: dict[str, list[str]] = {}
    for name in workspace.process_names():
        try:
            recipes.append(todays_recipe(workspace.process(name)))
        except SiipipeError as error:
            names_by_fault.setdefault(str(error), []).append(name)
    _raise_any([f"{', '.join(names)}: {fault}" for fault, names in names_by_fault.items()])
    return f"{len(recipes)} can be read"


def _check_records(workspace: WorkspaceFolder) -> str:
    with open_records(workspace) as store:
        missing = sum(
            len({one.name for one in History.of(process).versions} - store.versions(process.name))
            for process in map(workspace.process, workspace.process_names())
        )
    state = f"the next run adds {missing} missing versions" if missing else "no version is missing"
    return f"{_kind(workspace.settings.records)} answers; {state}"


def _check_database(workspace: WorkspaceFolder, recipes: list[Recipe]) -> str:
    with open_database(workspace) as database:
        if any("register" in recipe.paths for recipe in recipes):
            database.create(database.tables.streets())
    with sql.connect() as con, open_staging(workspace) as staging:
        staging.fill(_PROBE, "probe", new_table(con, f"SELECT {sql.literal(_TEXT)} AS text"))
        _expect(sql.scalar(con, f"FROM {staging.read(_PROBE, con)}"))
        staging.drop(_PROBE)
    return f"{_kind(workspace.settings.database)} can be read and written"


def _check_triples(workspace: WorkspaceFolder, recipes: list[Recipe]) -> str:
    graph = f"urn:siipipe:doctor:{workspace.id}"
    with open_triples(workspace) as store, TemporaryDirectory() as scratch:
        probe, nothing = Path(scratch, "probe.nt"), Path(scratch, "nothing.nt")
        probe.write_text(f'<{graph}> <{graph}> "{_TEXT}" .\n', encoding="utf-8")
        nothing.touch()
        marker = Marker(graph, workspace.id, _PROBE, "probe", _TEXT)
        store.replace(marker, probe)
        try:
            store.apply(marker, probe, nothing)
            _expect(_TEXT if marker in store.markers() and store.is_empty(graph) else None)
        finally:
            store.drop(graph)
        _raise_any([*_taken_graphs(store, workspace, recipes), *_unloaded(store, workspace)])
    return f"{_kind(workspace.settings.triples)} can be read and written; no graph name is taken"


def _unloaded(store: TripleStore, workspace: WorkspaceFolder) -> list[str]:
    """Also the graphs that someone has cleared, or put back from an old copy of the store."""
    markers = store.markers()
    faults = incomplete_graphs(markers, workspace)
    for process in workspace.choose():
        if process.name in faults or not (live := live_graph(process)):
            continue
        is_cleared = live.manifest.triples and store.is_empty(live.manifest.graph)
        if is_cleared or marker_for(process, live) not in markers:
            faults[process.name] = graph_fault(process.name, "lacks")
    return [faults[name] for name in sorted(faults.keys() - running_steps(workspace).keys())]


def _taken_graphs(
    store: TripleStore, workspace: WorkspaceFolder, recipes: list[Recipe]
) -> Iterator[str]:
    stored = {marker.graph: marker for marker in store.markers()}
    wanted = [(recipe.graph, recipe.process.name, "graph") for recipe in recipes]
    wanted += [(shared.graph, shared.name, shared.setting) for shared in shared_graphs(workspace)]
    for graph, owner, setting in wanted:
        try:
            marker = Marker(graph, workspace.id, owner, "", "")
            check_ownership(
                store, stored.get(graph), marker, f"Set another `{setting}` for {owner}."
            )
        except SiipipeError as error:
            yield str(error)


def _expect(text: str | None) -> None:
    if text != _TEXT:
        raise SiipipeError(
            f"`{_TEXT}` was written, and did not come back. Check that the server, and any proxy"
            " in front of it, passes UTF-8 unchanged."
        )


def _raise_any(faults: list[str]) -> None:
    if faults:
        raise SiipipeError("\n".join(faults))


def _kind(address: str) -> str:
    return address.partition(":")[0].partition("+")[0] or "the embedded store"
