"""A process's model, and running it on records."""

from pathlib import Path

from siipipe.build.published import PublishedField, class_iri, property_fields, published_fields
from siipipe.build.staging import DEPRECATED_COLUMN, iri_over_columns, staging_rows
from siipipe.mapping.engine import GraphReport, write_graph
from siipipe.mapping.model import additions, template
from siipipe.mapping.model.additions import Value
from siipipe.mapping.model.one_table import require_one_table
from siipipe.mapping.model.reader import read_model
from siipipe.prefixes import expand
from siipipe.records.flat import REMOVED_COLUMN
from siipipe.table import Table, new_table
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe


def process_model(recipe: Recipe, labels: list[str]) -> str:
    """The model's text for this process, with what its process file adds."""
    settings = recipe.settings
    iri = iri_over_columns(settings.iri, labels) if settings.iri else None
    text = template.instantiate(recipe.text("model"), recipe.process_name, iri)
    fields, record_class = published_fields(recipe, labels), class_iri(recipe)
    # A link's triples are in the graph of links.
    unlinked = [field for field in fields if not field.link]
    values = [_value(field, recipe) for field in [*unlinked, *property_fields(recipe, labels)]]
    if record_class:
        values.append(Value(expand("rdfs:label"), "name"))
    if settings.on_delete == "deprecate":
        values.append(Value(expand("owl:deprecated"), DEPRECATED_COLUMN, expand("xsd:boolean")))
        values.append(
            Value(expand("prov:invalidatedAtTime"), REMOVED_COLUMN, expand("xsd:dateTime"))
        )
    if not (values or fields):
        return text
    name = recipe.model.name  # parsed first, so that its own faults get the engine's messages
    subject = template.service_template(text, name, iri)
    text += additions.PREFIX + additions.value_maps(subject, values, record_class)
    if record_class:
        text += additions.geometry_maps(
            subject, with_shapes="geometryWkt" not in recipe.model.columns
        )
    return text + additions.label_maps((field.property_iri, field.title) for field in fields)


def _value(field: PublishedField, recipe: Recipe) -> Value:
    reader, sql = field.reader, None if field.type == "text" else field.sql
    if reader.is_iri and recipe.model.karma:  # Karma's dialect would drop these from an IRI
        sql = f"replace(replace({sql}, ',', '%2C'), chr(39), '%27')"
    return Value(field.property_iri, field.column, reader.datatype, reader.is_iri, sql)


def map_staged(staged: Table, recipe: Recipe, model: str, out: Path) -> GraphReport:
    aliases = [recipe.process_name, "X", "staging"]
    require_one_table(recipe.model, aliases)
    return write_graph(
        read_model(model, recipe.ingredients["model"].name),
        staged,
        out,
        base_iri=recipe.base_iri,
        table_aliases=aliases,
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
