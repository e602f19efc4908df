"""Writes a new process file, proposing its settings from the data."""

import os
import textwrap
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from siipipe import files, sql
from siipipe.build.positions import read_options
from siipipe.build.recipe import todays_recipe
from siipipe.build.records import category_table
from siipipe.errors import SiipipeError
from siipipe.operations.setup.preview import Preview, fetch_now, preview
from siipipe.readers.contract import Reading
from siipipe.records.labels import find_label, require_label, with_role
from siipipe.records.meaning.categories import category_of
from siipipe.records.meaning.proposal import Proposal, profile_field, propose
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.rules import Rules
from siipipe.records.sheet import open_sheet
from siipipe.records.templates import template_fields
from siipipe.workspace.layout import Process, check_name
from siipipe.workspace.process_file import parse_process_file
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Download

_PATH_KEYS = ("source", "model")
_CREDITS = ("title", "publisher", "licence")


class Draft(msgspec.Struct, frozen=True):
    text: str
    sample: Preview | None
    fault: str | None  # why a run would fail


def add_process(process: Process, given: dict[str, Any]) -> Draft:
    """Keys with no value are left out."""
    chosen = {key: value for key, value in given.items() if value not in (None, "", [])}
    chosen |= {"lon": ""} if given.get("lon") == "" else {}  # which asks for no positions
    chosen |= {key: [chosen[key]] for key in ("key", "ignore") if isinstance(chosen.get(key), str)}
    chosen |= {key: _path_setting(process, chosen[key]) for key in _PATH_KEYS if key in chosen}
    draft = draft_process(process, chosen)
    save_process(process, draft.text)
    return draft


def draft_process(process: Process, given: dict[str, Any]) -> Draft:
    """`given` has `source` and any other keys that the user has chosen."""
    from siipipe.readers.archive import unpack
    from siipipe.readers.reading import read_records

    check_new(process)
    settings = parse_process_file(tomlkit.dumps(given), process)
    recipe = todays_recipe(process, settings)
    with sql.connect() as con:
        scratch = sql.scratch_folder(con)
        path, download = fetch_now(process, settings, scratch)
        members = unpack(path, scratch / "members", process.workspace.settings.limits)
        options = read_options(con, msgspec.structs.replace(recipe, is_preview=True))
        reading = read_records(con, members, options)
        text = _propose_text(recipe, reading, download, given)
        try:
            return Draft(
                text, preview(process, 1, parse_process_file(text, process), (path, download)), None
            )
        except SiipipeError as error:
            return Draft(text, None, str(error))


def check_new(process: Process) -> None:
    check_name(process.name)
    for name in process.workspace.process_names():
        if name.casefold() == process.name.casefold():  # some disks cannot tell them apart
            raise SiipipeError(f"The process {name} exists. Edit its file, or choose another name.")


def save_process(process: Process, text: str) -> None:
    check_new(process)
    with files.replacing(process.file) as partial:
        partial.write_text(text, encoding="utf-8")


def _propose_text(
    recipe: Recipe, reading: Reading, download: Download, given: dict[str, Any]
) -> str:
    for setting in ("key", "ignore"):
        for label in given.get(setting, []) if reading.labels else []:
            require_label(label, reading.labels, setting)
    table = category_table(recipe)
    kind = category_of([download.published_name, recipe.process.name, reading.title or ""], table)
    ignored = [find_label(label, reading.labels) for label in recipe.settings.ignore]
    profiles = [
        profile_field(reading.table.con, reading.table.name, column, label)
        for label, column in reading.table.fields.items()
        if label not in (*reading.generated, *reading.positional, *ignored)
    ]
    words = f"{' '.join(table[kind].words)} {table[kind].label or ''}".split() if kind else []
    proposal = propose(profiles, words)
    proposal.key = given.get("key") or proposal.key
    proposal.ignore = [*recipe.settings.ignore, *proposal.ignore]
    sheet = open_sheet(reading.table, [], [])
    semantics = Semantics(
        sheet, Rules(), table, kind, [one.label for one in profiles if one.filled]
    )
    names = semantics.name_labels()
    if proposal.name:
        names = []
    elif names and _is_whole_name(semantics, f"{{{names[0]}}}"):
        proposal.name = f"{{{names[0]}}}"
    return _text(given, proposal, kind, names, reading, download)


def _is_whole_name(semantics: Semantics, template: str) -> bool:
    """A template says the same as the default, unless the category adds words of its own."""
    is_same = f"{semantics.name()} IS NOT DISTINCT FROM {semantics.render(template, 'name')}"
    return bool(
        sql.scalar(
            semantics.sheet.table.con, f"SELECT bool_and({is_same}) FROM {semantics.sheet.table}"
        )
    )


def _text(
    given: dict[str, Any],
    proposal: Proposal,
    kind: str | None,
    names: list[str],
    reading: Reading,
    download: Download,
) -> str:
    doubt = (
        f" {proposal.doubtful_key} counts 1, 2, 3 and may be a row number."
        if proposal.doubtful_key
        else ""
    )
    origin = " and ".join([*names, *(["the category"] if kind else [])])
    entries: list[tuple[str, Any, str]] = [
        *((key, value, "") for key, value in given.items() if key not in ("key", "ignore")),
        ("key", proposal.key, f"No `key`: identity is inferred.{doubt}"),
        ("ignore", proposal.ignore, ""),
        ("category", kind, "No `category`: the name matches none in models/categories.toml."),
        (
            "name",
            proposal.name,
            f"The name comes from {origin}." if origin else "No field gives a `name`.",
        ),
        ("address", proposal.address, ""),
        ("telephone", proposal.telephone, ""),
        ("city", proposal.city, ""),
        ("notes", proposal.notes, ""),
    ]
    text = _comment(", ".join(download.about[key] for key in _CREDITS if key in download.about))
    for key, value, otherwise in entries:
        text += tomlkit.dumps({key: value}) if value or key in given else _comment(otherwise)
    text += _account_for_the_rest(proposal, names, reading)
    tables = {"missing": proposal.missing, "properties": proposal.properties}
    return text + "".join(
        f"\n{tomlkit.dumps({key: value})}" for key, value in tables.items() if value
    )


def _account_for_the_rest(proposal: Proposal, names: list[str], reading: Reading) -> str:
    templates = [proposal.name, proposal.address, proposal.telephone, proposal.city]
    templates += proposal.properties.values()
    named = [*proposal.key, *proposal.ignore, *proposal.notes, *names]
    named += [label for template in templates for label in template_fields(template)]
    left = dict.fromkeys(reading.labels)
    for label in named:
        left.pop(find_label(label, reading.labels) or "", None)
    groups = {
        "The position comes from": reading.positional,
        "Made up by the exporter, and left out": reading.generated,
        **{
            f"The {role}, which km4cityX.ttl publishes, comes from": with_role(role, left)[:1]
            for role in ("city", "province", "description")
        },
        "Kept in the history, and not published": reading.labels,
    }
    text = ""
    for heading, labels in groups.items():
        if listed := [label for label in labels if left.pop(label, False) is None]:
            text += _comment(f"{heading}: {', '.join(listed)}")
    return f"\n{text}" if text else ""


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return "".join(f"# {line}\n" for line in textwrap.wrap(printable, 96))


def _path_setting(process: Process, given: str | Path) -> str:
    """A file that is named from the current folder gets a path that works from the workspace."""
    path, root = Path(given).absolute(), process.workspace.root
    if not os.path.isfile(path):  # noqa: PTH113 - Path's own fails on a long web address
        return str(given)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
