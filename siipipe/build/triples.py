"""A process's model, and running it on records."""

from pathlib import Path

from siipipe.build.staging import DEPRECATED_COLUMN, iri_over_columns, staging_rows
from siipipe.mapping.engine import GraphReport, write_graph
from siipipe.mapping.model import template
from siipipe.mapping.model.reader import read_model
from siipipe.prefixes import expand
from siipipe.records.flat import REMOVED_COLUMN
from siipipe.records.meaning.semantics import property_label
from siipipe.table import Table, new_table
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe


def process_model(recipe: Recipe, labels: list[str]) -> str:
    """The model's text for this process, with what its process file adds."""
    settings = recipe.settings
    iri = iri_over_columns(settings.iri, labels) if settings.iri else None
    text = template.instantiate(recipe.text("model"), recipe.process.name, iri)
    objects: list[tuple[str, str, str | None]] = [
        (expand(predicate), property_label(predicate), None) for predicate in settings.properties
    ]
    if settings.on_delete == "deprecate":
        objects.append((expand("owl:deprecated"), DEPRECATED_COLUMN, expand("xsd:boolean")))
        objects.append((expand("prov:invalidatedAtTime"), REMOVED_COLUMN, expand("xsd:dateTime")))
    if not objects:
        return text
    name = recipe.model.name  # parsed first, so that its own faults get the engine's messages
    return text + template.extra_map(template.service_template(text, name, iri), objects)


def map_staged(staged: Table, recipe: Recipe, model: str, out: Path) -> GraphReport:
    return write_graph(
        read_model(model, recipe.ingredients["model"].name),
        staged,
        out,
        base_iri=recipe.base_iri,
        table_aliases=[recipe.process.name, "X", "staging"],
        key_column="FinalKey",
    )


def map_stored(
    stored: Table, recipe: Recipe, labels: list[str], history: History, out: Path
) -> GraphReport:
    """Map records of the stored shape in memory, without the record store or the database."""
    staged = new_table(stored.con, f"FROM {staging_rows(stored, recipe, labels, history)}")
    return map_staged(staged, recipe, process_model(recipe, labels), out)


def map_version(stored: Table, history: History, out: Path) -> None:
    """The same, by the recipe of the history's newest version."""
    recipe = Recipe.of_version(history.process, history.newest)
    map_stored(stored, recipe, history.newest.manifest.all_labels, history, out)


_STREETS_MODEL = f"""
    @prefix rr: <http://www.w3.org/ns/r2rml#> .
    [] rr:logicalTable [ rr:tableName "streets" ] ;
       rr:subjectMap [ rr:template "{{cod_toponimo}}" ] ;
       rr:predicateObjectMap [ rr:predicate <{expand("km4c:extendName")}> ;
                               rr:objectMap [ rr:column "address_syn" ] ] ."""


def write_street_names(staged: Table, recipe: Recipe, out: Path) -> None:
    if "register" not in recipe.ingredients:
        out.touch()
        return
    write_graph(
        read_model(_STREETS_MODEL, "the streets graph"),
        new_table(staged.con, f"SELECT DISTINCT cod_toponimo, address_syn FROM {staged}"),
        out,
        base_iri=recipe.base_iri,
        table_aliases=["streets"],
        key_column="cod_toponimo",
    )
