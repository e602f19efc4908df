"""Whether a rollback is in force."""

from pathlib import Path

import msgspec

from siipipe import files
from siipipe.workspace.layout import Process


class Rollback(msgspec.Struct, frozen=True):
    version: str
    restores: str
    overrides: str


def _file(process: Process) -> Path:
    return process.state / "rollback.json"


def rollback_in_force(process: Process) -> Rollback | None:
    rollback = files.read_json(_file(process), Rollback) if _file(process).exists() else None
    return rollback if rollback and (process.downloads / rollback.version).is_dir() else None


def declare_rollback(process: Process, rollback: Rollback) -> None:
    """It takes effect when its version's folder appears."""
    files.write_json(_file(process), rollback)


def lift_rollback(process: Process) -> None:
    _file(process).unlink(missing_ok=True)
