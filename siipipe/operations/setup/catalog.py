"""Writes a process for each dataset of a catalogue."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
import tomlkit

from siipipe.errors import SiipipeError
from siipipe.fetch.catalog import Listed, folded
from siipipe.operations.setup.add import draft_process, save_process
from siipipe.workspace.layout import STREETS_NAME, Process, WorkspaceFolder
from siipipe.workspace.process_file import read_process_file

PAUSE_SECONDS = 0.25  # between downloads, which are made one at a time
_MAX_NAME_LENGTH = 60
_MADE_UP_NAME = re.compile(r"[\da-f-]{20,}|\d*")  # harvesters name datasets by UUIDs and hashes


class Addition(msgspec.Struct, frozen=True):
    """With both `process` and `error`, the file is written, but a run would fail."""

    dataset: Listed
    process: str | None = None
    is_new: bool = False
    records: int | None = None
    error: str | None = None


def add_datasets(
    workspace: WorkspaceFolder, datasets: Iterable[Listed], headers: Mapping[str, str]
) -> Iterator[Addition]:
    """A dataset that has a process already is left alone, so this can be run again."""
    processes, pause = _processes_by_source(workspace), 0.0
    for dataset in datasets:
        if dataset.source is None:
            yield Addition(dataset, error=dataset.problem)
        elif dataset.source in processes:
            yield Addition(dataset, processes[dataset.source])
        else:
            time.sleep(pause)
            addition, pause = _add(workspace, dataset, headers), PAUSE_SECONDS
            processes |= {dataset.source: addition.process} if addition.process else {}
            yield addition


def _processes_by_source(workspace: WorkspaceFolder) -> dict[str, str]:
    """A process that reads one resource of a CKAN dataset stands for that dataset."""
    found: dict[str, str] = {}
    for name in workspace.process_names():
        with suppress(SiipipeError):  # `doctor` and `status` report a broken file
            source = read_process_file(workspace.process(name)).source
            found |= {source: name, re.sub(r"(/dataset/[^/]+)/resource/.*", r"\1", source): name}
    return found


def _add(workspace: WorkspaceFolder, dataset: Listed, headers: Mapping[str, str]) -> Addition:
    process = _free_process(workspace, dataset)
    given: dict[str, Any] = {"source": dataset.source}
    if headers and dataset.is_on_portal:  # a key for one site must not go to another
        given["headers"] = tomlkit.inline_table()
        given["headers"].update(headers)
    try:
        draft = draft_process(process, given)
        save_process(process, draft.text + _about_table(dataset))
    except SiipipeError as error:
        return Addition(dataset, error=str(error))
    records = draft.sample.records if draft.sample else None
    return Addition(dataset, process.name, True, records, draft.fault)


def _about_table(dataset: Listed) -> str:
    """A file's own address leads to no catalogue, so what this one says is written down."""
    keys = {"title": "title", "description": "description", "publisher": "publisher"}
    keys["license"] = "licence"
    facts = {key: dataset.about[name] for key, name in keys.items() if name in dataset.about}
    return f"\n{tomlkit.dumps({'about': facts})}" if facts and not dataset.is_page else ""


def _free_process(workspace: WorkspaceFolder, dataset: Listed) -> Process:
    words = dataset.title if _MADE_UP_NAME.fullmatch(dataset.name) else dataset.name
    stem = re.sub(r"[\W_]+", "_", folded(words)).strip("_")
    stem = stem.encode()[:_MAX_NAME_LENGTH].decode(errors="ignore").rstrip("_") or "dataset"
    taken = {name.casefold() for name in (*workspace.process_names(), STREETS_NAME)}
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return workspace.process(next(name for name in names if name not in taken))
