"""How each process is doing."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import msgspec

from siipipe.errors import SiipipeError
from siipipe.graphs.completeness import known_incomplete
from siipipe.records.problems import Problem
from siipipe.runs.failures import KILLED, DatabaseError, HeldBack, control_tables, queued_errors
from siipipe.runs.recovery import recover_killed
from siipipe.table import Row
from siipipe.workspace.accepted import current_remarks
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.links import Links
from siipipe.workspace.process_file import ProcessFile, read_process_file
from siipipe.workspace.versions import iso_time, version_time

# Worst first. `held`: the guard holds back a download. `on hold`: an operator has stopped loads.
STATES = ("failed", "held", "stale", "on hold", "new", "fine", "disabled")
NEEDS_ATTENTION = STATES[:3]
FIRST_RETRY = timedelta(minutes=5)
# A timer that fires once a period must not find the process a moment short of due.
_EARLY = 0.05

log = logging.getLogger(__name__)


class Status(msgspec.Struct, kw_only=True):
    process: str
    state: str = "fine"
    error: bool = False  # the flag of ProcessManager
    message: str | None = None
    source: str | None = None
    version: str | None = None
    loaded_version: str | None = None
    records: int | None = None
    triples: int | None = None
    links: int | None = None
    last_check: str | None = None
    last_update: str | None = None
    last_triples: str | None = None
    last_load: str | None = None
    next_run: str | None = None
    problems: list[Problem] = []
    warnings: list[str] = []

    def is_due(self, now: str) -> bool:
        return self.next_run is not None and self.next_run <= now


def statuses(workspace: WorkspaceFolder, processes: list[Process]) -> list[Status]:
    """Problems first."""
    recover_killed(workspace)
    with control_tables(workspace) as database:
        rows, failures = (
            database.processes([one.name for one in processes]),
            database.errors(only_open=True),
        )
    return _statuses(workspace, processes, rows, failures)


def statuses_without_database(workspace: WorkspaceFolder, processes: list[Process]) -> list[Status]:
    """What the dated folders say, and the errors that wait for the database."""
    return _statuses(workspace, processes, {}, queued_errors(workspace))


def _statuses(
    workspace: WorkspaceFolder, processes: list[Process], rows: dict[str, Row], failures: list[Row]
) -> list[Status]:
    by_process: dict[str, list[Row]] = {}
    for failure in failures:
        by_process.setdefault(failure["process"], []).append(failure)
    found = [
        _status(process, rows.get(process.name, {}), by_process.get(process.name, []))
        for process in processes
    ]
    incomplete = known_incomplete(workspace)
    for status in found:
        if fault := incomplete.get(status.process):
            _add_graph_fault(status, fault, by_process.get(status.process, []))
    return worst_first(found)


def _add_graph_fault(status: Status, fault: str, failures: list[Row]) -> None:
    status.state, status.message = "failed", " ".join(filter(None, [fault, status.message]))
    # Any run mends it, so one is due now, unless loading itself fails: that has its own wait.
    has_failed = any(one["phase"] == "B" and one["kind"] != KILLED for one in failures)
    if status.next_run and not has_failed:
        status.next_run = iso_time()


def worst_first(found: Iterable[Status]) -> list[Status]:
    return sorted(found, key=lambda status: (STATES.index(status.state), status.process))


def _status(process: Process, row: Row, failures: list[Row]) -> Status:
    status = msgspec.convert(row | {"process": process.name}, Status)
    try:
        _add_newest(status, process)
        settings = read_process_file(process)
    except SiipipeError as error:
        status.state, status.message, status.next_run = "failed", str(error), iso_time()
        return status
    status.state = _state(process, settings, status, failures)
    if failures:
        status.message = f"{failures[-1]['step']}: {failures[-1]['message']}"
    elif status.state == "fine" and status.loaded_version != status.version:
        status.message = f"Its newest version is not loaded yet: `siipipe run {process.name}`."
    if settings.enabled:
        status.next_run = iso_time(_next_run(settings, status, failures))
    return status


def _add_newest(status: Status, process: Process) -> None:
    """From the dated folders, which are right even when the database is new."""
    history = History.of(process)
    history.check_not_stranded()
    if history:
        newest, manifest = history.newest, history.newest.manifest
        status.version, status.records = newest.name, manifest.outline.records
        status.last_update = iso_time(version_time(newest.name))
        remarks = current_remarks(history)
        status.problems, status.warnings = remarks.problems, remarks.warnings
        if links := Links.of(process).summary:
            status.links, status.problems = links.count, status.problems + links.problems
        if rollback := history.rollback:
            status.message = (
                f"Rolled back to {rollback.restores}. The download that this overrides counts as"
                " unchanged, until a different one arrives."
            )


def _state(process: Process, settings: ProcessFile, status: Status, failures: list[Row]) -> str:
    if not settings.enabled:
        return "disabled"
    if process.held_back.exists() and all(one["kind"] == HeldBack.kind for one in failures):
        return "held"
    if failures:
        return "failed"
    last_seen = status.last_check or status.last_update
    if not last_seen:
        return "new"
    # A time far ahead was noted under a wrong clock, and says nothing of the last check.
    if abs(datetime.now(UTC) - datetime.fromisoformat(last_seen)) > 2 * _period(settings):
        return "stale"
    return "on hold" if process.on_hold_flag.exists() else "fine"


def _period(settings: ProcessFile) -> timedelta:
    return timedelta(seconds=settings.period_s)


def _next_run(settings: ProcessFile, status: Status, failures: list[Row]) -> datetime:
    """After a failure: five minutes, doubled each time, up to the period or a day."""
    now = iso_time()
    # What a wrong clock has dated ahead must not put off the next run.
    if times := sorted(one["time"] for one in failures if one["time"] <= now):
        longest = max(_period(settings), timedelta(days=1))
        first = min(FIRST_RETRY, _period(settings))
        wait = min(first * 2 ** min(len(times) - 1, 20), longest)
        return datetime.fromisoformat(times[-1]) + wait
    if failures or not status.last_check or status.last_check > now:
        return datetime.now(UTC)
    return datetime.fromisoformat(status.last_check) + _period(settings) * (1 - _EARLY)


def due_names(workspace: WorkspaceFolder) -> list[str]:
    processes = [workspace.process(name) for name in workspace.process_names()]
    found, now = statuses(workspace, processes), iso_time()
    return [status.process for status in found if status.is_due(now)]


def error_rows(workspace: WorkspaceFolder, name: str | None = None) -> list[Row]:
    """Oldest first. If the database is down, the rows that wait for it."""
    recover_killed(workspace)
    try:
        with control_tables(workspace) as database:
            return database.errors(name)
    except DatabaseError as error:
        log.warning("Only the errors that wait for the database are shown. %s", error)
        return [row for row in queued_errors(workspace) if name in (None, row["process"])]
