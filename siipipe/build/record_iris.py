"""The IRI that a recipe's model gives each record, without mapping the rest."""

import re

from msgspec.structs import replace

from siipipe.build.staging import named_by_iri
from siipipe.build.triples import process_model
from siipipe.errors import SiipipeError
from siipipe.mapping.engine import write_graph
from siipipe.mapping.iris import SCHEME
from siipipe.mapping.km4city import service_maps
from siipipe.mapping.model.reader import read_model
from siipipe.mapping.model.rules import (
    RDF_TYPE,
    Column,
    LogicalTable,
    Model,
    Rule,
    TermMap,
    TriplesMap,
    constant_iri,
)
from siipipe.records.flat import flat_sql
from siipipe.records.labels import find_label
from siipipe.records.stored import VALUE_COLUMNS
from siipipe.sql import literal, scratch_folder
from siipipe.table import Table, new_table, new_view
from siipipe.workspace.recipe import Recipe

_KEY_COLUMN, _HAS_KEY = "siipipe_key", "urn:siipipe:key"


def key_template(recipe: Recipe) -> str | None:
    """The records' IRI with `{FinalKey}` in it, if it is made of the key and nothing else."""
    try:
        found = None if recipe.settings.iri else _records_map(recipe.model)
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
    found = _records_map(recipe.model)
    return not (found and any(find_label(one.name, labels) for one in found.subject.columns))


def with_iris(records: Table, recipe: Recipe, labels: list[str]) -> Table | None:
    """Live records, each with its IRI as `id`. None if the model does not give each its own.

    A faulty model or `iri` is reported by the step that runs it.
    """
    try:
        iris = _iris_by_key(records, recipe, labels)
    except SiipipeError:
        return None
    if not iris or 2 * iris.count() < records.count():
        return None
    return new_view(
        records.con, f"SELECT *, false AS is_removed FROM {records} JOIN {iris} USING (key)"
    )


def _iris_by_key(records: Table, recipe: Recipe, labels: list[str]) -> Table | None:
    con, model = records.con, read_model(process_model(recipe, labels), "the model")
    if not (found := _records_map(model)):
        return None
    # The classes stay, since a Karma model's services are known by them.
    key = TermMap("Literal", "column", (Column(_KEY_COLUMN),))
    rules = [rule for rule in found.rules if rule.predicate == RDF_TYPE and not rule.parent]
    rules.append(Rule(constant_iri(_HAS_KEY), key, None))
    only = replace(found, table=LogicalTable("staging", False), rules=tuple(rules))
    stored = f"(SELECT key, '' AS version, {', '.join(VALUE_COLUMNS)} FROM {records})"
    rows = flat_sql(stored, labels, {_KEY_COLUMN: "hex(key)"})
    if recipe.settings.iri:
        rows = named_by_iri(con, rows, recipe.settings.iri, labels, has_removed=False)
    out = scratch_folder(con) / "iris.nt"
    write_graph(
        replace(model, maps=(only,)),
        new_table(con, rows),
        out,
        base_iri=recipe.base_iri,
        table_aliases=[recipe.process_name],
        key_column="FinalKey",
    )
    terms = "{'iri': 'VARCHAR', 'predicate': 'VARCHAR', 'object': 'VARCHAR', 'end': 'VARCHAR'}"
    return new_table(
        con,
        f"""SELECT iri[2:-2] AS id, min(decode(unhex(object[2:-2]))) AS key
        FROM read_csv({literal(out)}, delim = ' ', quote = '', auto_detect = false,
            columns = {terms})
        WHERE predicate = '<{_HAS_KEY}>' GROUP BY iri""",
    )


def _records_map(model: Model) -> TriplesMap | None:
    """Of the services, or else of those with an IRI for each row: the one with the shortest IRI."""
    named = [one for one in model.maps if one.subject.term_type == "IRI" and one.subject.columns]
    services = [one for one in service_maps(model, "FinalKey") if one in named]
    first = [one for one in named if set(one.subject.columns) == set(named[0].subject.columns)]
    return min(services or first, key=lambda one: len(one.subject.fill()), default=None)
