"""Runs the console under waitress, and the schedule beside it."""

import logging
import signal
import socket
import sys
import time
from collections.abc import Callable
from threading import Thread

import waitress

from siipipe.console.app import MAX_REQUEST_BYTES, create_app
from siipipe.console.jobs import start_python
from siipipe.console.query_turns import MAX_QUERIES
from siipipe.errors import SiipipeError
from siipipe.library import Workspace
from siipipe.operations.publishing.readiness import iri_warning
from siipipe.workspace.layout import WorkspaceFolder

SCHEDULE_PAUSE_S = 30
_THREADS = MAX_QUERIES + 12


def serve(
    city: Workspace,
    host: str,
    port: int,
    say: Callable[[str], None],
    *,
    schedule: bool,
    public: bool,
) -> None:
    app = create_app(city, host, public=public)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SiipipeError(
            f"Cannot listen on {shown}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
    what = "The public site" if public else "The console"
    say(f"{what} is at http://{shown}:{listener.getsockname()[1]}/  (Ctrl-C stops it)")
    if public and (warning := iri_warning(city.folder.settings)):
        say(warning)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that temporary files are removed
    if schedule:
        Thread(target=_run_what_is_due, args=[city.folder], daemon=True).start()
    waitress.serve(
        app, sockets=[listener], threads=_THREADS, max_request_body_size=MAX_REQUEST_BYTES, ident=""
    )


def _run_what_is_due(workspace: WorkspaceFolder) -> None:
    while True:
        try:
            start_python(workspace, "siipipe", "run", "--due").wait()
        except OSError as error:
            logging.getLogger(__name__).error("The schedule could not start a run: %s", error)
        time.sleep(SCHEDULE_PAUSE_S)
