"""Puts the console together."""

import secrets
import zlib

from flask import Blueprint, Flask, Response, render_template
from werkzeug.exceptions import (
    HTTPException,
    InternalServerError,
    ServiceUnavailable,
    UnprocessableEntity,
)
from xstatic.pkg import leaflet

from siipipe.console import display
from siipipe.console.access import Gate
from siipipe.console.context import Console
from siipipe.console.health import Health
from siipipe.console.jobs import Jobs
from siipipe.console.pages import (
    actions,
    changes,
    downloads,
    editing,
    metrics,
    overview,
    records,
    sparql,
    streets,
    versions,
)
from siipipe.errors import SiipipeError
from siipipe.library import Workspace
from siipipe.runs.failures import DatabaseError

MAX_REQUEST_BYTES = 500_000
_PARTS = (
    overview,
    records,
    versions,
    changes,
    streets,
    editing,
    actions,
    downloads,
    sparql,
    metrics,
)


def create_app(city: Workspace, host: str = "127.0.0.1") -> Flask:
    workspace = city.folder
    app, gate = Flask(__name__), Gate(workspace.settings, host)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        # Consoles on two ports of one machine share their cookies.
        SESSION_COOKIE_NAME=f"siipipe-{zlib.crc32(bytes(workspace.root)):x}",
        SESSION_COOKIE_SAMESITE="Strict",
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    app.extensions["siipipe"] = Console(city, Jobs(workspace), Health(workspace))
    app.before_request(gate.admit)
    app.after_request(gate.protect)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(display.FILTERS)
    app.jinja_env.globals.update(display.GLOBALS, token=gate.token, workspace=workspace)
    for part in _PARTS:
        app.register_blueprint(part.pages)
    app.register_blueprint(
        Blueprint("leaflet", __name__, static_folder=leaflet.BASE_DIR, static_url_path="/leaflet")
    )
    for kind in (HTTPException, SiipipeError):
        app.register_error_handler(kind, _explain)
    return app


def _as_http(error: HTTPException | SiipipeError) -> HTTPException:
    if isinstance(error, InternalServerError):
        return InternalServerError("Something went wrong. The console's log says what.")
    if isinstance(error, DatabaseError):
        return ServiceUnavailable(str(error))
    return error if isinstance(error, HTTPException) else UnprocessableEntity(str(error))


def _explain(cause: HTTPException | SiipipeError) -> Response:
    error = _as_http(cause)
    # Someone who has been refused sees no page: it would name the workspace.
    is_page = display.wants_page() and error.code not in (400, 401, 429)
    body = render_template("error.html", error=error) if is_page else f"{error.description}\n"
    return Response(body, error.code, error.get_headers(), "text/html" if is_page else "text/plain")
