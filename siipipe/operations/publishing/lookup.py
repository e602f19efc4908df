"""Small queries on this workspace's live graphs, which neither wait for a run nor hold one up."""

import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock

from filelock import FileLock, Timeout
from pyoxigraph import QuerySolution, QuerySolutions, Store

from siipipe import files
from siipipe.graphs.completeness import incomplete_graphs, known_incomplete, refuse_incomplete
from siipipe.operations.reading.query import own_graphs
from siipipe.stores.opening import open_triples
from siipipe.stores.protocols import Graphs
from siipipe.stores.triples.embedded import copy_store, last_markers
from siipipe.workspace.layout import WorkspaceFolder

Select = Callable[[str], list[QuerySolution]]
_PATIENCE_S = 1


class _Copy:
    """The embedded store at one moment, made of hard links. It goes when nobody reads it."""

    def __init__(self, original: Path, stamp: object, patience_s: float) -> None:
        self.stamp = stamp
        with files.lock(original.with_name("serving.lock")):
            _remove_abandoned(original.parent)
            folder = Path(mkdtemp(prefix="serving-", dir=original.parent))
            claim = FileLock(folder / "lock", thread_local=False)
            claim.acquire()
        weakref.finalize(self, _remove, folder, claim)
        copy_store(original, folder / "oxigraph", patience_s)
        self._store = Store.read_only(str(folder / "oxigraph"))

    def select(self, query: str) -> list[QuerySolution]:
        return _rows(self._store.query(query, use_default_graph_as_union=True))


def _remove(folder: Path, claim: FileLock) -> None:
    claim.release()
    shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(stores: Path) -> None:
    """The copies of servers that were killed."""
    for folder in stores.glob("serving-*/"):
        with suppress(OSError), FileLock(folder / "lock", blocking=False):
            shutil.rmtree(folder)


def _rows(answer: object) -> list[QuerySolution]:
    assert isinstance(answer, QuerySolutions)
    return list(answer)


class Lookup:
    def __init__(self, workspace: WorkspaceFolder) -> None:
        self._workspace = workspace
        self._copy: _Copy | None = None
        self._copying = Lock()

    @contextmanager
    def opened(self) -> Iterator[Select]:
        if not self._workspace.settings.triples:
            yield self._fresh_copy().select
            return
        with open_triples(self._workspace) as store:
            refuse_incomplete(incomplete_graphs(store.markers(), self._workspace))
            own = own_graphs(store, self._workspace)
            yield lambda query: _rows(store.query(query, Graphs(own, own)))

    def _fresh_copy(self) -> _Copy:
        """While a load has the store, or another request copies it, the last copy serves."""
        original, current = self._workspace.stores / "oxigraph", self._workspace.current
        # `reload` changes no marker, but writes the live files again.
        stamp = last_markers(original), current.exists() and current.stat().st_mtime_ns
        if self._copying.acquire(blocking=not self._copy):
            try:
                if not (self._copy and self._copy.stamp == stamp):
                    refuse_incomplete(known_incomplete(self._workspace))
                    with suppress(Timeout):
                        self._copy = _Copy(original, stamp, _PATIENCE_S if self._copy else -1)
            finally:
                self._copying.release()
        assert self._copy
        return self._copy
