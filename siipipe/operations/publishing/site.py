"""What a server keeps between requests. Each part is made when it is first asked for."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, TypeVar

from siipipe.build.live import Live
from siipipe.files import change_times
from siipipe.operations.publishing.lookup import Lookup
from siipipe.operations.publishing.readiness import refuse_private
from siipipe.workspace.layout import Process, WorkspaceFolder

T = TypeVar("T")


class Site:
    def __init__(self, workspace: WorkspaceFolder) -> None:
        self.workspace = workspace
        self.lookup = Lookup(workspace)
        self._kept: dict[str, tuple[object, Any]] = {}
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    def kept(self, name: str, stamp: object, make: Callable[[], T]) -> T:
        """The value of this name, made again whenever `stamp` is another."""
        with self._locks[name]:
            if name not in self._kept or self._kept[name][0] != stamp:
                self._kept.pop(name, None)  # so that two are never in memory
                self._kept[name] = stamp, make()
            value: T = self._kept[name][1]
            return value

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="siipipe-")

    @property
    def scratch(self) -> Path:
        """A folder that lasts as long as the server."""
        return Path(self._scratch.name)

    def live(self, name: str) -> Live | None:
        """None for any name but that of a process with a loaded version."""
        is_known = name in self.workspace.known_names()
        return Live.of(Process(self.workspace, name)) if is_known else None

    def all_live(self) -> list[Live]:
        return Live.all_in(self.workspace)

    def check_is_public(self) -> None:
        """A private process may be added while the server runs."""
        workspace = self.workspace
        stamp = [
            change_times(one) for one in (workspace.processes, workspace.triples, workspace.current)
        ]
        self.kept("is public", stamp, lambda: refuse_private(workspace, only_mapped=True))
