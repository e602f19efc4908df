"""Whether a rollback is in force."""

from siipipe import files
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Rollback, newest_edition


def rollback_in_force(process: Process) -> Rollback | None:
    newest = newest_edition(process)
    if not newest or not newest.manifest.rollback:
        return None
    lifted_at = files.read_disposable(process.state / "rollback-lifted.json", str)
    return None if lifted_at == newest.name else newest.manifest.rollback


def lift_rollback(process: Process) -> None:
    """For when the source itself has gone back, so that no new version ends the rollback."""
    if (newest := newest_edition(process)) and newest.manifest.rollback:
        files.write_json(process.state / "rollback-lifted.json", newest.name)
