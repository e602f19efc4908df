"""/ldes: each process's changes as a Linked Data Event Stream."""

from flask import Blueprint, Response, abort

from siipipe.console.context import console, whole_address
from siipipe.console.negotiation import RDF_TYPES, chosen_type, rdf_response
from siipipe.console.public.feed import with_feed
from siipipe.graphs.feed import published_graphs
from siipipe.operations.publishing import events
from siipipe.workspace.versions import GraphFolder

# Clients of streams prefer TriG to JSON-LD, which they read far more slowly.
_TYPES = RDF_TYPES | {"trig": "application/trig"}
_YEAR_S = 365 * 86_400

pages = Blueprint("ldes", __name__)


@pages.get("/ldes/<name>")
def stream(name: str) -> Response:
    triples = events.root_triples(whole_address("ldes.stream", name=name), _versions(name))
    return rdf_response(triples, chosen_type(_TYPES))


@pages.get("/ldes/<name>/<version>/<int:number>")
def page(name: str, version: str, number: int) -> Response:
    graph = next((one for one in _versions(name) if one.name == version), None)
    address = whole_address("ldes.stream", name=name)
    triples = graph and events.page_triples(console().site, with_feed(name), graph, number, address)
    if not triples:
        abort(404, f"The stream of {name} has no such page.")
    response = rdf_response(triples, chosen_type(_TYPES))
    readers = "public" if console().is_public else "private"
    response.headers["Cache-Control"] = f"{readers}, max-age={_YEAR_S}, immutable"
    return response


def _versions(name: str) -> list[GraphFolder]:
    if not (graphs := published_graphs(with_feed(name))):
        abort(410, f"{name} has been removed, with all its records.")
    return events.eventful(graphs)
