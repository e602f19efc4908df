"""Commands that the console starts, and how far any run has got, whoever started it."""

import os
import subprocess
import sys
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NamedTuple

from siipipe.errors import SiipipeError
from siipipe.runs.recovery import running_steps
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.versions import iso_time

MAX_JOBS = 4
ALL_DUE = "*"


class Outcome(NamedTuple):
    is_good: bool
    text: str
    time: str


def start_python(
    workspace: WorkspaceFolder, module: str, *arguments: str, **streams: Any
) -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    if config := environment.get("LUIGI_CONFIG_PATH"):
        environment["LUIGI_CONFIG_PATH"] = str(Path(config).absolute())
    # With -P, no file in the workspace is taken for a module.
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, cwd=workspace.root, env=environment, **streams)


class Jobs:
    """At most one command at a time for each process, and one for ALL_DUE."""

    def __init__(self, workspace: WorkspaceFolder) -> None:
        self.workspace = workspace
        self.outcomes: dict[str, Outcome] = {}
        self._running: set[str] = set()
        self._lock = Lock()

    def start(self, name: str, *arguments: str) -> None:
        with self._lock:
            if name in self._running:
                raise SiipipeError("A run is under way. Try again when it has ended.")
            if len(self._running) >= MAX_JOBS:
                raise SiipipeError(f"{MAX_JOBS} runs are under way. Try again when one has ended.")
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            child = start_python(self.workspace, "siipipe", *arguments, **streams)
            self._running.add(name)
            self.outcomes.pop(name, None)
        Thread(target=self._await, args=[name, child], daemon=True).start()

    def _await(self, name: str, child: subprocess.Popen[bytes]) -> None:
        text = child.communicate()[0].decode(errors="replace").strip()
        self.outcomes[name] = Outcome(
            child.returncode == 0, text.removeprefix(f"{name}: "), iso_time()
        )
        self._running.discard(name)

    def activity(self) -> dict[str, str]:
        """The step of each process that is running; empty before its first."""
        return dict.fromkeys(self._running.copy(), "") | running_steps(self.workspace)
