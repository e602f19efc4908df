"""/sparql: the read-only endpoint for programs, and the query page for browsers."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import msgspec
import pyoxigraph
from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue
from pyoxigraph import RdfFormat
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from siipipe.console.context import console
from siipipe.console.display import triple_terms, wants_page
from siipipe.console.faults import as_http
from siipipe.console.jobs import start_python
from siipipe.console.negotiation import HTML, RDF_TYPES, chosen_type
from siipipe.console.query_worker import ANSWER, SLOW_AFTER_S, Ending, Question
from siipipe.errors import TemporaryError
from siipipe.mapping.iris import is_iri
from siipipe.operations.browsing.vocabulary import vocabulary_of
from siipipe.stores.protocols import Graphs

MAX_ANSWER_MB = 500
MAX_PAGE_ROWS = 500
_MAX_PAGE_BYTES = 1_000_000
# What a form, and rdflib's Dataset, send when they mean the endpoint's own default graph.
_NO_GRAPH = ("", "urn:x-rdflib:default")
_TABLE_TYPES = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}

pages = Blueprint("sparql", __name__)


@pages.route("/sparql", methods=["GET", "POST"])
def sparql() -> ResponseReturnValue:
    is_direct = request.mimetype == "application/sparql-query"
    queries = [request.get_data(as_text=True)] if is_direct else request.values.getlist("query")
    query = "".join(queries[:1])
    if chosen_type(_TABLE_TYPES | RDF_TYPES, has_page=True) == HTML:
        return _page(query)
    if len(queries) != 1 or not query.strip():
        abort(400, "This endpoint is read-only. Give it one `query`.")
    return _results(query)


def _results(query: str) -> Response:
    media_type = chosen_type(_TABLE_TYPES)
    with _answer(query, media_type, MAX_ANSWER_MB << 20) as (ending, path):
        if ending == Ending.TOO_LONG:
            abort(400, f"The answer is over {MAX_ANSWER_MB} MB. Add a LIMIT.")
        if ending == Ending.GRAPH:
            media_type = chosen_type(RDF_TYPES)
            if media_type not in (RDF_TYPES["turtle"], RDF_TYPES["ntriples"]):  # it is both
                triples = pyoxigraph.parse(path=path, format=RdfFormat.N_TRIPLES, lenient=True)
                path = path.with_name("converted")
                pyoxigraph.serialize(triples, path, RdfFormat.from_media_type(media_type))
        # The page's own buttons ask for a format by name, to save the answer.
        name = request.values.get("format", "").replace("turtle", "ttl")
        saved = f"answer.{name}" if wants_page() and name.isalnum() else None
        return send_file(path.open("rb"), media_type, bool(saved), saved)


def _page(query: str) -> tuple[str, int]:
    vocabulary = vocabulary_of(console().city.folder)
    first_example = next(iter(vocabulary.examples.values()))
    shown: dict[str, Any] = {"query": query or first_example, "vocabulary": vocabulary}
    try:
        return render_template("sparql.html", **shown, **(_table(query) if query else {})), 200
    except (HTTPException, TemporaryError) as cause:
        error = as_http(cause)
        place = re.search(r"line (\d+), column (\d+)", error.description or "")
        shown |= {"fault": error.description, "caret": place and list(map(int, place.groups()))}
        return render_template("sparql.html", **shown), error.code or 400


def _table(query: str) -> dict[str, Any]:
    started = time.monotonic()
    with _answer(query, _TABLE_TYPES["tsv"], _MAX_PAGE_BYTES) as (ending, path):
        # Both formats have a line for each row. What follows the last line break is no row.
        text = path.read_bytes().decode(errors="replace")
        lines = text.split("\n")[:-1] or text.split()[:1]
    if is_graph := text[:1] in ("<", "_", ""):
        header, rows = ["subject", "predicate", "object"], list(map(triple_terms, lines))
    elif text.strip() in ("true", "false"):
        header, rows = ["answer"], [lines]
    else:
        header, *rows = (line.split("\t") for line in lines)
    return {
        "is_graph": is_graph,
        "header": header,
        "rows": rows[:MAX_PAGE_ROWS],
        "is_cut": ending == Ending.TOO_LONG or len(rows) > MAX_PAGE_ROWS,
        "seconds": time.monotonic() - started,
    }


def _asked_graphs() -> Graphs | None:
    default, named = (
        [iri for iri in request.values.getlist(f"{kind}-graph-uri") if iri not in _NO_GRAPH]
        for kind in ("default", "named")
    )
    if not all(map(is_iri, default + named)):
        abort(400, "`default-graph-uri` and `named-graph-uri` must be whole IRIs.")
    return Graphs(default, named) if default or named else None


@contextmanager
def _answer(query: str, media_type: str, max_bytes: int) -> Iterator[tuple[Ending, Path]]:
    question = Question(query, _asked_graphs(), media_type, max_bytes, console().is_public)
    workspace = console().city.folder
    workspace.stores.mkdir(parents=True, exist_ok=True)
    # Beside the store, where a snapshot can be made of links.
    with TemporaryDirectory(prefix="query-", dir=workspace.stores) as folder:
        with console().turns.taken() as go_slow:
            ending = _ask_child(question, folder, go_slow)
        yield ending, Path(folder) / ANSWER


def _ask_child(question: Question, folder: str, go_slow: Callable[[], None]) -> Ending:
    workspace, pipe = console().city.folder, subprocess.PIPE
    module = "siipipe.console.query_worker"
    # From a file, so that a child that is slow to start cannot block the writing of a long query.
    with TemporaryFile() as asked:
        asked.write(msgspec.json.encode(question))
        asked.seek(0)
        child = start_python(workspace, module, folder, stdin=asked, stdout=pipe)
    with child:
        try:
            message = _await(child, workspace.settings.max_query_seconds, go_slow)
        finally:
            child.kill()
    if child.returncode == Ending.REFUSED:
        abort(400, message)
    if child.returncode not in (Ending.TABLE, Ending.GRAPH, Ending.TOO_LONG):
        if message:
            raise TemporaryError(message)
        abort(503, "The query could not be finished. It may need too much memory: narrow it.")
    return Ending(child.returncode)


def _await(child: subprocess.Popen[bytes], limit_s: int, go_slow: Callable[[], None]) -> str:
    with suppress(subprocess.TimeoutExpired):
        return child.communicate(timeout=min(SLOW_AFTER_S, limit_s))[0].decode().strip()
    with suppress(subprocess.TimeoutExpired):
        if limit_s > SLOW_AFTER_S:
            go_slow()
            return child.communicate(timeout=limit_s - SLOW_AFTER_S)[0].decode().strip()
    setting = "" if console().is_public else ", raise `max_query_seconds` in luigi.cfg"
    raise ServiceUnavailable(
        f"The query was stopped after {limit_s} s. Narrow it{setting} or, if a large load is"
        " under way, try again after it.",
    )
