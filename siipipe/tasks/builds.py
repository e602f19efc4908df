"""Makes each `luigi.build` of one program a new run, though its tasks are the same objects."""

import shutil
import threading
from pathlib import Path

from luigi.worker import KeepAliveThread

from siipipe.runs.recovery import claim
from siipipe.runs.run import Run
from siipipe.workspace.layout import WorkspaceFolder, open_workspace

_workspaces: dict[object, WorkspaceFolder] = {}
_last_builds: dict[object, threading.Thread] = {}


def workspace_in_this_build(folder: str | None, run_id: str) -> WorkspaceFolder:
    key = folder, run_id
    if _is_new_build_for(key) or key not in _workspaces:
        _workspaces[key] = open_workspace(Path(folder) if folder else None)
        claim(_workspaces[key], run_id)
    return _workspaces[key]


def run_in_this_build(run: Run) -> Run:
    """An earlier build's receipts would say that everything is done."""
    if _is_new_build_for(run.folder):
        shutil.rmtree(run.folder, ignore_errors=True)
    return run


def _is_new_build_for(user: object) -> bool:
    """Whether the build in which `user` last asked has ended, and another is under way.

    Luigi has no event for this, but each build has a keep-alive thread for as long as it lasts.
    """
    last = _last_builds.get(user)
    if last and last.is_alive():
        return False
    builds = [one for one in threading.enumerate() if isinstance(one, KeepAliveThread)]
    if builds:
        _last_builds[user] = builds[-1]
    return bool(last and builds)
