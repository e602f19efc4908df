"""Part of ParsedCSV: a download's records are compared with the stored ones, and checked."""

from contextlib import suppress

from msgspec.structs import replace

from siipipe.build.iri_checks import iri_objections
from siipipe.build.records.keyed import Records, records_of_download, records_of_members
from siipipe.errors import SiipipeError
from siipipe.records.changes import Changes, compare
from siipipe.records.guard.case import Case
from siipipe.records.guard.erosion import next_level
from siipipe.records.guard.outline import Outline
from siipipe.records.guard.verdict import objections
from siipipe.records.stored import StoredRecords
from siipipe.runs.run import Run
from siipipe.sql import Connection
from siipipe.steps.arrival import Arrival
from siipipe.workspace.accepted import Remarks, accepted_download
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Manifest


def compare_download(
    con: Connection, run: Run, history: History, recipe: Recipe, arrival: Arrival
) -> tuple[Changes, Manifest | Remarks]:
    """The changes, and a description of the version or, if there is to be none, of its faults."""
    earlier = history.records(con)
    records = records_of_members(arrival.member_paths(run), arrival.download, recipe, earlier)
    changes = compare(earlier.live, records.table)
    # By value, so that a key which a later siipipe adds does not make every recipe new.
    is_new_recipe = bool(history) and (
        Recipe.of_version(run.process, history.newest).digest != recipe.digest
    )
    if history and not changes.counts and not is_new_recipe:
        return changes, Remarks(records.problems, records.warnings)
    case = _case(history, recipe, records, changes, arrival.max_removed)
    if is_new_recipe:
        remade = _under_new_recipe(history, recipe, earlier, arrival, records)
        case = _with_new_recipe(case, history, recipe, remade)
    is_new_source = case.changes.is_at_source or not is_new_recipe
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
        level=next_level(case.level, case.before, case.after) if history else None,
        counts=changes.counts,
        problems=records.problems,
        warnings=records.warnings,
        objections=iri_objections(history, recipe, earlier, records) + objections(case),
    )


def _case(
    history: History, recipe: Recipe, records: Records, changes: Changes, max_removed: float
) -> Case:
    last, nothing = history.newest.manifest if history else None, Outline(0, {}, [])
    return Case(
        changes=changes,
        outcome=changes,
        before=last.outline if last else nothing,
        after=records.outline,
        level=last.accepted_level if last else nothing,
        max_removed=max_removed,
        rules=recipe.settings,
        problems=records.problems,
        has_register="register" in recipe.ingredients,
        is_first=not history,
    )


def _with_new_recipe(case: Case, history: History, recipe: Recipe, remade: Records | None) -> Case:
    """What the operator has changed is meant, so the guard compares under one recipe."""
    if remade:
        case = replace(
            case, changes=compare(remade.table, case.changes.after), before=remade.outline
        )
    else:  # as when a field has been renamed: one that nothing asks for any more is not lost
        mapped = [label for label in case.before.mapped if label in case.after.mapped]
        case = replace(case, before=replace(case.before, mapped=mapped))
    old = Recipe.of_version(history.process, history.newest)
    is_set_alike = (old.settings, old.selection_digest) == (
        recipe.settings,
        recipe.selection_digest,
    )
    return replace(case, level=case.level if is_set_alike else case.before, is_new_recipe=True)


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
