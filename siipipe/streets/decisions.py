"""What people have decided about doubtful addresses."""

from pathlib import Path

Decisions = dict[str, str]


def read_decisions(path: Path) -> Decisions:
    return {}
