"""Writes `language`, `class` and [publish] into a process file, and keeps its other lines."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from siipipe import files
from siipipe.build.recipe import todays_recipe
from siipipe.errors import SiipipeError
from siipipe.operations.setup import process_text
from siipipe.operations.setup.preview import fetch_now, preview
from siipipe.operations.setup.proposed import property_prefix, propose_for
from siipipe.records.labels import find_label
from siipipe.records.proposing.proposal import Proposal
from siipipe.workspace.accepted import accepted_download
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import parse_process_file, read_process_file
from siipipe.workspace.recipe import Recipe


def upgrade(process: Process) -> list[str]:
    """Gives the lines that it has added. They come from the last accepted download, if any."""
    settings, history = read_process_file(process), History.of(process)
    recipe = todays_recipe(process, settings)
    old = files.read_text(process.file)
    with TemporaryDirectory() as name:
        folder = Path(name)
        path, download = (
            accepted_download(history) if history else fetch_now(process, settings, folder)
        )
        if history:  # its name tells the readers what it is
            path = copyfile(path, folder / download.file)
        lines = _with_additions(old, propose_for(recipe, path, download).proposal, recipe)
        text = "".join(line for line, _ in lines)
        # Nothing is written that a run would refuse.
        preview(process, 1, parse_process_file(text, process), (path, download))
    if added := [line.rstrip() for line, is_new in lines if is_new]:
        files.write_text(process.file, text)
    return added


def _with_additions(old: str, proposal: Proposal, recipe: Recipe) -> list[tuple[str, bool]]:
    """Each line, and whether it is new."""
    lines = re.findall(r".*\n", old if old.endswith("\n") else f"{old}\n")
    written = tomllib.loads(old)
    additions = [(_end_of_table(lines, 0), _new_keys(written, proposal))]
    listed = [find_label(title, proposal.types) for title in recipe.settings.publish]
    proposal.types = {label: one for label, one in proposal.types.items() if label not in listed}
    if "missing" not in written:
        # Only those of typed fields, so that no name or note changes.
        typed = [label for label, one in proposal.types.items() if one.type != "text"]
        missing = {label: words for label, words in proposal.missing.items() if label in typed}
        additions.append((len(lines), process_text.table_text("missing", missing)))
    additions.append(_new_fields(lines, written, proposal, recipe))
    marked = [(line, False) for line in lines]
    # From the end, so that the places hold; and of two at one place, the later one first.
    for place, text in sorted(additions, key=lambda addition: addition[0])[::-1]:
        marked[place:place] = [(f"{line}\n", True) for line in text.split("\n")[:-1]]
    return marked


def _new_keys(written: dict[str, object], proposal: Proposal) -> str:
    keys = {"language": proposal.language, "class": proposal.kind.record_class}
    text = process_text.keys_text((key, keys[key], "") for key in keys if key not in written)
    if not (proposal.kind.service or {"class", "model"} & written.keys()):
        text += process_text.comment(
            'These are not services. To stop calling them so, set model = "schemaX.ttl".'
        )
    return text


def _new_fields(
    lines: list[str], written: dict[str, object], proposal: Proposal, recipe: Recipe
) -> tuple[int, str]:
    prefix = property_prefix(recipe)
    if "publish" not in written:
        return len(lines), process_text.publish_text(proposal, prefix) if proposal.types else ""
    used = {entry.property for entry in recipe.settings.publish.values()}
    proposal.properties = {
        label: one for label, one in proposal.properties.items() if one not in used
    }
    text = "".join(process_text.publish_lines(proposal, prefix, recipe.settings.publish).values())
    for number, line in enumerate(lines, 1):
        if re.match(r"\s*\[\s*publish\s*\]", line):
            return _end_of_table(lines, number), text
    if text:
        raise SiipipeError(
            f"{recipe.process.file} has no line [publish]. Add these by hand:\n{text}"
        )
    return 0, ""


def _end_of_table(lines: list[str], start: int) -> int:
    """After the last key before the next [table]. A line within a long value is no header."""
    headers = (n for n in range(start, len(lines)) if lines[n].lstrip().startswith("["))
    end = next((n for n in headers if _parsed(lines[:n]) is not None), len(lines))
    while end > start and lines[end - 1].strip()[:1] in ("", "#") and _parsed(lines[: end - 1]):
        end -= 1
    return end


def _parsed(lines: list[str]) -> dict[str, object] | None:
    with suppress(ValueError):
        return tomllib.loads("".join(lines))
    return None
