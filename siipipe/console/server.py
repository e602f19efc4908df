"""Runs the console under waitress, and the schedule beside it."""

import logging
import socket
import time
from collections.abc import Callable
from threading import Thread

import waitress

from siipipe.console.app import MAX_REQUEST_BYTES, create_app
from siipipe.console.jobs import start_python
from siipipe.errors import SiipipeError
from siipipe.library import Workspace
from siipipe.workspace.layout import WorkspaceFolder

SCHEDULE_PAUSE_S = 30


def serve(
    city: Workspace, host: str, port: int, schedule: bool, say: Callable[[str], None]
) -> None:
    app = create_app(city, host)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SiipipeError(
            f"Cannot listen on {shown}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
    say(f"The console is at http://{shown}:{listener.getsockname()[1]}/  (Ctrl-C stops it)")
    if schedule:
        Thread(target=_run_what_is_due, args=[city.folder], daemon=True).start()
    waitress.serve(
        app, sockets=[listener], threads=12, max_request_body_size=MAX_REQUEST_BYTES, ident=""
    )


def _run_what_is_due(workspace: WorkspaceFolder) -> None:
    while True:
        try:
            start_python(workspace, "siipipe", "run", "--due").wait()
        except OSError as error:
            logging.getLogger(__name__).error("The schedule could not start a run: %s", error)
        time.sleep(SCHEDULE_PAUSE_S)
