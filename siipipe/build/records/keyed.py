"""From a download's files to a table of keyed records in the stored shape."""

import shutil
from pathlib import Path
from tempfile import mkdtemp

import msgspec
from msgspec.structs import replace

from siipipe.build.records.derived import derive
from siipipe.build.records.positions import place_by_computed_fields, read_options
from siipipe.build.records.typed_fields import check_types, common_fields, unlisted_fields
from siipipe.readers.archive import unpack
from siipipe.readers.contract import Reading
from siipipe.readers.reading import read_records
from siipipe.records.corrections import apply_corrections, read_corrections
from siipipe.records.entities import decode_entities
from siipipe.records.guard.outline import Outline, count_traits
from siipipe.records.identity.keys import Keys, declare_keys, declared_key_sql, infer_keys
from siipipe.records.identity.roles import Roles, roles_of
from siipipe.records.labels import find_label, require_label
from siipipe.records.meaning.categories import Category, category_of, read_categories
from siipipe.records.meaning.defaults import choose_defaults
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.problems import Problem, find_problem, listed_problem
from siipipe.records.sheet import (
    ABSENT,
    Sheet,
    blank_placeholders,
    compute_fields,
    keep_where,
    open_sheet,
)
from siipipe.records.stored import StoredRecords
from siipipe.records.templates import template_fields
from siipipe.sql import scratch_folder
from siipipe.table import Table, new_view
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Download


class Records(msgspec.Struct, frozen=True):
    table: Table
    labels: list[str]
    computed: list[str]
    outline: Outline
    roles: Roles
    problems: list[Problem]
    warnings: list[str]

    @property
    def all_labels(self) -> list[str]:
        return [*self.labels, *self.computed]


def records_of_members(
    members: list[Path], download: Download, recipe: Recipe, earlier: StoredRecords
) -> Records:
    source = read_records(earlier.every.con, members, read_options(earlier.every.con, recipe))
    records = build_records(source, download.published_name, recipe, earlier)
    source.table.drop()
    return records


def records_of_download(
    path: Path, download: Download, recipe: Recipe, earlier: StoredRecords
) -> Records:
    """For a download that is kept somewhere, and is not unpacked."""
    folder = Path(mkdtemp(dir=scratch_folder(earlier.every.con)))
    copy = Path(shutil.copyfile(path, folder / download.file))
    members = unpack(copy, folder / "members", recipe.read_options.limits)
    return records_of_members(members, download, recipe, earlier)


def build_records(
    source: Reading, published_name: str, recipe: Recipe, earlier: StoredRecords
) -> Records:
    source, problems = _transformed(source, recipe)
    decimals = [label for label, kind in source.declared_types.items() if kind == "decimal"]
    sheet = open_sheet(source.table, _dropped(recipe, source), earlier.labels, decimals)
    problems += _reshape(sheet, recipe)
    filled = sheet.fill_counts()
    given = {
        one: filled[one] for one in sheet.labels if filled[one] and one not in source.generated
    }
    defaults = choose_defaults(given, earlier.usable, recipe.settings, recipe.languages)
    names = [published_name, recipe.process.name, source.title or ""]
    semantics = _semantics(sheet, recipe, names, defaults.usable)
    roles = roles_of(list(sheet.published), recipe.settings, source.positional)
    keys = _assign_keys(semantics, earlier, roles)
    problems += keys.problems + _correct(sheet, keys.table, recipe)
    misfits = check_types(semantics, keys.table, recipe)
    table, faults = derive(semantics, keys.table, recipe)
    mapped = _mapped(semantics, recipe)
    faults += [*misfits.values(), *unlisted_fields(sheet, source, recipe, mapped)]
    # A record with no name of its own still has its category's.
    named = sheet.table.count(f"{semantics.own_name()} IS NOT NULL")
    outline = Outline(
        table.count(),
        filled,
        mapped=list(dict.fromkeys([*mapped, *common_fields(sheet, recipe, filled)])),
        misfits={label: problem.count for label, problem in misfits.items()},
        traits=count_traits(table) | {"name": named},
        passed_over=defaults.passed_over,
    )
    computed = [label for label in sheet.labels if label not in sheet.published]
    return Records(
        table,
        labels=list(sheet.published),
        computed=[*computed, *semantics.properties()],
        outline=outline,
        roles=roles,
        problems=problems + faults + _field_news(sheet, earlier.labels, outline.mapped),
        warnings=[*source.warnings, *semantics.doubts(), *defaults.warnings],
    )


