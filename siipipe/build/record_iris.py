"""The IRI that a recipe's model gives each record, without mapping the rest."""

import re

from siipipe.build.staging import iri_name_sql, iri_over_columns
from siipipe.errors import SiipipeError
from siipipe.mapping.iris import SCHEME
from siipipe.mapping.km4city import service_maps
from siipipe.mapping.model.reader import read_model
from siipipe.mapping.model.rules import Model, TriplesMap
from siipipe.mapping.model.template import instantiate
from siipipe.mapping.subjects import record_iri_sql
from siipipe.records.flat import field_columns, flat_sql
from siipipe.records.labels import find_label
from siipipe.records.stored import VALUE_COLUMNS
from siipipe.records.templates import template_fields
from siipipe.sql import Connection
from siipipe.table import Table, new_table, new_view
from siipipe.workspace.recipe import Recipe


def named_rows(con: Connection, rows: str, recipe: Recipe, labels: list[str]) -> Table:
    """Flat rows, each with its IRI in angle brackets as `siipipe_iri`."""
    name, iri, columns = recipe.process_name, recipe.settings.iri, field_columns(labels)
    if iri:
        rows = f"SELECT * REPLACE ({iri_name_sql(iri, labels)} AS FinalKey) FROM ({rows})"
    staged = new_view(con, rows)
    text = instantiate(recipe.text("model"), name, iri and iri_over_columns(iri, labels))
    namings = [
        [columns[label] for one in some if (label := find_label(one, labels))]
        for some in (template_fields(iri), recipe.settings.key)
    ]
    model = read_model(text, recipe.ingredients["model"].name)
    term = record_iri_sql(model, staged, recipe.base_iri, name, [["FinalKey"], *namings])
    return new_view(con, f"SELECT *, {term} AS siipipe_iri FROM {staged}")


def with_iris(records: Table, recipe: Recipe, labels: list[str]) -> Table | None:
    """Live records, each with its IRI as `id`. None if the recipe does not give each its own.

    A faulty model or `iri` is reported by the step that runs it.
    """
    con, columns = records.con, ", ".join(VALUE_COLUMNS)
    stored = f"(SELECT key, '' AS version, {columns} FROM {records})"
    try:
        rows = named_rows(con, flat_sql(stored, labels, {"siipipe_key": "key"}), recipe, labels)
    except SiipipeError:
        return None
    iris = new_table(
        con,
        f"""SELECT siipipe_iri[2:-2] AS id, min(siipipe_key) AS key FROM {rows}
        WHERE siipipe_iri IS NOT NULL GROUP BY siipipe_iri""",
    )
    # `iri` must name every record. A Karma model may merge a few, as Karma did.
    if iris.count() < records.count() * (1 if recipe.settings.iri else 0.5):
        return None
    return new_view(con, f"SELECT *, false AS is_removed FROM {records} JOIN {iris} USING (key)")


def key_template(recipe: Recipe) -> str | None:
    """The records' IRI with `{FinalKey}` in it, if it is made of the key and nothing else."""
    try:
        found = None if recipe.settings.iri else _service_map(recipe.model)
    except SiipipeError:
        return None
    if not found or [column.name for column in found.subject.columns] != ["FinalKey"]:
        return None
    template = found.subject.fill()
    return template if re.match(SCHEME, template) else recipe.base_iri + template


def has_own_namespace(recipe: Recipe) -> bool:
    return key_template(recipe) == f"{recipe.base_iri}{recipe.process_name}/{{FinalKey}}"


def heeds_iri_setting(recipe: Recipe, labels: list[str]) -> bool:
    """`iri` stands in for the key, and not for a field that the model itself takes."""
    found = _service_map(recipe.model)
    return not (found and any(find_label(one.name, labels) for one in found.subject.columns))


def _service_map(model: Model) -> TriplesMap | None:
    """Longer IRIs than the services' name their parts."""
    maps = service_maps(model, "FinalKey") or model.maps[:1]
    return min(maps, key=lambda one: len(one.subject.fill()), default=None)
