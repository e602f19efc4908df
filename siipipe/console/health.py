"""Each process's status, worked out again only when something may have changed it."""

import time

from siipipe.files import change_times
from siipipe.operations.reading.status import (
    Status,
    statuses,
    statuses_without_database,
    worst_first,
)
from siipipe.runs.failures import DatabaseError
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.versions import iso_time

# Time alone makes a process that is due stale.
_KEPT_S = 30


class Health:
    def __init__(self, workspace: WorkspaceFolder) -> None:
        self.workspace = workspace
        self._kept: dict[str, tuple[object, Status]] = {}
        self.outage: str | None = None  # why the database did not answer, the last time

    def of(self, processes: list[Process]) -> list[Status]:
        try:
            found, self.outage = statuses(self.workspace, processes), None
        except DatabaseError as error:
            found, self.outage = statuses_without_database(self.workspace, processes), str(error)
        return found

    def statuses(self) -> list[Status]:
        signs = self._signs()
        kept = {name: old for name, old in self._kept.items() if old[0] == signs.get(name)}
        if changed := [self.workspace.process(name) for name in signs if name not in kept]:
            fresh = self.of(changed)
            if self.outage:  # not kept, so that the next page asks the database again
                return worst_first([*fresh, *(status for _, status in kept.values())])
            kept |= {status.process: (signs[status.process], status) for status in fresh}
        self._kept = kept
        return worst_first(status for _, status in kept.values())

    def _signs(self) -> dict[str, object]:
        """A run, an edit, an approval or a hold changes a process's sign."""
        workspace, now = self.workspace, time.monotonic()
        definitions = change_times(workspace.processes)
        states, held = (
            change_times(workspace.state / "processes"),
            change_times(workspace.root / "data/held"),
        )
        running = {name for run in workspace.runs.glob("*/") for name in change_times(run)}
        last_failure = change_times(workspace.state).get("errors")
        clock = iso_time()
        due = {name for name, (_, status) in self._kept.items() if status.is_due(clock)}
        return {
            name: (
                (definitions.get(f"{name}.toml"), states.get(name), held.get(name), last_failure),
                now if name in running else name in due and now // _KEPT_S,
            )
            for name in workspace.known_names()
        }
