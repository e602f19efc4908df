"""Checks the graph that some changes would give against the recipe's SHACL shapes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from siipipe import files, sql
from siipipe.build.triples import map_stored
from siipipe.mapping.model.rules import Model, TermMap
from siipipe.mapping.shapes import Finding, Shapes
from siipipe.prefixes import PREFIXES
from siipipe.records.changes import Changes
from siipipe.records.problems import Problem, listed_problem
from siipipe.records.templates import template_fields
from siipipe.table import Table, new_table, new_view
from siipipe.workspace.history import History
from siipipe.workspace.layout import STORED_FORMAT, check_format
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Version

FINDINGS_FILE = "shapes.json"
# pySHACL holds a graph in memory, at about 1 kB a triple.
_RECORDS_AT_ONCE = 5000


class _FindingsFile(msgspec.Struct, kw_only=True):
    format: int = STORED_FORMAT
    findings: list[Finding]


class ShapeCheck(NamedTuple):
    findings: list[Finding]  # all that stand, and not only the new ones
    objections: list[str]
    problems: list[Problem]

    def keep_in(self, version: Version) -> None:
        files.write_json(version.folder / FINDINGS_FILE, _FindingsFile(findings=self.findings))


def check_shapes(
    changes: Changes, labels: list[str], recipe: Recipe, history: History
) -> ShapeCheck:
    """A violation that an operator has approved is still reported, but is no new objection."""
    shapes = Shapes(recipe.text("shapes"), recipe.ingredients["shapes"].name)
    earlier = kept_findings(history.newest) if history else None
    is_separable = (
        shapes.is_local and _keeps_records_apart(recipe.model) and not _may_name_records(recipe)
    )
    is_same_recipe = (
        history and Recipe.of_version(recipe.process, history.newest).digest == recipe.digest
    )
    records, findings = changes.after, []
    if is_partial := bool(is_separable and is_same_recipe and earlier is not None):
        records, outdated = (_changed(side, changes) for side in (changes.after, changes.before))
        graphs = _graphs(outdated, labels, recipe, history, _RECORDS_AT_ONCE) if earlier else []
        nodes = {node for path in graphs for node in _subjects(path)}
        findings = [finding for finding in earlier or [] if finding.node not in nodes]
    has_target = is_partial
    size = _RECORDS_AT_ONCE if is_separable else records.count() + 1
    for data in map(shapes.read, _graphs(records, labels, recipe, history, size)):
        has_target = has_target or shapes.target_anything_in(data)
        findings += shapes.findings(data)
    findings = sorted(set(findings), key=str)
    return _verdict(findings, set(earlier or []), has_target or not records.count(), recipe)


def kept_problems(version: Version, recipe: Recipe) -> list[Problem]:
    """They stand for as long as the records are the same."""
    findings = kept_findings(version) or []
    return _verdict(findings, set(findings), True, recipe).problems


def kept_findings(version: Version) -> list[Finding] | None:
    """None if the version was not checked."""
    folder, manifest = version.folder, version.manifest
    if manifest.cause == "rollback" and manifest.rollback:
        return kept_findings(Version(folder.with_name(manifest.rollback.restores)))
    if kept := files.read_disposable(folder / FINDINGS_FILE, _FindingsFile):
        check_format(kept.format, folder / FINDINGS_FILE)
    return kept.findings if kept else None


def _keeps_records_apart(model: Model) -> bool:
    """Whether each node belongs to one record, and no record's triples lead to another record."""

    def has_key(term: TermMap) -> bool:
        return any(column.name.casefold() == "finalkey" for column in term.columns)

    subjects = [triples_map.subject for triples_map in model.maps]
    starts = {subject.parts[0] for subject in subjects}
    objects = [rule.object for triples_map in model.maps for rule in triples_map.rules]
    references = [term for term in objects if term.columns and term.parts[0] in starts]
    return model.is_row_by_row and all(map(has_key, [*subjects, *references]))


def _may_name_records(recipe: Recipe) -> bool:
    """Whether an entry of [properties] makes IRIs from a field, which may be other records'."""
    entries = recipe.settings.typed_properties().values()
    return any(entry.type == "iri" and template_fields(entry.value) for entry in entries)


def _changed(records: Table, changes: Changes) -> Table:
    return new_table(records.con, f"FROM {records} SEMI JOIN {changes.changed} USING (key)")


def _graphs(
    records: Table, labels: list[str], recipe: Recipe, history: History, size: int
) -> Iterator[Path]:
    """The records' triples, `size` records at a time. Each file replaces the one before."""
    path = sql.scratch_folder(records.con) / "to-check.nt"
    own = "COLUMNS(lambda name: name NOT IN ('change', 'version'))"
    stored = f"SELECT {own}, 'added' AS change, {sql.literal(history.next_name())} AS version"
    for start in range(0, records.count(), size):
        part = f"{stored} FROM {records} WHERE rowid >= {start} AND rowid < {start + size}"
        map_stored(new_view(records.con, part), recipe, labels, history.first(0), path)
        yield path


def _subjects(path: Path) -> set[str]:
    return {line[1 : line.find(b"> ")].decode() for line in path.read_bytes().splitlines()}


def _verdict(
    findings: list[Finding], approved: set[Finding], has_target: bool, recipe: Recipe
) -> ShapeCheck:
    name = recipe.ingredients["shapes"].name
    violations = [finding for finding in findings if finding.is_violation]
    warnings = [finding for finding in findings if not finding.is_violation]
    new = [describe(finding, recipe) for finding in violations if finding not in approved]
    objections = [str(one) for one in listed_problem(f"violations of {name}", new)]
    if not has_target:
        objections.append(
            f"no shape in {name} has a target in this graph, so nothing was checked."
            f" Compare its classes with those of `siipipe preview {recipe.process.name}`"
        )
    problems = [
        problem
        for what, found in (("violations of", violations), ("warnings from", warnings))
        for problem in listed_problem(f"{what} {name}", [describe(one, recipe) for one in found])
    ]
    return ShapeCheck(findings, objections, problems)


def describe(finding: Finding, recipe: Recipe) -> str:
    """Such as `A1, posti = -3: Value is not >= 0`."""
    own = f"{recipe.base_iri}{recipe.process_name}"
    field = (finding.property or "").removeprefix(f"{own}#")
    for prefix, iri in PREFIXES.items():
        field = field.replace(iri, f"{prefix}:")
    place = ", ".join(filter(None, [finding.node.removeprefix(f"{own}/"), field]))
    value = (
        f" = {finding.value[:80]}"
        if finding.value not in (None, finding.node) and finding.value
        else ""
    )
    return f"{place}{value}: {finding.message.rstrip('.')}"
