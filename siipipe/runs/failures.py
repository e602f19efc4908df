"""The table `errors`. A row goes to a file first, and stays there while the database is down."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores.opening import open_database
from siipipe.table import Row
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.versions import iso_time

if TYPE_CHECKING:
    from siipipe.stores.database.control_tables import Database

MAX_MESSAGE_LENGTH = 4000
KILLED = "errorKilled"


class HeldBack(SiipipeError):
    """The guard has kept a download from becoming a version."""

    kind = "errorGuard"


class DatabaseError(SiipipeError):
    kind = "errorDatabase"


@contextmanager
def control_tables(workspace: WorkspaceFolder) -> Iterator["Database"]:
    """The database, with the queued errors delivered."""
    try:
        with open_database(workspace) as database:
            for path, row in _queued(workspace):
                database.add_error(row)
                path.unlink(missing_ok=True)
            yield database
    except SiipipeError as error:
        raise DatabaseError(str(error)) from error


def queue(process: Process, phase: str, step: str, kind: str, message: str, offline: bool) -> None:
    row = {"id": os.urandom(8).hex(), "process": process.name, "phase": phase, "step": step}
    row |= {"kind": kind, "time": iso_time(), "message": message[:MAX_MESSAGE_LENGTH]}
    path = process.workspace.state / "errors" / f"{row['id']}.json"
    files.write_json(path, row | {"offline": offline, "resolved": None})


def deliver(workspace: WorkspaceFolder) -> None:
    with control_tables(workspace):
        pass


def resolve(process: Process, is_over: Callable[[Row], bool]) -> int:
    """Mark failures as over, and count those that are left. The rows stay."""
    with control_tables(process.workspace) as database:
        still_open = database.errors(process.name, only_open=True)
        if over := [row["id"] for row in still_open if is_over(row)]:
            database.resolve_errors(process.name, over, iso_time())
    return len(still_open) - len(over)


def queued_errors(workspace: WorkspaceFolder) -> list[Row]:
    return sorted((row for _, row in _queued(workspace)), key=lambda row: row["time"])


def _queued(workspace: WorkspaceFolder) -> Iterator[tuple[Path, Row]]:
    for path in (workspace.state / "errors").glob("*.json"):
        # Another command may have just delivered it.
        if row := files.read_disposable(path, Row):
            yield path, row


def describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "The run was interrupted. Nothing is lost: run the process again."
    return str(error) if isinstance(error, SiipipeError) else f"Unexpected fault: {error!r}"
