"""/feed: each graph's patches and its whole file. They lie as they do in data/Triple."""

from flask import Blueprint, Response, abort, send_file

from siipipe.console.context import console
from siipipe.graphs.feed import live_graph, published_graphs
from siipipe.operations.publishing.readiness import is_private
from siipipe.workspace.layout import LINKS_SUFFIX, Process
from siipipe.workspace.links import Links

pages = Blueprint("feed", __name__)


@pages.get("/feed/<name>.json")
def index(name: str) -> Response:
    return send_file(with_feed(name).feed)


@pages.get("/feed/<name>.ttl")
def graph(name: str) -> Response:
    process = with_feed(name)
    if not process.current.exists():
        abort(404, f"{name} has no triples now.")
    return send_file(process.current, "text/turtle")


@pages.get("/Servizi/<name>/<version>/changes.rdfp")
def patch(name: str, version: str) -> Response:
    listed = {one.name: one for one in published_graphs(with_feed(name))}
    if version not in listed:
        abort(404, f"The feed of {name} has no such patch.")
    return send_file(listed[version].patch, "application/rdf-patch")


@pages.get("/Links/<name>/<version>/changes.rdfp")
def links_patch(name: str, version: str) -> Response:
    return patch(name + LINKS_SUFFIX, version)


def with_feed(name: str) -> Process:
    """A process, or its links. A removed one keeps its feed, which tells followers so."""
    workspace = console().city.folder
    source = Process(workspace, name.removesuffix(LINKS_SUFFIX))
    process = Links.of(source) if name.endswith(LINKS_SUFFIX) else source
    is_known = source.name in workspace.known_names() and process.feed.exists()
    if not is_known or (console().is_public and not live_graph(source) and is_private(source)):
        abort(404, "No process of this name has been loaded.")
    return process
