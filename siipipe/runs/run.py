"""A run: one command's pass over a process, with a folder of its own under data/runs."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from siipipe.workspace.history import History
from siipipe.workspace.layout import Process


class Receipt(msgspec.Struct, frozen=True):
    """A step's proof that it is done."""

    message: str
    is_news: bool = False  # worth a line in the log
    is_final: bool = False  # the later steps have nothing to do
    is_tried: bool = True  # if not, the step's earlier failures still stand
    figures: dict[str, Any] = {}  # for the run's result


class Archived(NamedTuple):
    """An earlier download, to take in place of the source."""

    time: datetime
    path: Path


class Run(msgspec.Struct, frozen=True):
    process: Process
    id: str
    offline: bool = False
    archived: Archived | None = None
    is_fallback: bool = False  # it loads what is accepted already, after a run has failed

    @property
    def asks_source(self) -> bool:
        return not (self.offline or self.archived)

    @property
    def folder(self) -> Path:
        folder = self.process.workspace.runs / self.id / self.process.name
        return folder / "fallback" if self.is_fallback else folder

    @property
    def draft(self) -> Path:
        """Takes the download, and becomes the dated folder. `Download` publishes this path."""
        return self.folder / "edition"

    @property
    def members(self) -> Path:
        return self.folder / "members"

    @property
    def ended_flag(self) -> Path:
        return self.folder / "ended"

    @property
    def failure_file(self) -> Path:
        return self.folder / "failure.json"

    def receipt_file(self, step: str) -> Path:
        return self.folder / f"{step}.json"


class Step(NamedTuple):
    name: str  # also its Luigi task's
    phase: str  # as in 2014: A leads to the record store, and B from there to the graph
    error_kind: str  # as the 2014 jobs named them
    title: str
    action: Callable[[Run, History], Receipt]
    needs_source: bool = False
    is_last: bool = False
