"""Writes the files of a version that is in the making."""

from msgspec.structs import replace

from siipipe import files, sql
from siipipe.records.changes import Changes, write_changes
from siipipe.records.flat import flat_sql, write_csv
from siipipe.workspace.versions import Manifest, Version


def write_records(draft: Version, process: str, changes: Changes, manifest: Manifest) -> None:
    """Write the changes, and all the records as a CSV file."""
    write_changes(changes, manifest.version, draft.changes)
    unchanged = f"SELECT key, version FROM {changes.before} ANTI JOIN {changes.changed} USING (key)"
    dated = f"""(
        SELECT new.*, coalesce(kept.version, {sql.literal(manifest.version)}) AS version
        FROM {changes.after} AS new LEFT JOIN ({unchanged}) AS kept USING (key))"""
    rows = flat_sql(dated, manifest.all_labels)
    write_csv(changes.after.con, rows, draft.folder / f"{process}.csv", in_order=False)


def write_manifest(draft: Version, manifest: Manifest) -> None:
    sealed = replace(manifest, changes_sha256=files.sha256(draft.changes))
    files.write_json(draft.manifest_file, sealed)
