"""Where a process's links are kept. They have a graph, patches and a feed, as a process has."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from siipipe import files
from siipipe.records.problems import Problem
from siipipe.workspace.layout import LINKS_SUFFIX, STORED_FORMAT, Process, WorkspaceFolder

if TYPE_CHECKING:
    from siipipe.links.decisions import Choice


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """How the last linking went."""

    format: int = STORED_FORMAT
    inputs: str  # a digest of all that the links were made from
    version: str | None  # of the links' graph
    count: int
    problems: list[Problem]
    faults: list[str]  # in the process file


class Doubt(msgspec.Struct, frozen=True):
    """Two records that may be one place."""

    process: str
    key: str
    name: str | None
    target: str
    target_key: str
    target_name: str | None
    reason: str


class Links(Process, frozen=True):
    """The links from one process. Its `name` is that process's with `.links`."""

    @classmethod
    def of(cls, process: Process) -> "Links":
        return cls(process.workspace, process.name + LINKS_SUFFIX)

    @property
    def source(self) -> Process:
        return Process(self.workspace, self.name.removesuffix(LINKS_SUFFIX))

    @property
    def triples(self) -> Path:
        return _folder(self.workspace) / self.source.name

    @property
    def targets_file(self) -> Path:
        """Lists the processes that it links to, so that their runs can find it."""
        return self.triples / "targets.json"

    @property
    def summary_file(self) -> Path:
        return self.state / "summary.json"

    @property
    def doubts_file(self) -> Path:
        return self.state / "doubts.json"

    @property
    def summary(self) -> Summary | None:
        return files.read_disposable(self.summary_file, Summary)

    @property
    def memory(self) -> Path:
        return self.workspace.stores / "same-place" / self.source.name


def links_to(target: Process) -> list[Links]:
    """The links of each other process that names this one, or what may be its former name."""
    found = []
    for folder in sorted(_folder(target.workspace).glob("*/")):
        links = Links.of(Process(target.workspace, folder.name))
        targets = files.read_disposable(links.targets_file, list[str])
        ends = (Process(target.workspace, name) for name in [folder.name, *(targets or [])])
        is_concerned = targets is None or target.name in targets or any(map(_is_retired, ends))
        if is_concerned and folder.name != target.name:
            found.append(links)
    return found


def _is_retired(process: Process) -> bool:
    """Only the feed is left of a process that has been renamed."""
    return not (process.downloads.exists() or process.current.exists()) and process.feed.exists()


def decisions_file(workspace: WorkspaceFolder, one: str, other: str) -> Path:
    """Both processes' links go by the same file."""
    first, second = sorted((one, other))
    return workspace.corrections / "links" / first / f"{second}.toml"


def decided_pairs(process: Process, target: str) -> list[tuple[str, str, bool]]:
    """A key of the process, one of the target, and whether they are one place."""
    from siipipe.links.decisions import read_decisions

    rows = read_decisions(decisions_file(process.workspace, process.name, target)).rows()
    return rows if process.name < target else [(own, other, same) for other, own, same in rows]


def _folder(workspace: WorkspaceFolder) -> Path:
    return workspace.root / "data/Triple/Links"


def decide_pair(workspace: WorkspaceFolder, ends: list[tuple[str, str]], choice: "Choice") -> Path:
    """`ends` are two records, each as its process's name and its key. Gives the decision's file."""
    from siipipe.links.decisions import record_decision

    (first, key), (second, other_key) = sorted(ends)
    path = decisions_file(workspace, first, second)
    with files.lock(workspace.state / "link-decisions.lock"):
        record_decision(path, key, other_key, choice)
    return path


def move_decisions(former: Process, process: Process) -> None:
    """A renamed process keeps its decisions, or a refused pair would be linked again."""
    workspace = process.workspace
    for other in set(workspace.known_names()) - {former.name}:
        for key, other_key, is_same in decided_pairs(former, other):
            ends = [(process.name, key), (other, other_key)]
            decide_pair(workspace, ends, "accept" if is_same else "refuse")
        decisions_file(workspace, former.name, other).unlink(missing_ok=True)
