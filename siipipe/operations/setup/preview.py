"""Runs a process in memory, to show what it would publish. Nothing is written."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import msgspec

from siipipe import sql
from siipipe.build.recipe import Setup, todays_setup
from siipipe.build.records import Shaped, recall_records, shape_download
from siipipe.build.triples import map_stored
from siipipe.sql import Connection
from siipipe.steps.download import accepted_download
from siipipe.workspace.history import Row, rows_of
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import ProcessFile
from siipipe.workspace.versions import Download, editions, next_version

if TYPE_CHECKING:
    from pathlib import Path


class Preview(NamedTuple):
    shaped: Shaped
    triples: list[str]
    warnings: list[str]
    records: list[Row]  # the first few hundred, in the stored shape


def fetch_for_trial(process: Process, settings: ProcessFile, folder: Path) -> tuple[Path, Download]:
    from siipipe.fetch.download import fetch, redacted

    workspace = process.workspace
    fetched = fetch(
        settings.source,
        folder,
        process.name,
        base=workspace.root,
        limits=workspace.settings.limits,
        headers=settings.headers,
    )
    assert fetched, "only validators bring a 304"
    source = redacted(settings.source)
    return fetched.path, Download(
        fetched.path.name, fetched.sha256, source, fetched.published_name, fetched.about
    )


def preview(
    process: Process,
    count: int,
    settings: ProcessFile | None = None,
    download: tuple[Path, Download] | None = None,
) -> Preview:
    """The first records of the last accepted download or, before the first run, of the source."""
    setup = msgspec.structs.replace(todays_setup(process, settings), is_trial=True)
    history = editions(process)
    with sql.connect() as con:
        if not download and history:
            download = accepted_download(process)
        download = download or fetch_for_trial(process, setup.settings, sql.scratch_folder(con))
        recall_records(con, history)
        return _map_first(con, setup, shape_download(con, setup, *download), count)


def _map_first(con: Connection, setup: Setup, shaped: Shaped, count: int) -> Preview:
    con.execute(
        "CREATE VIEW stored AS SELECT *, 'added' AS change,"
        f" {sql.literal(next_version(setup.process))} AS version"
        f" FROM edition ORDER BY ordinal LIMIT {count}"
    )
    path, labels = sql.scratch_folder(con) / "preview.nt", [*shaped.labels, *shaped.computed]
    report = map_stored(con, setup.process, setup.recipe, setup.text("model"), labels, [], path)
    triples = sorted(line.decode() for line in path.read_bytes().splitlines())
    records = rows_of(con, "FROM edition ORDER BY ordinal LIMIT 500")
    return Preview(shaped, triples, [*shaped.warnings, *report.warnings], records)
