"""/sparql: the read-only endpoint for programs, and the query page for browsers."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore
from typing import Any

import pyoxigraph
from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue
from pyoxigraph import RdfFormat
from werkzeug.exceptions import HTTPException

from siipipe.console.context import console
from siipipe.console.display import triple_terms, wants_page
from siipipe.console.jobs import start_python
from siipipe.console.query_worker import ANSWER, Ending

MAX_ANSWER_MB = 500
MAX_PAGE_ROWS = 500
_MAX_PAGE_BYTES = 1_000_000
_TABLE_TYPES = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_GRAPH_TYPES = (
    "text/turtle",
    "application/n-triples",
    "application/rdf+xml",
    "application/ld+json",
)
EXAMPLES = {
    "Services and their streets": """\
SELECT ?name ?address ?street ?lat ?lon WHERE {
  ?service v:organization-name ?name ;
           geo:lat ?lat ; geo:long ?lon .
  OPTIONAL { ?service v:street-address ?address }
  OPTIONAL { ?service sii:isIn/km4c:extendName ?street }
}
LIMIT 100""",
    "Services by category": """\
SELECT ?category (COUNT(*) AS ?services) WHERE {
  ?service sii:serviceCategory ?category
}
GROUP BY ?category
ORDER BY DESC(?services)""",
    "Triples in each graph": """\
SELECT ?graph (COUNT(*) AS ?triples) WHERE {
  GRAPH ?graph { ?s ?p ?o }
}
GROUP BY ?graph
ORDER BY DESC(?triples)""",
}

pages = Blueprint("sparql", __name__)
_turns = Semaphore(3)


@pages.route("/sparql", methods=["GET", "POST"])
def sparql() -> ResponseReturnValue:
    is_direct = request.mimetype == "application/sparql-query"
    query = request.get_data(as_text=True) if is_direct else request.values.get("query", "")
    if wants_page() and "format" not in request.values:
        return _page(query)
    if not query.strip():
        abort(400, "This endpoint is read-only. Give it a `query`.")
    if "default-graph-uri" in request.values or "named-graph-uri" in request.values:
        abort(400, "Name the graphs in the query, with FROM or FROM NAMED.")
    return _results(query)


def _results(query: str) -> Response:
    accepted = request.accept_mimetypes
    media_type = _TABLE_TYPES.get(request.values.get("format", "")) or accepted.best_match(
        _TABLE_TYPES.values(), _TABLE_TYPES["json"]
    )
    with _answer(query, media_type, MAX_ANSWER_MB << 20) as (ending, path):
        if ending == Ending.TOO_LONG:
            abort(400, f"The answer is over {MAX_ANSWER_MB} MB. Add a LIMIT.")
        if ending == Ending.GRAPH:
            media_type = accepted.best_match(_GRAPH_TYPES, _GRAPH_TYPES[0])
            if media_type not in _GRAPH_TYPES[:2]:  # N-Triples is both of those
                triples = pyoxigraph.parse(path=path, format=RdfFormat.N_TRIPLES, lenient=True)
                path = path.with_name("converted")
                pyoxigraph.serialize(triples, path, RdfFormat.from_media_type(media_type))
        return send_file(path.open("rb"), media_type)


def _page(query: str) -> tuple[str, int]:
    shown: dict[str, Any] = {"query": query or next(iter(EXAMPLES.values())), "examples": EXAMPLES}
    try:
        return render_template("sparql.html", **shown, **(_table(query) if query else {})), 200
    except HTTPException as error:
        return render_template("sparql.html", **shown, fault=error.description), error.code or 400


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


@contextmanager
def _answer(query: str, media_type: str, max_bytes: int) -> Iterator[tuple[Ending, Path]]:
    workspace = console().city.folder
    workspace.stores.mkdir(parents=True, exist_ok=True)
    # Beside the store, where a snapshot can be made of links.
    with TemporaryDirectory(prefix="query-", dir=workspace.stores) as folder:
        if not _turns.acquire(timeout=5):
            abort(503, "The endpoint is busy with other queries. Try again shortly.")
        try:
            ending = _ask_child(query, [folder, media_type, str(max_bytes)])
        finally:
            _turns.release()
        yield ending, Path(folder) / ANSWER


def _ask_child(query: str, arguments: list[str]) -> Ending:
    workspace, pipe = console().city.folder, subprocess.PIPE
    limit_s, module = workspace.settings.max_query_seconds, "siipipe.console.query_worker"
    with start_python(workspace, module, *arguments, stdin=pipe, stdout=pipe) as child:
        try:
            message = child.communicate(query.encode(), limit_s)[0].decode().strip()
        except subprocess.TimeoutExpired:
            child.kill()
            abort(
                503,
                f"The query was stopped after {limit_s} s. Narrow it, raise `max_query_seconds`"
                " in luigi.cfg or, if a large load is under way, try again after it.",
            )
    if child.returncode not in (Ending.TABLE, Ending.GRAPH, Ending.TOO_LONG):
        abort(
            400 if child.returncode == Ending.REFUSED else 503,
            message
            or "The query could not be finished. If the console's log gives no other cause,"
            " it needs too much memory: narrow it.",
        )
    return Ending(child.returncode)
