"""The table `ProcessManager`, which has a row for each process."""

from siipipe.runs.failures import control_tables
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Manifest, iso_time, version_time


def note(process: Process, **values: object) -> None:
    with control_tables(process.workspace) as database:
        database.update_process(process.name, **values)


def note_version(process: Process, manifest: Manifest, *, was_checked: bool = False) -> None:
    note(
        process,
        source=manifest.download.source,
        version=manifest.version,
        records=manifest.outline.records,
        last_update=iso_time(version_time(manifest.version)),
        **({"last_check": iso_time()} if was_checked else {}),
    )
