"""Checks the dated folders against their checksums, and every copy against the dated folders."""

from collections.abc import Iterator
from pathlib import Path

from siipipe import files, sql
from siipipe.build.link_inputs import link_inputs
from siipipe.build.links import build_links
from siipipe.build.live import Live
from siipipe.errors import SiipipeError, explained
from siipipe.graphs.feed import live_graph
from siipipe.graphs.links import graphs_of
from siipipe.graphs.patch import lines_sql, net_change, write_lines
from siipipe.graphs.process import marker_for
from siipipe.graphs.shared import loaded_versions, shared_graphs
from siipipe.graphs.whole import patches_up_to
from siipipe.records.stored import changes_sql
from siipipe.sql import Connection
from siipipe.steps.parts.mend import kept_files
from siipipe.stores.opening import open_records, open_triples
from siipipe.stores.protocols import TripleStore
from siipipe.stores.triples.literals import by_value
from siipipe.wording import counted
from siipipe.workspace.history import History, missing_version
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.links import Links
from siipipe.workspace.versions import GraphFolder

MAX_NAMED = 100  # differences of one kind; the rest are counted


def verify(process: Process) -> list[str]:
    """Each difference, in words."""
    differences: list[str] = []
    with process.lock(), sql.connect() as con:
        try:
            with explained():
                differences += _faults(con, History.of(process).unbroken())
        except SiipipeError as error:
            differences.append(str(error))
    return differences


def _faults(con: Connection, history: History) -> Iterator[str]:
    history.check_not_stranded()
    yield from (damaged := list(_folder_faults(history)))
    if history and not damaged:
        yield from _record_faults(con, history)
    yield from _graph_faults(con, history)
    if not damaged:
        yield from _link_faults(con, Links.of(history.process))


def _folder_faults(history: History) -> Iterator[str]:
    changes = {version.changes: version.manifest.changes_sha256 for version in history.versions}
    for path, checksum in (kept_files(history) | changes).items():
        if not path.exists():
            yield f"{path} is missing"
        elif files.sha256(path) != checksum:
            yield f"{path} does not match its checksum"


def _record_faults(con: Connection, history: History) -> list[str]:
    import duckdb

    process, names = history.process, [version.name for version in history.versions]
    with open_records(process.workspace) as store:
        if missing := sorted(set(names) - store.versions(process.name)):
            return [
                f"the record store lacks {counted(len(missing), 'version')}: {', '.join(missing)}"
            ]
        faults = []
        # Each version alone, so that a fault in a value that was later replaced is found too.
        for version in history.versions:
            expected = changes_sql([version.changes])
            try:
                stored = store.read(process.name, [version.name], con)
                keys = con.execute(
                    f"SELECT DISTINCT key FROM (({expected} EXCEPT FROM {stored})"
                    f" UNION ALL (FROM {stored} EXCEPT {expected})) ORDER BY key"
                ).fetchall()
            except (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException):
                faults.append(f"the record store's version {version.name} is damaged")
                continue
            faults += _named(f"the record store differs in {version.name} on", [k for (k,) in keys])
    return faults


def _graph_faults(con: Connection, history: History) -> Iterator[str]:
    process, graphs, live = history.process, history.graphs, live_graph(history.process)
    if graphs and not (process.downloads / graphs[-1].name).is_dir():
        raise missing_version(process, graphs[-1].name)
    is_following = bool(live or not process.feed.exists()) and not process.on_hold_flag.exists()
    if history and is_following and (not live or live.name != history.newest.name):
        yield f"version {history.newest.name} is not loaded yet"
    if graphs:
        expected = net_change(con, patches_up_to(history, graphs[-1])).added
        yield from _differences(con, expected, graphs[-1].turtle, str(graphs[-1].turtle))
    if live:
        if live != graphs[-1]:
            expected = net_change(con, patches_up_to(history, live)).added
        yield from _differences(con, expected, process.current, str(process.current))
        yield from _store_faults(con, process, live, expected)
    elif process.current.exists():
        yield f"{process.current} is there, but the feed lists no live version"


def _link_faults(con: Connection, links: Links) -> list[str]:
    """The links are made again from the live records, so that a stale one shows."""
    with links.lock():
        inputs = link_inputs(links.source, Live.of(links.source))
        history, expected = graphs_of(links), sql.scratch_folder(con) / "links.nt"
        if not (inputs.rules or history.graphs):
            return []
        lines = build_links(con, links.source.name, inputs, memory=None).lines
        count = write_lines(con, f"FROM {lines}", expected)
        faults = []
        if count or links.current.exists():
            faults += _differences(con, expected, links.current, str(links.current))
        if not history.graphs:
            return faults
        newest = history.graphs[-1]
        patched = net_change(con, patches_up_to(history, newest)).added
        faults += _differences(con, expected, patched, f"the sum of the patches in {links.triples}")
        if live_graph(links) != newest:
            faults.append(f"{links.feed} does not list {newest.name}")
        if count:
            return faults + _store_faults(con, links, newest, expected)
        with open_triples(links.workspace) as store:
            return faults + _stored_differences(con, store, newest.manifest.graph, expected)


def _store_faults(
    con: Connection, process: Process, live: GraphFolder, expected: Path
) -> list[str]:
    with open_triples(process.workspace) as store:
        faults = _stored_differences(con, store, live.manifest.graph, expected)
        if marker_for(process, live) not in store.markers():
            faults.insert(0, f"the triple store does not say that it holds {live.name}")
    return faults


def verify_shared_graphs(workspace: WorkspaceFolder) -> list[str]:
    faults = []
    with sql.connect() as con, open_triples(workspace) as store:
        expected = sql.scratch_folder(con) / "expected.nt"
        for shared in shared_graphs(workspace):
            lines = shared.lines(loaded_versions(store, workspace))
            expected.write_bytes(b"".join(lines))
            if lines or shared.file.exists():
                faults += _differences(con, expected, shared.file, str(shared.file))
                faults += _stored_differences(con, store, shared.graph, expected)
    return faults


def _stored_differences(
    con: Connection, store: TripleStore, graph: str, expected: Path
) -> list[str]:
    dump = sql.scratch_folder(con) / "dump.nt"
    store.dump(graph, dump)
    return _differences(con, expected, dump, f"the graph <{graph}>", store.rounds_numbers)


def _differences(
    con: Connection, expected: Path, found: Path, where: str, rounded: bool = False
) -> list[str]:
    import duckdb

    if not found.exists():
        return [f"{where} is missing"]
    sides = lines_sql([expected]), lines_sql([found])
    try:
        lacking, extra = (
            by_value(
                sql.scalar(con, f"SELECT string_agg(line, chr(10)) FROM ({one} EXCEPT {other})")
                or "",
                rounded=rounded,
            )
            for one, other in (sides, sides[::-1])
        )
    except (SyntaxError, duckdb.InvalidInputException) as error:
        return [
            f"{where} has been edited, and is no longer N-Triples: {str(error).splitlines()[0]}"
        ]
    return _named(f"{where} lacks", sorted(lacking - extra)) + _named(
        f"{where} has also", sorted(extra - lacking)
    )


def _named(what: str, items: list[str]) -> list[str]:
    more = [f"{what} {len(items) - MAX_NAMED} more"] if len(items) > MAX_NAMED else []
    return [f"{what} {item}" for item in items[:MAX_NAMED]] + more
