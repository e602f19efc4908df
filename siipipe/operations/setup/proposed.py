"""Reads a download as its recipe says, and proposes what the process file leaves open."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from siipipe import files, sql
from siipipe.build.published import namespace_of, spelling_of
from siipipe.build.records.keyed import category_table, reshaped_source
from siipipe.build.records.positions import read_options
from siipipe.languages.language import DEFAULT_LANGUAGES
from siipipe.prefixes import process_prefixes
from siipipe.readers.archive import unpack
from siipipe.readers.contract import Reading
from siipipe.readers.reading import read_records
from siipipe.records.labels import require_label
from siipipe.records.meaning.categories import Category, category_of
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.proposing.kinds import Kind, read_kinds
from siipipe.records.proposing.proposal import Known, Proposal, propose
from siipipe.records.rules import Rules
from siipipe.records.sheet import open_sheet
from siipipe.records.templates import template_fields
from siipipe.workspace.layout import TEMPLATES
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Download

CLASS_TABLE = "classes.toml"


class Proposed(NamedTuple):
    proposal: Proposal
    category: str | None
    name: str | None  # None leaves it to the default, which `name_origin` describes
    name_origin: list[str]


def propose_for(recipe: Recipe, path: Path, download: Download) -> Proposed:
    with sql.connect() as con:
        members = unpack(path, sql.scratch_folder(con) / "members", recipe.read_options.limits)
        options = read_options(con, replace(recipe, is_preview=True))
        source = reshaped_source(read_records(con, members, options), recipe)
        names = [download.published_name, recipe.process.name, source.title or ""]
        categories = category_table(recipe)
        defaults = recipe.process.workspace.settings.process_defaults
        known = Known(
            names=[download.about.get("title", ""), *names],
            kinds=_kind_table(recipe),
            category=category_of(names, categories),
            languages=spelling_of(recipe).languages,
            is_language_given=recipe.settings.language != defaults.get("language", ""),
            key=_labels(recipe, "key", source),
            ignore=_labels(recipe, "ignore", source),
        )
        proposal = propose(source, known)
        category = proposal.kind.category
        if known.category and (proposal.kind.service or category):
            category = known.category
        return _named(proposal, source, category, categories, known.category)


def property_prefix(recipe: Recipe) -> str:
    """How a process file writes the start of its own properties."""
    name, namespace = recipe.process.name, namespace_of(recipe)
    return (
        f"{name}:"
        if process_prefixes(recipe.base_iri, [name]).get(name) == namespace
        else namespace
    )


def _kind_table(recipe: Recipe) -> dict[str, Kind]:
    paths = [folder / CLASS_TABLE for folder in (TEMPLATES, recipe.process.workspace.models)]
    tables = (read_kinds(files.read_text(path), str(path)) for path in paths if path.is_file())
    return {name: kind for table in tables for name, kind in table.items()}


def _labels(recipe: Recipe, setting: str, source: Reading) -> list[str]:
    wanted = getattr(recipe.settings, setting)
    return (
        [require_label(one, source.labels, setting) for one in wanted] if source.labels else wanted
    )


def _named(
    proposal: Proposal,
    source: Reading,
    category: str | None,
    categories: dict[str, Category],
    by_default: str | None,
) -> Proposed:
    """A category's label is Italian, and is for services. It must name no other record."""
    entry = categories.get(category or by_default or "", Category())
    languages = proposal.languages or DEFAULT_LANGUAGES
    if entry.label and not (category and languages[0] in DEFAULT_LANGUAGES):
        stand_in = proposal.kind.name.get(languages[0].code, "")
        return Proposed(proposal, category, proposal.name or stand_in, [])
    sheet = open_sheet(source.table, [], [])
    semantics = Semantics(
        sheet, Rules(), categories, category, list(proposal.types), languages=languages
    )
    labels = semantics.name_labels()
    if proposal.name and template_fields(proposal.name) == labels[:1]:
        # A template says the same as the default, unless the category adds words of its own.
        is_same = (
            f"{semantics.name()} IS NOT DISTINCT FROM {semantics.render(proposal.name, 'name')}"
        )
        if sheet.table.count(f"NOT ({is_same})"):
            return Proposed(
                proposal, category, None, [*labels, *["the category"] * bool(entry.label)]
            )
    # A field that is labelled as the name and is none, such as a code, must not be the default.
    name = proposal.name or ((entry.label or "") if labels else None)
    return Proposed(proposal, category, name, ["the category"] * bool(entry.label))
