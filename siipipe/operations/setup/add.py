"""Writes a new process file, proposing its settings from the data."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import tomlkit

from siipipe import files
from siipipe.build.recipe import DEFAULT_MODEL, todays_recipe
from siipipe.errors import SiipipeError
from siipipe.operations.setup.preview import Preview, fetch_now, preview
from siipipe.operations.setup.process_text import comment, keys_text, publish_text, table_text
from siipipe.operations.setup.proposed import Proposed, property_prefix, propose_for
from siipipe.workspace.layout import Process, check_name
from siipipe.workspace.process_file import parse_process_file
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Download

NOT_SERVICES_MODEL = "schemaX.ttl"
_PATH_KEYS = ("source", "model")
_CREDITS = ("title", "publisher", "licence")


class Draft(msgspec.Struct, frozen=True):
    text: str
    sample: Preview | None
    fault: str | None  # why a run would fail


def add_process(process: Process, given: dict[str, Any]) -> Draft:
    draft = draft_process(process, chosen_settings(process, given))
    save_process(process, draft.text)
    return draft


def chosen_settings(process: Process, given: dict[str, Any]) -> dict[str, Any]:
    """Keys with no value are left out."""
    chosen = {key: value for key, value in given.items() if value not in (None, "", [])}
    chosen |= {"lon": ""} if given.get("lon") == "" else {}  # which asks for no positions
    chosen |= {key: [chosen[key]] for key in ("key", "ignore") if isinstance(chosen.get(key), str)}
    chosen |= {key: _path_setting(process, chosen[key]) for key in _PATH_KEYS if key in chosen}
    return chosen


def draft_process(
    process: Process, given: dict[str, Any], fetched: tuple[Path, Download] | None = None
) -> Draft:
    """`given` has `source` and any other keys that the user has chosen."""
    check_new(process)
    settings = parse_process_file(tomlkit.dumps(given), process)
    recipe = todays_recipe(process, settings)
    with TemporaryDirectory() as folder:
        path, download = fetched or fetch_now(process, settings, Path(folder))
        text = comment(", ".join(download.about[key] for key in _CREDITS if key in download.about))
        text += _text(given, propose_for(recipe, path, download), recipe)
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
    files.write_text(process.file, text)


def _text(given: dict[str, Any], proposed: Proposed, recipe: Recipe) -> str:
    """What the user has given stands. Tables come after the keys, as TOML requires."""
    proposal = proposed.proposal
    given = {key: value for key, value in given.items() if key != "ignore"}
    keys = [(key, value, "") for key, value in given.items() if not isinstance(value, dict)]
    keys += [entry for entry in _proposed_keys(proposed, recipe) if entry[0] not in given]
    tables = {"missing": proposal.missing} | given
    text = keys_text(keys) + "".join(
        table_text(key, value) for key, value in tables.items() if isinstance(value, dict)
    )
    return text if "publish" in given else text + publish_text(proposal, property_prefix(recipe))


def _proposed_keys(proposed: Proposed, recipe: Recipe) -> list[tuple[str, Any, str]]:
    proposal, origin = proposed.proposal, " and ".join(proposed.name_origin)
    doubt = f" {proposal.doubtful_key} may be a row number." if proposal.doubtful_key else ""
    is_service = proposal.kind.service
    no_category = "No `category`: the name matches none in models/categories.toml."
    return [
        ("key", proposal.key, f"No `key`: identity is inferred.{doubt}"),
        ("ignore", proposal.ignore, ""),
        (
            "language",
            proposal.language,
            "No `language`: the labels and the values do not show one.",
        ),
        ("class", proposal.kind.record_class, ""),
        ("model", _model(proposed, recipe), ""),
        ("category", proposed.category, no_category if is_service else ""),
        (
            "name",
            proposed.name,
            f"The name comes from {origin}." if origin else "No field gives a `name`.",
        ),
        ("address", proposal.address, ""),
        ("telephone", proposal.telephone, ""),
        ("city", proposal.city, ""),
        ("notes", proposal.notes, ""),
    ]


def _model(proposed: Proposed, recipe: Recipe) -> str | None:
    """A model that the user has chosen stands, if it is this process's or has a category for it."""
    model = recipe.ingredients["model"].name
    is_chosen = model == f"{recipe.process.name}.ttl" or (
        proposed.category and model != DEFAULT_MODEL
    )
    return None if proposed.proposal.kind.service or is_chosen else NOT_SERVICES_MODEL


def _path_setting(process: Process, given: str | Path) -> str:
    """A file that is named from the current folder gets a path that works from the workspace."""
    path, root = Path(given).absolute(), process.workspace.root
    if not os.path.isfile(path):  # noqa: PTH113 - Path's own fails on a long web address
        return str(given)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
