"""Answers one SPARQL query in a process of its own, which the console can stop at any moment.

Its argument is a folder. A `Question` comes on standard input, as JSON, and the answer goes to the
file ANSWER in the folder.
"""

import io
import os
import re
import sys
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from threading import Timer
from typing import Any

import msgspec
from msgspec.structs import replace
from pyoxigraph import Store

from siipipe.errors import SiipipeError, explained
from siipipe.graphs.completeness import open_whole_triples
from siipipe.operations.reading.query import only_own, with_prefixes, write_answer
from siipipe.prefixes import PREFIXES
from siipipe.stores.protocols import Graphs
from siipipe.stores.triples.embedded import copy_store, open_embedded_triples
from siipipe.stores.triples.sparql_text import check_query, invalid_query, keywords
from siipipe.workspace.layout import WorkspaceFolder, open_workspace

ANSWER = "answer"
SLOW_AFTER_S = 3
MAX_MEMORY_BYTES = 4 << 30
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD"}
_ASCII_ESCAPE = re.compile(r"\\(?:u+00|U000000)([0-7][0-9a-fA-F])")


class Ending(IntEnum):
    """The exit code."""

    TABLE = 0
    GRAPH = 10
    TOO_LONG = 11
    REFUSED = 12
    UNAVAILABLE = 13


class Question(msgspec.Struct, frozen=True):
    query: str
    graphs: Graphs | None
    media_type: str
    max_bytes: int
    is_public: bool


class _TooLong(Exception):
    pass


class _CappedFile(io.FileIO):
    def __init__(self, path: Path, max_bytes: int) -> None:
        super().__init__(path, "w")
        self.max_bytes = max_bytes

    def write(self, data: Any) -> int:
        if self.tell() > self.max_bytes:
            raise _TooLong
        return super().write(data)


def check_is_local(query: str, prefixes: dict[str, str] = PREFIXES) -> None:
    """Refuse updates, SERVICE, and a server's own functions, some of which run commands.

    Only a parser knows what is a keyword. With every `service` misspelt, a query still parses
    if the word stood only in names, strings and comments.
    """
    # Some servers resolve escapes before they parse.
    unescaped = _ASCII_ESCAPE.sub(lambda code: chr(int(code[1], 16)), query)
    for text in {query, unescaped} if "service" in unescaped.lower() else {query}:
        try:
            # Nothing is added to the text, so that a fault's position is the one in the query.
            Store().query(_misspelt(text), prefixes={_misspelt(n): prefixes[n] for n in prefixes})
        except SyntaxError as error:
            if "SERVICE" in keywords(text):
                check_query(query, prefixes)  # the word may be a mere slip, as in `?s a Service`
                raise SiipipeError("This endpoint makes no SERVICE calls.") from None
            if keywords(text) & _UPDATES:
                raise SiipipeError(
                    "This endpoint is read-only. It answers SELECT, ASK, CONSTRUCT and DESCRIBE."
                ) from None
            raise invalid_query(error, text) from None
        except RuntimeError as error:
            raise SiipipeError(f"This endpoint takes only standard SPARQL: {error}") from None


def _misspelt(text: str) -> str:
    return re.sub(r"(?i)(ser)v(ice)", r"\1x\2", text)


def _snapshot(workspace: WorkspaceFolder, folder: Path, query: str) -> WorkspaceFolder:
    """A copy of the embedded store, so that runs need not wait for a query."""
    copy = replace(workspace, root=folder)
    copy.stores.mkdir(parents=True)
    with open_whole_triples(workspace):
        pass  # the copy cannot tell, since it knows of no process
    copy_store(workspace.stores / "oxigraph", copy.stores / "oxigraph")
    if "graph" in query.lower() or "\\" in query:
        with open_embedded_triples(copy.stores / "oxigraph") as triples:
            triples.erase_markers()
    return copy


def _limit_self(seconds: int) -> None:
    # The console stops it sooner, unless the console itself has been killed.
    _later(seconds + 5, os._exit, 1)
    if sys.platform == "linux":
        import resource

        _later(SLOW_AFTER_S, os.setpriority, os.PRIO_PROCESS, os.getpid(), 19)  # pages come first
        allowed = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if allowed == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, allowed))


def _later(seconds: float, action: Callable[..., object], *arguments: int) -> None:
    timer = Timer(seconds, action, arguments)
    timer.daemon = True
    timer.start()


def _ask(workspace: WorkspaceFolder, question: Question, query: str, folder: Path) -> bool:
    graphs = question.graphs
    if not workspace.settings.triples:
        workspace = _snapshot(workspace, folder, query)
    elif question.is_public:
        graphs = only_own(workspace, query, graphs)
    with _CappedFile(folder / ANSWER, question.max_bytes) as out:
        return write_answer(workspace, query, out, question.media_type, graphs)


def main(folder: Path) -> Ending:
    question, fault = msgspec.json.decode(sys.stdin.read(), type=Question), Ending.UNAVAILABLE
    try:
        with explained():
            workspace = open_workspace()
            _limit_self(workspace.settings.max_query_seconds)
            prefixes = workspace.prefixes()  # the snapshot has no processes
            fault = Ending.REFUSED
            check_is_local(question.query, prefixes)
            fault = Ending.UNAVAILABLE  # the query is sound, so what fails now is the store
            is_graph = _ask(workspace, question, with_prefixes(question.query, prefixes), folder)
    except _TooLong:
        return Ending.TOO_LONG
    except SiipipeError as error:
        print(error)
        return fault
    return Ending.GRAPH if is_graph else Ending.TABLE


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
