"""Part of ParsedCSV: a download's records are compared with the stored ones, and checked."""

from contextlib import suppress

from siipipe.build.records import Records, records_of_download, records_of_members
from siipipe.errors import SiipipeError
from siipipe.records.changes import Changes, compare
from siipipe.records.guard import objections
from siipipe.records.stored import StoredRecords
from siipipe.runs.run import Run
from siipipe.sql import Connection
from siipipe.steps.arrival import Arrival
from siipipe.workspace.accepted import accepted_download
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Manifest


def compare_download(
    con: Connection, run: Run, history: History, recipe: Recipe, arrival: Arrival
) -> tuple[Changes, Manifest | None]:
    """The changes, and a description of the version if there is to be one."""
    earlier = history.records(con)
    records = records_of_members(arrival.member_paths(run), arrival.download, recipe, earlier)
    changes = compare(earlier.live, records.table)
    # By value, so that a key which a later siipipe adds does not make every recipe new.
    is_new_recipe = bool(history) and (
        Recipe.of_version(run.process, history.newest).digest != recipe.digest
    )
    if history and not changes.counts and not is_new_recipe:
        return changes, None
    # The guard judges what the publisher has done, so both sides must be under one recipe.
    published, outline = changes, history.newest.manifest.outline if history else None
    if is_new_recipe and (remade := _under_new_recipe(history, recipe, earlier, arrival, records)):
        published = compare(remade.table, records.table)
        outline = remade.outline if records.outline.records else outline
    is_new_source = published.is_at_source or not is_new_recipe
    return changes, Manifest(
        version=history.next_name(run.archived.time if run.archived else None),
        previous=history.newest_name,
        cause=" and ".join(["source"] * is_new_source + ["recipe"] * is_new_recipe),
        download=arrival.download,
        members=[],
        download_number=arrival.number,
        recipe_digest=recipe.digest,
        selection_digest=recipe.selection_digest,
        rollback=history.rollback if run.offline else None,
        labels=records.labels,
        computed=records.computed,
        outline=records.outline,
        counts=changes.counts,
        problems=records.problems,
        warnings=records.warnings,
        objections=objections(published, outline, records.outline, arrival.max_removed),
    )


def _under_new_recipe(
    history: History, recipe: Recipe, earlier: StoredRecords, arrival: Arrival, records: Records
) -> Records | None:
    """The last accepted download, read again. None if the new recipe does not fit it."""
    path, download = accepted_download(history)
    if download.sha256 == arrival.download.sha256:
        return records
    with suppress(SiipipeError):
        return records_of_download(path, download, recipe, earlier)
    return None
