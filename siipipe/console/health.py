"""Every process's status, worked out again only when something may have changed it."""

import os
import time
from pathlib import Path

from siipipe.pipeline.status import Status, statuses
from siipipe.workspace.layout import Workspace

# Time alone makes a process stale.
_KEPT_S = 30


class Health:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._kept: tuple[object, list[Status]] = (None, [])

    def statuses(self) -> list[Status]:
        signs, (kept_signs, found) = self._signs(), self._kept
        if signs is None or signs != kept_signs:
            found = statuses(self.workspace, self.workspace.choose())
            self._kept = (signs, found)
        return found

    def _signs(self) -> object:
        """A run, an edit, an approval or a hold changes one of these. None during a run."""
        workspace = self.workspace
        if any(workspace.runs.glob("*/")):
            return None
        folders = (workspace.root / "data", workspace.processes, workspace.state / "processes")
        try:
            return time.monotonic() // _KEPT_S, [_times(folder) for folder in folders]
        except FileNotFoundError:
            return None


def _times(folder: Path) -> list[int]:
    return [entry.stat().st_mtime_ns for entry in os.scandir(folder)] if folder.exists() else []
