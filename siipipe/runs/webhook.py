"""Tells the webhook, once each, when a process starts failing, is held back, or recovers.

What it was last told is kept in a file, so news that it missed is sent again by the next run.
"""

import logging
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from siipipe.runs.failures import HeldBack
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.versions import iso_time

WAIT_S = 3
# After a miss, other processes' runs do not wait for it in their turn.
REST_S = 60

log = logging.getLogger(__name__)


def report_failure(process: Process, step: str, kind: str, message: str) -> None:
    event, told = "held" if kind == HeldBack.kind else "failed", _told(process)
    summary = "has a download that the guard holds" if event == "held" else f"failed at {step}"
    with suppress(OSError):
        is_news = not told.exists() or told.read_text() != event
        if is_news and _tell(process, event, summary, step=step, kind=kind, message=message):
            told.write_text(event)


def report_recovery(process: Process) -> None:
    with suppress(OSError):
        if _told(process).exists() and _tell(process, "recovered", "has recovered"):
            _told(process).unlink()


def _told(process: Process) -> Path:
    return process.state / "webhook"


def _tell(process: Process, event: str, summary: str, **details: str) -> bool:
    # Chat services read `text` as markup, so it holds nothing that came from a source.
    body = {"event": event, "process": process.name, "time": iso_time()}
    body |= {"text": f"siipipe: {process.name} {summary}.", **details}
    return bool(process.workspace.settings.webhook) and _deliver(process.workspace, body)


def _deliver(workspace: WorkspaceFolder, body: dict[str, str]) -> bool:
    missed = workspace.state / "webhook-missed"
    if missed.exists() and abs(time.time() - missed.stat().st_mtime) < REST_S:
        return False
    import requests

    codes: list[int] = []

    def post() -> None:
        address = workspace.settings.webhook
        # The error would quote the address, which is a secret.
        with (
            suppress(OSError, ValueError),
            requests.post(
                address, json=body, timeout=WAIT_S, allow_redirects=False, stream=True
            ) as answer,
        ):
            codes.append(answer.status_code)

    # A thread, since no timeout covers a slow name lookup or an answer that trickles.
    sender = Thread(target=post, daemon=True)
    sender.start()
    sender.join(WAIT_S)
    if codes and codes[0] < 300:
        return True
    outcome = f"answered HTTP {codes[0]}" if codes else "did not answer"
    log.warning("The webhook %s. Check `webhook` in luigi.cfg; the next run tries again.", outcome)
    missed.touch()
    return False