def reshaped_source(source: Reading, recipe: Recipe) -> Reading:
    """The source after `transform`, `missing`, [fields] and `where`."""
    source, _ = _transformed(source, recipe)
    sheet = open_sheet(source.table, [], [])
    _reshape(sheet, recipe)
    return replace(source, table=sheet.table.with_fields(sheet.values))


def category_table(recipe: Recipe) -> dict[str, Category]:
    table: dict[str, Category] = {}
    for role in ("known_categories", "own_categories"):
        table |= read_categories(recipe.text(role), str(recipe.paths.get(role)))
    return table


def _transformed(source: Reading, recipe: Recipe) -> tuple[Reading, list[Problem]]:
    if not recipe.settings.transform:
        return source, []
    from siipipe.build.records.transform import apply_transform

    return apply_transform(source, recipe.process.workspace.root, recipe.settings.transform)


def _dropped(recipe: Recipe, source: Reading) -> list[str]:
    """Ignored fields, and generated ones that neither the process file nor the model asks for."""
    settings = recipe.settings
    asked = [*settings.key, *(settings.notes or []), *settings.publish]
    asked += [label for template in settings.templates() for label in template_fields(template)]
    unasked = [
        label
        for label in source.generated
        if not any(find_label(wanted, source.labels) == label for wanted in asked)
        and (label == "name" or not recipe.model_reads(label))
    ]
    return [*settings.ignore, *unasked]


def _reshape(sheet: Sheet, recipe: Recipe) -> list[Problem]:
    blank_placeholders(sheet, recipe.settings.missing)
    decode_entities(sheet, [*recipe.settings.key, *template_fields(recipe.settings.iri)])
    compute_fields(sheet, recipe.settings.fields)
    place_by_computed_fields(sheet, recipe)
    problems = keep_where(sheet, recipe.settings.where) if recipe.settings.where else []
    records = f"SELECT ordinal, concat_ws(': ', place, problem) AS example FROM {sheet.table}"
    # A missing position is reported later, unless a correction or the register supplies one.
    faulty = f"{records} WHERE problem NOT LIKE '%has no position'"
    return problems + find_problem(sheet.table.con, "faulty records", faulty)


def _semantics(sheet: Sheet, recipe: Recipe, names: list[str], usable: list[str]) -> Semantics:
    """`names` are the dataset's, and tell its category."""
    categories = category_table(recipe)
    kind = category_of(names, categories)
    return Semantics(sheet, recipe.settings, categories, kind, usable, languages=recipe.languages)


def _assign_keys(semantics: Semantics, earlier: StoredRecords, roles: Roles) -> Keys:
    sheet, key = semantics.sheet, semantics.rules.key
    declared = declared_key_sql([semantics.render(f"{{{label}}}", "key") for label in key])
    incoming = new_view(
        sheet.table.con,
        f"""SELECT ordinal, place, {sheet.source_columns()}, {declared} AS declared_key
        FROM {sheet.table}""",
    )
    return declare_keys(incoming, key) if key else infer_keys(incoming, earlier.every, roles)


def _correct(sheet: Sheet, keys: Table, recipe: Recipe) -> list[Problem]:
    corrections = read_corrections(recipe.text("corrections"), str(recipe.paths.get("corrections")))
    if not corrections:
        return []
    problems = apply_corrections(sheet, keys, corrections)
    # Computed again, from the corrected values. One that replaces a source field cannot run twice.
    fields = recipe.settings.fields
    compute_fields(
        sheet, {label: fields[label] for label in fields if not find_label(label, sheet.published)}
    )
    return problems


def _mapped(semantics: Semantics, recipe: Recipe) -> list[str]:
    """The fields that the key or the graph depends on."""
    labels = semantics.sheet.labels
    in_iri = {require_label(label, labels, "iri") for label in template_fields(recipe.settings.iri)}
    used = semantics.used | in_iri
    return [label for label in semantics.sheet.values if label in used or recipe.model_reads(label)]


def _field_news(sheet: Sheet, earlier: list[str], mapped: list[str]) -> list[Problem]:
    new = [label for label in sheet.published if earlier and label not in earlier]
    gone = [label for label in mapped if sheet.published.get(label) == ABSENT]
    return [
        *listed_problem("new fields", new),
        *listed_problem("fields that are used, but that the source no longer has", gone),
    ]
