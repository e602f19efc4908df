"""What the pages share: the workspace, and the parts of a request that several of them read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from flask import abort, current_app, g, render_template, request

from siipipe.console.health import Health
from siipipe.console.jobs import Jobs
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import redacted
from siipipe.operations.reading.status import statuses
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.process_file import read_process_file

PAGE_SIZE = 25


class Console(msgspec.Struct, frozen=True):
    workspace: WorkspaceFolder
    jobs: Jobs
    health: Health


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
        return console().workspace.known_process(name)


def process_page(template: str, process: Process, **values: Any) -> str:
    """A page under the process's heading, which shows its state and its run."""
    # Before the status: a run that ends between the two is then noticed by the page.
    g.activity = console().jobs.activity()
    [status] = statuses(process.workspace, [process])
    is_running = process.name in g.activity
    outcome = None if is_running else console().jobs.outcomes.pop(process.name, None)
    values |= {"status": status, "outcome": outcome, "source": _source(process)}
    return render_template(f"process/{template}", process=process, **values)


def _source(process: Process) -> str | None:
    """What the next run reads. The last download may have come from an archive instead."""
    with suppress(SiipipeError):
        return redacted(read_process_file(process).source)
    return None


class Page(msgspec.Struct, frozen=True):
    total: int
    number: int

    @classmethod
    def of(cls, total: int) -> "Page":
        """The page that the request asks for, or the nearest that there is."""
        wanted = request.args.get("page", 1, type=int)
        return cls(total, max(1, min(wanted, -(-total // PAGE_SIZE))))

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def end(self) -> int:
        return min(self.start + PAGE_SIZE, self.total)

    @property
    def sql(self) -> str:
        return f"LIMIT {PAGE_SIZE} OFFSET {self.start}"


def search_text() -> str:
    return request.args.get("q", "").replace("\0", "").strip()
