"""Compares a download with the newest version, and puts it to the guard."""

from contextlib import suppress

from siipipe.build.recipe import Setup
from siipipe.build.records import Shaped, recall_records, shape_download, shape_records
from siipipe.errors import SiipipeError
from siipipe.records.changes import compare
from siipipe.records.guard import objections
from siipipe.runs.run import Run
from siipipe.sql import Connection
from siipipe.steps import download as fetching
from siipipe.steps.download import Arrival
from siipipe.workspace.rollbacks import rollback_in_force
from siipipe.workspace.versions import Manifest, unbroken_editions


def judge(
    con: Connection, run: Run, setup: Setup, arrival: Arrival, version: str
) -> Manifest | None:
    """Make the tables `edition` and `changed`, and describe the version if there is to be one."""
    history = unbroken_editions(run.process)
    newest = history[-1] if history else None
    recall_records(con, history)
    is_new_recipe = bool(newest and newest.manifest.recipe_digest != setup.recipe.digest)
    is_same_file = bool(
        newest and fetching.accepted_download(run.process)[1].sha256 == arrival.download.sha256
    )
    redone = _redo_previous(con, setup) if is_new_recipe and not is_same_file else None
    members = [run.folder / name for name in arrival.members]
    shaped = shape_records(con, setup, members, arrival.download.published_name, newest)
    before = "redone" if redone else "edition" if is_same_file else "previous"
    is_new_source = compare(con, before, "edition")[1] if is_new_recipe else True
    counts, _ = compare(con, "previous", "edition")
    if newest and not counts and not is_new_recipe:
        return None
    outline = newest.manifest.outline if newest else None
    if shaped.outline.records and (redone or is_same_file):
        outline = (redone or shaped).outline
    return Manifest(
        version=version,
        previous=newest.name if newest else None,
        cause=" and ".join(["source"] * is_new_source + ["recipe"] * is_new_recipe),
        download=arrival.download,
        members=[],
        turn=arrival.turn,
        recipe_digest=setup.recipe.digest,
        selection_digest=setup.recipe.selection_digest,
        rollback=rollback_in_force(run.process) if run.offline else None,
        labels=shaped.labels,
        computed=shaped.computed,
        outline=shaped.outline,
        counts=counts,
        problems=shaped.problems,
        warnings=shaped.warnings,
        objections=objections(
            con, (before, "edition"), outline, shaped.outline, setup.settings.max_removed
        ),
    )


def _redo_previous(con: Connection, setup: Setup) -> Shaped | None:
    """Make the table `redone`, so that the guard compares two editions under one recipe.

    A recipe written for the new edition may not fit the old; the stored records then stand in.
    """
    with suppress(SiipipeError):
        shaped = shape_download(con, setup, *fetching.accepted_download(setup.process))
        con.execute("ALTER TABLE edition RENAME TO redone")
        return shaped
    return None
