"""Files: each version in each format."""

from tempfile import TemporaryFile

from flask import Blueprint, Response, abort, send_file

from siipipe.console.context import console, find_process, or_not_found
from siipipe.operations.reading import export
from siipipe.workspace.history import History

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
