"""The step TriplesTTL: the newest version's model, whole graph and patch."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING

from siipipe import files, sql
from siipipe.errors import SiipipeError
from siipipe.mapping import patch
from siipipe.pipeline import staging
from siipipe.pipeline.recipes import Recipe, kept_recipe
from siipipe.pipeline.runs import Receipt, Run
from siipipe.prefixes import expand
from siipipe.records.flat import REMOVED_COLUMN
from siipipe.stores.opening import open_staging
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, GraphFolder, GraphManifest, graph_folders, iso_time

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from siipipe.mapping.engine import GraphReport


def make_triples(run: Run) -> Receipt:
    edition = staging.unmapped_edition(run.process)
    if not edition:
        return Receipt("unchanged")
    staging.stage(run)  # another run may have made a newer version, or dropped the table
    draft = GraphFolder(run.process.name, run.folder / "graph")
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    with sql.connect(run.folder) as con:
        with open_staging(run.process.workspace) as tables:
            tables.read(run.process.name, con, "staged")
        report = _write_graph(con, run.process, edition, draft)
    target = run.process.triples / edition.name
    files.publish_folder(draft.folder, target, [draft.patch, draft.streets, draft.manifest_file])
    return Receipt(
        "; ".join([f"{report.triples} triples", *report.warnings]), bool(report.warnings)
    )


def _write_graph(
    con: DuckDBPyConnection, process: Process, edition: Edition, draft: GraphFolder
) -> GraphReport:
    recipe, labels = kept_recipe(edition), edition.manifest.all_labels
    template = files.read_text(process.workspace.ingredients / recipe.ingredients["model"].sha256)
    draft.model.write_text(process_model(process, recipe, template, labels), encoding="utf-8")
    report = map_staged(con, process, recipe, draft.model.read_text(encoding="utf-8"), draft.turtle)
    if edition.manifest.outline.records and not report.triples:
        raise SiipipeError(
            f"{recipe.ingredients['model'].name} gives no triple for any record, and would empty"
            f" the graph. Check its subject's columns with `siipipe preview {process.name}`."
        )
    _write_street_names(con, recipe, draft.streets)
    previous = next(iter(graph_folders(process)[-1:]), None)
    if previous:
        delta = patch.difference(con, whole_graph(process, previous), draft.turtle)
    else:
        delta = patch.Delta(draft.turtle, draft.turtle, 0, report.triples)
    manifest = GraphManifest(
        previous=previous.name if previous else None,
        graph=recipe.graph,
        time=iso_time(),
        triples=report.triples,
        added=delta.added_count,
        removed=delta.removed_count,
        digest=patch.write_patch(delta, _patch_headers(recipe, edition, previous), draft.patch),
        # Dated back, so that even an edit within this second shows.
        stamp=_stamp(draft.turtle, int(time.time()) - 2),
    )
    files.write_json(draft.manifest_file, manifest)
    return report


def process_model(process: Process, recipe: Recipe, text: str, labels: list[str]) -> str:
    """The model for this process, with what its process file adds."""
    from siipipe.mapping import template
    from siipipe.mapping.model import read_model
    from siipipe.records.semantics import PROPERTY_LABEL

    settings, name = recipe.settings, recipe.ingredients["model"].name
    iri = staging.iri_over_columns(settings.iri, labels) if settings.iri else None
    text = template.instantiate(text, process.name, iri)
    objects: list[tuple[str, str, str | None]] = [
        (expand(predicate), PROPERTY_LABEL.format(number), None)
        for number, predicate in enumerate(settings.properties, 1)
    ]
    if settings.on_delete == "deprecate":
        objects.append((expand("owl:deprecated"), staging.DEPRECATED_COLUMN, expand("xsd:boolean")))
        objects.append((expand("prov:invalidatedAtTime"), REMOVED_COLUMN, expand("xsd:dateTime")))
    if not objects:
        return text
    read_model(text, name)  # its own faults get the engine's messages
    return text + template.extra_map(template.service_template(text, name, iri), objects)


def map_stored(
    con: DuckDBPyConnection,
    process: Process,
    recipe: Recipe,
    template: str,
    labels: list[str],
    history: list[Edition],
    out: Path,
) -> GraphReport:
    """Map the table `stored` in memory, passing the stores by."""
    staging.make_staging_view(con, recipe, labels, history)
    con.execute("CREATE TABLE staged AS FROM to_stage")
    return map_staged(con, process, recipe, process_model(process, recipe, template, labels), out)


def map_staged(
    con: DuckDBPyConnection, process: Process, recipe: Recipe, model: str, out: Path
) -> GraphReport:
    from siipipe.mapping.engine import write_graph
    from siipipe.mapping.model import read_model

    return write_graph(
        con,
        read_model(model, recipe.ingredients["model"].name),
        "staged",
        out,
        base_iri=recipe.base_iri,
        table_aliases=[process.name, "X", "staging"],
        key_column="FinalKey",
    )


_STREETS_MODEL = f"""
    @prefix rr: <http://www.w3.org/ns/r2rml#> .
    [] rr:logicalTable [ rr:tableName "streets" ] ;
       rr:subjectMap [ rr:template "{{cod_toponimo}}" ] ;
       rr:predicateObjectMap [ rr:predicate <{expand("km4c:extendName")}> ;
                               rr:objectMap [ rr:column "address_syn" ] ] ."""


def _write_street_names(con: DuckDBPyConnection, recipe: Recipe, out: Path) -> None:
    from siipipe.mapping.engine import write_graph
    from siipipe.mapping.model import read_model

    if "register" not in recipe.ingredients:
        out.touch()
        return
    con.execute("CREATE TABLE streets AS SELECT DISTINCT cod_toponimo, address_syn FROM staged")
    model = read_model(_STREETS_MODEL, "the streets graph")
    write_graph(
        con,
        model,
        "streets",
        out,
        base_iri=recipe.base_iri,
        table_aliases=["streets"],
        key_column="cod_toponimo",
    )


def _patch_headers(
    recipe: Recipe, edition: Edition, previous: GraphFolder | None
) -> dict[str, str]:
    headers = {"id": f"<{recipe.graph}/{edition.name}>", "graph": f"<{recipe.graph}>"}
    if previous:
        headers["prev"] = f"<{previous.manifest.graph}/{previous.name}>"
        headers["prevSha256"] = f'"{previous.manifest.digest}"'
    return headers


def _stamp(path: Path, seconds: int) -> tuple[int, int]:
    os.utime(path, (seconds, seconds))
    return path.stat().st_size, seconds


def has_stamp(path: Path, graph: GraphFolder) -> bool:
    return (
        path.exists() and (path.stat().st_size, int(path.stat().st_mtime)) == graph.manifest.stamp
    )


def patches_up_to(process: Process, graph: GraphFolder, after: str | None = None) -> list[Path]:
    """The patches that lead from version `after`, or from nothing, to `graph`. Each is checked."""
    chain = [one for one in graph_folders(process) if (after or "") < one.name <= graph.name]
    for expected, one in zip([after, *(one.name for one in chain)], chain, strict=False):
        if one.manifest.previous != expected or files.sha256(one.patch) != one.manifest.digest:
            raise SiipipeError(
                f"{one.patch} has been edited, or the folder before it is gone. Restore it from a"
                f" backup, or move {process.triples} away and run: the graph is then made anew."
            )
    return [one.patch for one in chain]


def whole_graph(process: Process, graph: GraphFolder) -> Path:
    """A version's Turtle file, rebuilt from the patches if it was slimmed away or edited."""
    if not has_stamp(graph.turtle, graph):
        rebuild_graph(process, graph, graph.turtle)
    return graph.turtle


def rebuild_graph(process: Process, graph: GraphFolder, out: Path) -> None:
    with sql.connect(process.workspace.runs) as con, files.replacing(out) as partial:
        shutil.move(patch.net_change(con, patches_up_to(process, graph)).added, partial)
        _stamp(partial, graph.manifest.stamp[1])
