"""Writes a version's folder, and moves it among the dated ones."""

import msgspec

from siipipe import files, sql
from siipipe.records.changes import write_changes
from siipipe.records.flat import flat_sql, write_csv
from siipipe.runs.failures import control_tables
from siipipe.sql import Connection
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, Manifest, iso_time, version_time


def write_edition(con: Connection, process: Process, draft: Edition, manifest: Manifest) -> None:
    """Write the changes and the CSV file, from the tables `previous`, `edition` and `changed`."""
    write_changes(con, "previous", "edition", manifest.version, draft.changes)
    stamped = f"""(
        SELECT edition.*, coalesce(kept.version, {sql.literal(manifest.version)}) AS version
        FROM edition
        LEFT JOIN (SELECT key, version FROM previous ANTI JOIN changed USING (key)) AS kept
        USING (key))"""
    write_csv(
        con,
        flat_sql(stamped, manifest.all_labels),
        draft.folder / f"{process.name}.csv",
        in_order=False,
    )


def write_manifest(draft: Edition, manifest: Manifest) -> None:
    sealed = msgspec.structs.replace(manifest, changes_sha256=files.sha256(draft.changes))
    files.write_json(draft.manifest_file, sealed)


def publish(process: Process, draft: Edition) -> None:
    """Make a finished folder the newest version."""
    _ = process.workspace.id  # stamps the workspace's format before its first version
    essentials = [draft.download, draft.changes, draft.recipe_file, draft.manifest_file]
    files.publish_folder(draft.folder, process.downloads / draft.name, essentials)


def note_version(process: Process, manifest: Manifest, checked: bool) -> None:
    with control_tables(process.workspace) as database:
        database.update_process(
            process.name,
            source=manifest.download.source,
            version=manifest.version,
            records=manifest.outline.records,
            last_update=iso_time(version_time(manifest.version)),
            **({"last_check": iso_time()} if checked else {}),
        )
