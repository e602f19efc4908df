"""The step TriplesTTL: the newest version's model, whole graph and patch."""

from __future__ import annotations

import shutil
import time
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from siipipe import files, sql
from siipipe.build.recipe import Recipe, kept_recipe
from siipipe.build.triples import (
    kept_template,
    map_table,
    map_version,
    process_model,
    write_street_names,
)
from siipipe.errors import SiipipeError
from siipipe.graphs import patch
from siipipe.graphs.files import stamp, whole_graph
from siipipe.records.stored import changes_sql, latest_sql
from siipipe.runs.run import Receipt, Run
from siipipe.sql import Connection
from siipipe.steps import stage
from siipipe.stores.opening import open_staging
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import (
    Edition,
    GraphFolder,
    GraphManifest,
    editions,
    graph_folders,
    iso_time,
)

if TYPE_CHECKING:
    from siipipe.mapping.engine import GraphReport

# Up to about this many records, comparing whole graphs is the quicker way.
SMALL_EDITION = 10_000


def make_triples(run: Run) -> Receipt:
    edition = stage.unmapped_edition(run.process)
    if not edition:
        return Receipt("unchanged")
    stage.stage(run)  # another run may have made a newer version, or dropped the table
    draft = GraphFolder(run.process.name, run.folder / "graph")
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    with sql.connect(run.folder) as con:
        with open_staging(run.process.workspace) as tables:
            tables.read(run.process.name, con, "staged")
        report = _write_graph(con, run.process, edition, draft)
    target = run.process.triples / edition.name
    files.publish_folder(
        draft.folder, target, [draft.patch, draft.streets, draft.metadata, draft.manifest_file]
    )
    warnings = [warning.removesuffix(".") for warning in report.warnings]
    return Receipt("; ".join([f"{report.triples} triples", *warnings]), bool(warnings))


def _write_graph(
    con: Connection, process: Process, edition: Edition, draft: GraphFolder
) -> GraphReport:
    from siipipe.graphs.catalogue import metadata_triples

    recipe, labels = kept_recipe(edition), edition.manifest.all_labels
    template = kept_template(process, recipe)
    draft.model.write_text(process_model(process, recipe, template, labels), encoding="utf-8")
    report = map_table(
        con, "staged", process, recipe, draft.model.read_text(encoding="utf-8"), draft.turtle
    )
    if edition.manifest.outline.records and not report.triples:
        raise SiipipeError(
            f"{recipe.ingredients['model'].name} gives no triple for any record, and would empty"
            f" the graph. Check its subject's columns with `siipipe preview {process.name}`."
        )
    write_street_names(con, recipe, draft.streets)
    previous = next(iter(graph_folders(process)[-1:]), None)
    if previous:
        delta = _difference(con, process, previous, draft, report.may_share)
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
        digest=patch.write_patch(delta, _patch_headers(recipe, edition, previous), draft.patch),
        # Dated back, so that even an edit within this second shows.
        stamp=stamp(draft.turtle, int(time.time()) - 2),
    )
    files.write_json(draft.manifest_file, manifest)
    draft.metadata.write_bytes(metadata_triples(process.name, edition.manifest, manifest).encode())
    return report


def _difference(
    con: Connection,
    process: Process,
    previous: GraphFolder,
    draft: GraphFolder,
    may_share: bool,
) -> patch.Delta:
    """If each record's triples depend on it alone, only the changed records need comparing."""
    old, history = whole_graph(process, previous), editions(process)
    before = [edition for edition in history if edition.name <= previous.name]
    if not _has_few_changes(before, history, previous) or not _is_row_by_row(history[-1], draft):
        return patch.difference(con, old, draft.turtle)
    touched = changes_sql([edition.changes for edition in history[len(before) :]])
    parts = []
    for versions in (before, history):
        rows = latest_sql([edition.changes for edition in versions])
        con.execute(
            f"CREATE OR REPLACE TABLE stored AS FROM ({rows}) SEMI JOIN ({touched}) USING (key)"
        )
        parts.append(sql.scratch_folder(con) / f"{versions[-1].name}.nt")
        map_version(con, process, versions, parts[-1])
    if not (may_share or previous.manifest.may_share):
        return patch.difference(con, *parts)
    return patch.difference_of_parts(con, old, draft.turtle, *parts)


def _has_few_changes(before: list[Edition], history: list[Edition], previous: GraphFolder) -> bool:
    if not before or before[-1].name != previous.name:
        return False
    old, new = before[-1].manifest, history[-1].manifest
    changed = sum(sum(astuple(edition.manifest.counts)) for edition in history[len(before) :])
    is_alike = (old.recipe_digest, old.all_labels) == (new.recipe_digest, new.all_labels)
    return is_alike and 4 * changed + SMALL_EDITION < new.outline.records


def _is_row_by_row(edition: Edition, draft: GraphFolder) -> bool:
    from siipipe.mapping.model.reader import read_model

    settings = kept_recipe(edition).settings
    # There, a removed record gives up its name to a present one.
    if settings.on_delete == "deprecate" and settings.iri:
        return False
    return read_model(draft.model.read_text(encoding="utf-8"), draft.model.name).is_row_by_row


def _patch_headers(
    recipe: Recipe, edition: Edition, previous: GraphFolder | None
) -> dict[str, str]:
    headers = {"id": f"<{recipe.graph}/{edition.name}>", "graph": f"<{recipe.graph}>"}
    if previous:
        headers["prev"] = f"<{previous.manifest.graph}/{previous.name}>"
        headers["prevSha256"] = f'"{previous.manifest.digest}"'
    return headers
