"""What the pages share: the workspace, and the parts of a request that several of them read."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec
from flask import abort, current_app, g, render_template, request, url_for

from siipipe.console.health import Health
from siipipe.console.jobs import Jobs
from siipipe.console.query_turns import Turns
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import redacted
from siipipe.library import Workspace
from siipipe.operations.browsing.city_map import CityMap
from siipipe.operations.browsing.map_view import View
from siipipe.operations.publishing.site import Site
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file


class Console(msgspec.Struct, frozen=True):
    city: Workspace
    jobs: Jobs
    health: Health
    site: Site
    turns: Turns
    is_public: bool
    city_map: CityMap


def console() -> Console:
    shared: Console = current_app.extensions["siipipe"]
    return shared


@contextmanager
def or_not_found() -> Iterator[None]:
    try:
        yield
    except SiipipeError as error:
        abort(404, str(error))


def find_process(name: str) -> Process:
    with or_not_found():
        return console().city.folder.known_process(name)


def process_page(template: str, process: Process, **values: Any) -> str:
    """A page under the process's heading, which shows its state and its run."""
    # Before the status: a run that ends between the two is then noticed by the page.
    g.activity = console().jobs.activity()
    [status] = console().health.of([process])
    is_running = process.name in g.activity
    outcome = None if is_running else console().jobs.outcomes.pop(process.name, None)
    values |= {"status": status, "outcome": outcome, "source": _source(process)}
    return render_template(f"process/{template}", process=process, **values)


def _source(process: Process) -> str | None:
    """What the next run reads. The last download may have come from an archive instead."""
    with suppress(SiipipeError):
        return redacted(read_process_file(process).source)
    return None


def whole_address(endpoint: str, **values: Any) -> str:
    """A proxy may have taken HTTPS off the request. `base_iri` knows, if this is its host."""
    base = urlsplit(console().city.folder.settings.base_iri)
    scheme = base.scheme if base.netloc == request.host else request.scheme
    return url_for(endpoint, _external=True, _scheme=scheme, **values)


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def asked_text(name: str = "q") -> str:
    return request.args.get(name, "").replace("\0", "")


def asked_view() -> View:
    try:
        box = tuple(map(float, request.args["box"].split(","))) if "box" in request.args else None
    except ValueError:
        box = ()
    if box is not None and (len(box) != 4 or not all(map(math.isfinite, box))):
        abort(400, "`box` must be four numbers: west,south,east,north.")
    return View(box, request.args.get("zoom", 0.0, type=float))
