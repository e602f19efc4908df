"""From a download's files to a table of keyed records in the stored shape."""

import re
import shutil
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from siipipe.build.derived import describe_records
from siipipe.build.recipe import Setup
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.records.corrections import apply_corrections, read_corrections
from siipipe.records.flat import field_columns
from siipipe.records.guard import Outline
from siipipe.records.identity import keys
from siipipe.records.labels import find_label, require_label
from siipipe.records.meaning.categories import Category, category_of, read_categories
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
from siipipe.records.stored import last_rows_sql, overlaid_sql
from siipipe.records.templates import template_fields
from siipipe.sql import Connection, scalar, scratch_folder
from siipipe.workspace.versions import Download, Edition, newest_edition


class Shaped(msgspec.Struct, frozen=True):
    labels: list[str]
    computed: list[str]
    outline: Outline
    problems: list[Problem]
    warnings: list[str]


def recall_records(con: Connection, history: list[Edition]) -> None:
    """Make `earlier`, every record's last state, and `previous`, those that are live."""
    paths = [edition.changes for edition in history]
    con.execute(f"""
        CREATE TABLE later_rows AS {last_rows_sql(paths[1:])};
        CREATE VIEW earlier AS {overlaid_sql(paths[:1], "FROM later_rows")};
        CREATE VIEW previous AS FROM earlier WHERE change <> 'removed'""")


def read_options(setup: Setup) -> ReadOptions:
    own, limits = setup.settings, setup.process.workspace.settings.limits
    return ReadOptions(own.crs, own.layer, own.lon, own.lat, own.encoding, limits)


def shape_records(
    con: Connection,
    setup: Setup,
    members: list[Path],
    published_name: str,
    newest: Edition | None,
) -> Shaped:
    """Make the table `edition`. Call `recall_records` first."""
    from siipipe.readers.reading import read_records

    reading = read_records(con, members, read_options(setup))
    problems: list[Problem] = []
    if setup.settings.transform:
        from siipipe.build.transform import apply_transform

        root = setup.process.workspace.root
        reading, problems = apply_transform(con, reading, root, setup.settings.transform)
    earlier_labels = newest.manifest.labels if newest else []
    sheet = open_sheet(
        con, reading.table.name, reading.labels, _dropped(setup, reading), earlier_labels
    )
    problems += _reshape(sheet, setup)
    filled = sheet.fill_counts()
    categories = category_table(setup)
    kind = category_of([published_name, setup.process.name, reading.title or ""], categories)
    usable = [label for label in sheet.labels if filled[label] and label not in reading.generated]
    semantics = Semantics(sheet, setup.settings, categories, kind, usable)
    problems += _assign_keys(semantics, setup, reading.positional)
    problems += _correct(sheet, setup)
    problems += describe_records(semantics, setup)
    outline = Outline(
        scalar(con, "SELECT count(*) FROM edition"), filled, _mapped(semantics, setup)
    )
    problems += _field_news(sheet, earlier_labels, outline.mapped)
    return Shaped(
        labels=list(sheet.published),
        computed=[label for label in sheet.labels if label not in sheet.published]
        + list(semantics.properties()),
        outline=outline,
        problems=problems,
        warnings=[*reading.warnings, *semantics.doubts()],
    )


def _field_news(sheet: Sheet, earlier: list[str], mapped: list[str]) -> list[Problem]:
    new = [label for label in sheet.published if earlier and label not in earlier]
    gone = [label for label in mapped if sheet.published.get(label) == ABSENT]
    return [
        *listed_problem("new fields", new),
        *listed_problem("fields that are used, but that the source no longer has", gone),
    ]


def shape_download(con: Connection, setup: Setup, path: Path, record: Download) -> Shaped:
    """Like `shape_records`, for a download that is kept somewhere."""
    from siipipe.readers.archive import unpack

    folder = Path(mkdtemp(dir=scratch_folder(con)))
    copy = Path(shutil.copyfile(path, folder / record.file))
    members = unpack(copy, folder / "members", setup.process.workspace.settings.limits)
    return shape_records(con, setup, members, record.published_name, newest_edition(setup.process))


def category_table(setup: Setup) -> dict[str, Category]:
    table: dict[str, Category] = {}
    for role in ("known_categories", "own_categories"):
        table |= read_categories(setup.text(role), str(setup.paths.get(role)))
    return table


def _dropped(setup: Setup, reading: Reading) -> list[str]:
    """Ignored fields, and generated ones that neither the process file nor the model asks for."""
    settings = setup.settings
    asked = [*settings.key, *(settings.notes or [])]
    asked += [label for template in settings.templates() for label in template_fields(template)]
    unasked = [
        label
        for label in reading.generated
        if not any(find_label(wanted, reading.labels) == label for wanted in asked)
        and (label == "name" or not _model_reads(setup, label))
    ]
    return [*settings.ignore, *unasked]


def _model_reads(setup: Setup, label: str) -> bool:
    column = re.escape(field_columns([label])[label])
    return bool(re.search(rf'\{{{column}\}}|column\s+"{column}"', setup.text("model"), re.I))


def _mapped(semantics: Semantics, setup: Setup) -> list[str]:
    for label in template_fields(setup.settings.iri):
        semantics.used.add(require_label(label, semantics.sheet.labels, "iri"))
    return [
        label
        for label in semantics.sheet.values
        if label in semantics.used or _model_reads(setup, label)
    ]


def _reshape(sheet: Sheet, setup: Setup) -> list[Problem]:
    blank_placeholders(sheet, setup.settings.missing)
    compute_fields(sheet, setup.settings.fields)
    problems = keep_where(sheet, setup.settings.where) if setup.settings.where else []
    records = f"SELECT ordinal, concat_ws(': ', place, problem) AS example FROM {sheet.table}"
    # A missing position is reported later, unless a correction or the register supplies one.
    return problems + find_problem(
        sheet.con, "faulty records", f"{records} WHERE problem NOT LIKE '%has no position'"
    )


def _assign_keys(semantics: Semantics, setup: Setup, positional: list[str]) -> list[Problem]:
    sheet, key = semantics.sheet, setup.settings.key
    declared = [semantics.render(f"{{{label}}}", "key") for label in key]
    sheet.con.execute(f"""
        CREATE OR REPLACE VIEW incoming AS
        SELECT ordinal, place, {sheet.source_columns()},
            {keys.declared_key_sql(declared)} AS declared_key,
            CASE WHEN {semantics.own_name()} IS NOT NULL THEN {semantics.name()} END AS name
        FROM {sheet.table}""")
    if key:
        return keys.declare_keys(sheet.con, key)
    return keys.infer_keys(
        sheet.con, [find_label(label, sheet.values) or label for label in positional]
    )


def _correct(sheet: Sheet, setup: Setup) -> list[Problem]:
    corrections = read_corrections(setup.text("corrections"), str(setup.paths.get("corrections")))
    if not corrections:
        return []
    problems = apply_corrections(sheet, corrections)
    # Again, from the corrected values. One that replaces its own input has been applied already.
    fields = setup.settings.fields
    compute_fields(
        sheet, {label: fields[label] for label in fields if not find_label(label, sheet.published)}
    )
    return problems
