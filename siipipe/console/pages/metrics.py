"""/metrics, in Prometheus's text format."""

import json
import time
from collections.abc import Callable, Iterator
from datetime import datetime

from flask import Blueprint, Response

from siipipe.console.context import console
from siipipe.operations.reading.status import NEEDS_ATTENTION, STATES, Status

pages = Blueprint("metrics", __name__)


def _age(moment: str | None) -> int | None:
    return round(time.time() - datetime.fromisoformat(moment).timestamp()) if moment else None


_GAUGES: dict[str, tuple[str, Callable[[Status], int | None]]] = {
    "failed": ("1 if a failure is open.", lambda one: one.state == "failed"),
    "needs_attention": ("1 if failed, held or stale.", lambda one: one.state in NEEDS_ATTENTION),
    "check_age_seconds": ("Since the source was last read.", lambda one: _age(one.last_check)),
    "change_age_seconds": ("Since the newest version.", lambda one: _age(one.last_update)),
    "load_age_seconds": ("Since the graph was last written.", lambda one: _age(one.last_load)),
    "records": ("Records in the newest version.", lambda one: one.records),
    "triples": ("Triples in the newest version.", lambda one: one.triples),
}


@pages.get("/metrics")
def metrics() -> Response:
    text = "".join(f"{line}\n" for line in _lines(console().health.statuses()))
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")


def _lines(statuses: list[Status]) -> Iterator[str]:
    labelled = [(f"process={json.dumps(one.process, ensure_ascii=False)}", one) for one in statuses]
    for name, (meaning, read) in _GAUGES.items():
        yield from _heading(name, meaning)
        for label, status in labelled:
            if (value := read(status)) is not None:
                yield f"siipipe_process_{name}{{{label}}} {value:d}"
    yield from _heading("state", "1 for the state that the process is in.")
    for label, status in labelled:
        for state in STATES:
            yield f'siipipe_process_state{{{label},state="{state}"}} {state == status.state:d}'


def _heading(name: str, meaning: str) -> list[str]:
    return [f"# HELP siipipe_process_{name} {meaning}", f"# TYPE siipipe_process_{name} gauge"]
