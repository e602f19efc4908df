"""The steps HBaseLoaded and Staged: the record store catches up, and fills the staging table."""

from siipipe import sql
from siipipe.build.staging import staging_rows
from siipipe.errors import SiipipeError
from siipipe.records.merged import merge_if_many
from siipipe.runs.run import Receipt, Run
from siipipe.steps.parts.mend import mend_changes
from siipipe.stores.opening import open_records, open_staging
from siipipe.table import Table
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe


def store_records(run: Run, history: History) -> Receipt:
    with open_records(run.process.workspace) as store:
        written = store.versions(run.process.name)
        missing = [version for version in history.versions if version.name not in written]
        mend_changes(run.process, missing)  # a damaged file must not pass for a good copy
        for version in missing:
            store.append(run.process.name, version.name, version.changes)
    return Receipt(f"versions stored: {len(missing)}")


def stage(run: Run, history: History) -> Receipt:
    if history.is_mapped:
        return Receipt("unchanged")
    name, workspace, version = run.process.name, run.process.workspace, history.newest
    with open_staging(workspace) as staging:
        if staging.version(name) == version.name:
            return Receipt("staged already")
    store_records(run, history)  # another run may have made this version a moment ago
    with sql.connect(run.folder) as con:
        merge_if_many(con, history.change_files, run.process.merged_changes)
        with open_records(workspace) as store:
            stored = store.read(name, [one.name for one in history.versions], con)
        _check_count(stored, history)
        recipe = Recipe.of_version(run.process, version)
        rows = staging_rows(stored, recipe, version.manifest.all_labels, history)
        with open_staging(workspace) as staging:
            return Receipt(f"rows: {staging.fill(name, version.name, rows)}")


def _check_count(stored: Table, history: History) -> None:
    count, expected = stored.count("change <> 'removed'"), history.newest.manifest.outline.records
    if count != expected:
        raise SiipipeError(
            f"The record store has {count} records, and version {history.newest.name} has"
            f" {expected}. Repair it with `siipipe reload {history.process.name}`."
        )
