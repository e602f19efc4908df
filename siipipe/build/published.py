"""The fields that a recipe publishes, each with its property and the SQL of its typed value."""

from collections.abc import Collection

import msgspec

from siipipe.errors import SiipipeError
from siipipe.prefixes import expand, process_prefixes
from siipipe.records.flat import field_columns
from siipipe.records.labels import require_label
from siipipe.records.meaning.semantics import property_label
from siipipe.records.typed.entries import local_name
from siipipe.records.typed.spelling import Spelling
from siipipe.records.typed.types import Reader
from siipipe.sql import identifier
from siipipe.workspace.recipe import Recipe


class PublishedField(msgspec.Struct, frozen=True):
    label: str  # as the records keep it
    title: str  # as the process file writes it
    property_iri: str
    reader: Reader
    column: str  # of the field's text, in the rows of `flat_sql` and in the staging table
    link: str | None = None
    by: str | None = None

    @property
    def type(self) -> str:
        return self.reader.type

    @property
    def sql(self) -> str:
        """Over such a row: the value in XSD's spelling, or an IRI. NULL if it does not fit."""
        return self.reader.sql(identifier(self.column))


def published_fields(recipe: Recipe, labels: list[str]) -> list[PublishedField]:
    """The entries of [publish]. `labels` are the records' own: a manifest's `all_labels`."""
    columns, spelling, fields = field_columns(labels), spelling_of(recipe), []
    for title, entry in recipe.settings.publish.items():
        label = require_label(title, columns, "[publish]")
        name = entry.property or f"{namespace_of(recipe)}{local_name(title)}"
        reader = Reader(entry.type, entry.format, spelling)
        iri = _expand(name, recipe) if entry.property else name
        fields.append(
            PublishedField(label, title, iri, reader, columns[label], entry.link, entry.by)
        )
    _check_distinct(fields, recipe)
    return fields


def property_fields(recipe: Recipe, labels: Collection[str]) -> list[PublishedField]:
    """The entries of [properties], whose texts the records keep as fields of their own."""
    columns, spelling = field_columns(list(labels)), spelling_of(recipe)
    return [
        PublishedField(
            property_label(name),
            name,
            _expand(name, recipe),
            Reader(entry.type, entry.format, spelling),
            columns.get(property_label(name), property_label(name)),
        )
        for name, entry in recipe.settings.typed_properties().items()
    ]


def class_iri(recipe: Recipe) -> str | None:
    name = recipe.settings.record_class
    return _expand(name, recipe) if name else None


def namespace_of(recipe: Recipe) -> str:
    return f"{recipe.base_iri}{recipe.process_name}#"


def spelling_of(recipe: Recipe) -> Spelling:
    return Spelling(recipe.languages if recipe.settings.language else ())


def _expand(name: str, recipe: Recipe) -> str:
    return expand(name, process_prefixes(recipe.base_iri, [recipe.process_name]))


def _check_distinct(fields: list[PublishedField], recipe: Recipe) -> None:
    """Labels such as `Area` and `Area %` would share a property, and their values would mix."""
    seen: dict[str, PublishedField] = {}
    for field in fields:
        if recipe.settings.publish[field.title].property:
            continue
        if (first := seen.setdefault(field.property_iri, field)) is not field:
            raise SiipipeError(
                f"`{first.title}` and `{field.title}` under [publish] would share a property."
                f' Give one its own: {{ type = "{field.type}",'
                f' property = "{field.property_iri}_2" }}.'
            )
