"""Files: each version in each format, and the change feed."""

from tempfile import TemporaryFile

from flask import Blueprint, Response, abort, send_file

from siipipe.console.context import console, find_process, or_not_found
from siipipe.graphs.feed import live_graph
from siipipe.operations.reading import export
from siipipe.workspace.history import History
from siipipe.workspace.layout import LINKS_SUFFIX, Process
from siipipe.workspace.links import Links

pages = Blueprint("downloads", __name__)


@pages.get("/processes/<name>/versions/<version>/<file_format>")
def download(name: str, version: str, file_format: str) -> Response:
    with or_not_found():
        chosen = History.of(find_process(name)).until(version).newest
    stem = f"{name}-{chosen.name}"
    if file_format == "original":
        # Never under its own type: a source's markup must not run as the console's.
        file_name = stem + chosen.download.suffix
        return send_file(chosen.download, "application/octet-stream", True, file_name)
    if file_format not in export.MEDIA_TYPES:
        abort(404, f"The formats are original, {', '.join(export.MEDIA_TYPES)}.")
    out = TemporaryFile()  # noqa: SIM115 - the response closes it
    console().city.export(name, out, file_format, chosen.name)
    out.seek(0)
    file_name = f"{stem}.{'ttl' if file_format == 'turtle' else file_format}"
    return send_file(out, export.MEDIA_TYPES[file_format], True, file_name)


# These lie as they do in data/Triple, so that the feed's relative paths work.
@pages.get("/feed/<name>.json")
def feed(name: str) -> Response:
    process = find_process(name.removesuffix(LINKS_SUFFIX))
    if name.endswith(LINKS_SUFFIX):
        process = Links.of(process)
    if not process.feed.exists():
        abort(404, f"{name} has not been loaded yet.")
    return send_file(process.feed)


@pages.get("/Servizi/<name>/<version>/changes.rdfp")
def patch(name: str, version: str) -> Response:
    return _listed_patch(find_process(name), version)


@pages.get("/Links/<name>/<version>/changes.rdfp")
def links_patch(name: str, version: str) -> Response:
    return _listed_patch(Links.of(find_process(name)), version)


def _listed_patch(process: Process, version: str) -> Response:
    live = live_graph(process)
    listed = {one.name: one for one in History.of(process).graphs if live and one.name <= live.name}
    if version not in listed:
        abort(404, f"The feed of {process.name} has no such patch.")
    return send_file(listed[version].patch, "application/rdf-patch")
