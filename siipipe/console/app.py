"""Puts the console together."""

import re
import secrets
import zlib
from functools import partial
from urllib.parse import unquote, urlsplit

from flask import Blueprint, Flask
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException
from xstatic.pkg import leaflet

from siipipe.console import display
from siipipe.console.access import Gate, allow_other_origins, content_policy, protect
from siipipe.console.context import Console
from siipipe.console.faults import explain
from siipipe.console.health import Health
from siipipe.console.jobs import Jobs
from siipipe.console.pages import (
    actions,
    changes,
    city_map,
    downloads,
    editing,
    metrics,
    overview,
    pairs,
    portal,
    records,
    sparql,
    streets,
    versions,
)
from siipipe.console.public import catalog, feed, ldes, ogc, resource
from siipipe.console.query_turns import Turns
from siipipe.errors import SiipipeError
from siipipe.library import Workspace
from siipipe.operations.browsing.city_map import CityMap
from siipipe.operations.publishing.readiness import prepare
from siipipe.operations.publishing.site import Site
from siipipe.workspace.layout import WorkspaceFolder

MAX_REQUEST_BYTES = 500_000
_OPERATORS_PARTS = (
    overview,
    records,
    versions,
    changes,
    portal,
    pairs,
    streets,
    editing,
    actions,
    downloads,
    metrics,
)
_PUBLIC_PARTS = (catalog, city_map, feed, ldes, ogc, resource, sparql)


def create_app(city: Workspace, host: str = "127.0.0.1", *, public: bool = False) -> Flask:
    """In public mode the operator's pages are not there at all."""
    workspace, site = city.folder, Site(city.folder)
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    shared = Console(
        city,
        Jobs(workspace),
        Health(workspace),
        site,
        Turns(),
        public,
        CityMap(workspace, is_public=public),
    )
    app.extensions["siipipe"] = shared
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(display.FILTERS)
    app.jinja_env.globals.update(display.GLOBALS, workspace=workspace, is_public=public)
    if public:
        _open_to_all(app, site)
    else:
        _add_controls(app, workspace, host)
    for part in _PUBLIC_PARTS:
        app.register_blueprint(part.pages)
    app.register_blueprint(
        Blueprint("leaflet", __name__, static_folder=leaflet.BASE_DIR, static_url_path="/leaflet")
    )
    app.after_request(partial(protect, content_policy(workspace.settings)))
    for kind in (HTTPException, SiipipeError):
        app.register_error_handler(kind, explain)
    return app


def _add_controls(app: Flask, workspace: WorkspaceFolder, host: str) -> None:
    gate = Gate(workspace.settings, host)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        # Consoles on two ports of one machine share their cookies.
        SESSION_COOKIE_NAME=f"siipipe-{zlib.crc32(bytes(workspace.root)):x}",
        SESSION_COOKIE_SAMESITE="Strict",
    )
    app.before_request(gate.admit)
    app.jinja_env.globals.update(token=gate.token, health=app.extensions["siipipe"].health)
    for part in _OPERATORS_PARTS:
        app.register_blueprint(part.pages)


def _open_to_all(app: Flask, site: Site) -> None:
    prepare(site.workspace)
    app.before_request(site.check_is_public)
    app.after_request(allow_other_origins)
    frame = PackageLoader("siipipe.console", "templates/public/frame")
    app.jinja_env.loader = ChoiceLoader([frame, app.create_global_jinja_loader()])
    app.add_url_rule("/", view_func=catalog.catalog, endpoint="home")
    # So that the IRIs resolve even if they do not lie under /resource.
    base = unquote(urlsplit(site.workspace.settings.base_iri).path)
    if re.fullmatch(r"(/[\w.~-]+)*/", base) and base != "/resource/":
        app.add_url_rule(f"{base}<path:name>", "own_path", resource.by_name, merge_slashes=False)
