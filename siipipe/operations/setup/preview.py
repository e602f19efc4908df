"""Runs a process in memory, to show what it would publish. Nothing is written."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from siipipe import sql
from siipipe.build.download import fetch_source
from siipipe.build.recipe import todays_recipe
from siipipe.build.records.keyed import records_of_download
from siipipe.build.triples import map_stored
from siipipe.records.changes import compare
from siipipe.records.problems import Problem
from siipipe.table import Row, new_view, rows_of
from siipipe.workspace.accepted import newest_download
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import ProcessFile, read_process_file
from siipipe.workspace.versions import Download


class Preview(NamedTuple):
    records: int
    labels: list[str]
    triples: list[str]
    problems: list[Problem]
    warnings: list[str]
    rows: list[Row]  # the first few hundred records, in the stored shape


def fetch_now(process: Process, settings: ProcessFile, folder: Path) -> tuple[Path, Download]:
    download, _ = fetch_source(process, settings, folder)
    return folder / download.file, download


def preview(
    process: Process,
    count: int,
    settings: ProcessFile | None = None,
    download: tuple[Path, Download] | None = None,
) -> Preview:
    """The first records of the newest download, even one held back, or else of the source."""
    settings, history = settings or read_process_file(process), History.of(process)
    recipe = replace(todays_recipe(process, settings), is_preview=True)
    with sql.connect() as con:
        scratch = sql.scratch_folder(con)
        if not download:
            download = (
                newest_download(history) if history else fetch_now(process, settings, scratch)
            )
        earlier = history.records(con)
        records = records_of_download(*download, recipe, earlier)
        in_order = f"FROM {records.table} ORDER BY ordinal"
        as_stored = f"SELECT *, 'added' AS change, {sql.literal(history.next_name())} AS version"
        first, path = new_view(con, f"{as_stored} {in_order} LIMIT {count}"), scratch / "preview.nt"
        labels = [*records.labels, *records.computed]
        report = map_stored(first, recipe, labels, history.first(0), path)
        problems, warnings = records.problems, [*records.warnings, *report.warnings]
        if settings.shapes:
            from siipipe.build.shapes import check_shapes

            check = check_shapes(compare(earlier.live, records.table), labels, recipe, history)
            problems = [*problems, *check.problems]
            warnings += [f"A run would hold this back: {one}" for one in check.objections]
        return Preview(
            records.outline.records,
            records.labels,
            sorted(line.decode() for line in path.read_bytes().splitlines()),
            problems,
            warnings,
            rows_of(con, f"{in_order} LIMIT 500"),
        )
