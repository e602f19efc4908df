"""A process's model, and running it on a table."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from siipipe import files
from siipipe.build.recipe import Recipe, kept_recipe
from siipipe.prefixes import expand
from siipipe.records.flat import REMOVED_COLUMN
from siipipe.sql import Connection
from siipipe.steps import stage
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition

if TYPE_CHECKING:
    from siipipe.mapping.engine import GraphReport


def process_model(process: Process, recipe: Recipe, text: str, labels: list[str]) -> str:
    """The model for this process, with what its process file adds."""
    from siipipe.mapping.model import template
    from siipipe.mapping.model.reader import read_model
    from siipipe.records.meaning.semantics import property_label

    settings, name = recipe.settings, recipe.ingredients["model"].name
    iri = stage.iri_over_columns(settings.iri, labels) if settings.iri else None
    text = template.instantiate(text, process.name, iri)
    objects: list[tuple[str, str, str | None]] = [
        (expand(predicate), property_label(predicate), None) for predicate in settings.properties
    ]
    if settings.on_delete == "deprecate":
        objects.append((expand("owl:deprecated"), stage.DEPRECATED_COLUMN, expand("xsd:boolean")))
        objects.append((expand("prov:invalidatedAtTime"), REMOVED_COLUMN, expand("xsd:dateTime")))
    if not objects:
        return text
    read_model(text, name)  # its own faults get the engine's messages
    return text + template.extra_map(template.service_template(text, name, iri), objects)


def map_stored(
    con: Connection,
    process: Process,
    recipe: Recipe,
    template: str,
    labels: list[str],
    history: list[Edition],
    out: Path,
) -> GraphReport:
    """Map the table `stored` in memory, passing the stores by."""
    stage.make_staging_view(con, recipe, labels, history)
    con.execute("CREATE OR REPLACE TABLE in_memory AS FROM to_stage")
    model = process_model(process, recipe, template, labels)
    return map_table(con, "in_memory", process, recipe, model, out)


def map_version(con: Connection, process: Process, history: list[Edition], out: Path) -> None:
    """Map the table `stored` by the recipe of the last of these versions."""
    recipe, labels = kept_recipe(history[-1]), history[-1].manifest.all_labels
    map_stored(con, process, recipe, kept_template(process, recipe), labels, history, out)


def kept_template(process: Process, recipe: Recipe) -> str:
    return files.read_text(process.workspace.ingredients / recipe.ingredients["model"].sha256)


def map_table(
    con: Connection, table: str, process: Process, recipe: Recipe, model: str, out: Path
) -> GraphReport:
    from siipipe.mapping.engine import write_graph
    from siipipe.mapping.model.reader import read_model

    return write_graph(
        con,
        read_model(model, recipe.ingredients["model"].name),
        table,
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


def write_street_names(con: Connection, recipe: Recipe, out: Path) -> None:
    from siipipe.mapping.engine import write_graph
    from siipipe.mapping.model.reader import read_model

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
