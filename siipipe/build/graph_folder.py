"""Writes a version's graph, and the patch that leads to it from the graph before."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import astuple

from siipipe import files
from siipipe.build.streets.graph import write_streets
from siipipe.build.triples import map_staged, map_version, process_model
from siipipe.errors import SiipipeError
from siipipe.graphs import patch
from siipipe.graphs.shared import read_lines
from siipipe.graphs.whole import stamp, whole_graph, write_next_patch
from siipipe.mapping.engine import GraphReport
from siipipe.records.stored import changes_sql, latest_sql
from siipipe.sql import Connection, scratch_folder
from siipipe.table import Table, new_table
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import GraphFolder, GraphManifest, iso_time

# Up to about this many records, comparing whole graphs is the quicker way.
FEW_RECORDS = 10_000


def write_graph_folder(staged: Table, history: History, draft: GraphFolder) -> GraphReport:
    version, name = history.newest, history.process.name
    recipe = Recipe.of_version(history.process, version)
    model = process_model(recipe, version.manifest.all_labels)
    draft.model.write_text(model, encoding="utf-8")
    report = map_staged(staged, recipe, model, draft.turtle)
    if version.manifest.outline.records and not report.triples:
        raise SiipipeError(
            f"{recipe.ingredients['model'].name} gives no triple for any record, and would empty"
            f" the graph. Check its subject's columns with `siipipe preview {name}`."
        )
    write_streets(staged, recipe, draft.streets)
    previous = history.graphs[-1] if history.graphs else None
    if previous:
        _share_if_equal(previous.streets, draft.streets)
        delta = _difference(staged.con, history, recipe, draft, report.may_share)
    else:
        delta = patch.Delta(draft.turtle, draft.turtle, 0, report.triples)
    manifest = GraphManifest(
        previous=previous.name if previous else None,
        graph=recipe.graph,
        time=iso_time(),
        triples=report.triples,
        may_share=report.may_share,
        added=delta.added_count,
        removed=delta.removed_count,
        digest=write_next_patch(history, draft, version.name, recipe.graph, delta),
        # Dated back, so that even an edit within this second shows.
        stamp=stamp(draft.turtle, int(time.time()) - 2),
        warnings=report.warnings,
    )
    files.write_json(draft.manifest_file, manifest)
    return report


def _share_if_equal(kept: Path, new: Path) -> None:
    """Streets seldom change and may outweigh a patch, so versions share one file by hard links."""
    with suppress(OSError):  # where there are no hard links, each keeps its own
        if read_lines(kept) == read_lines(new):
            with files.replacing(new) as link:
                link.hardlink_to(kept)


def _difference(
    con: Connection, history: History, recipe: Recipe, draft: GraphFolder, may_share: bool
) -> patch.Delta:
    """If each record's triples depend on it alone, only the changed records need comparing."""
    previous = history.graphs[-1]
    old = whole_graph(history, previous)
    before = history.first(sum(version.name <= previous.name for version in history.versions))
    is_small_change = before.newest_name == previous.name and _has_few_changes(before, history)
    if not (is_small_change and _is_row_by_row(recipe)):
        return patch.difference(con, old, draft.turtle)
    touched = changes_sql(history.change_files[len(before) :])
    parts = [scratch_folder(con) / "old_part.nt", scratch_folder(con) / "new_part.nt"]
    for side, part in zip((before, history), parts, strict=True):
        rows = f"FROM ({latest_sql(side.state_files)}) SEMI JOIN ({touched}) USING (key)"
        map_version(new_table(con, rows), side, part)
    if not (may_share or previous.manifest.may_share):
        return patch.difference(con, *parts)
    return patch.difference_of_parts(con, old, draft.turtle, *parts)


def _has_few_changes(before: History, after: History) -> bool:
    old, new = before.newest.manifest, after.newest.manifest
    changed = sum(sum(astuple(one.manifest.counts)) for one in after.versions[len(before) :])
    is_alike = (old.recipe_digest, old.all_labels) == (new.recipe_digest, new.all_labels)
    return is_alike and 4 * changed + FEW_RECORDS < new.outline.records


def _is_row_by_row(recipe: Recipe) -> bool:
    # With both of these, a removed record loses its triples when a live one takes its `iri`.
    can_lose_iri = recipe.settings.on_delete == "deprecate" and recipe.settings.iri
    return not can_lose_iri and recipe.model.is_row_by_row
