"""What the embedded triple store held when it was last closed. Reading this needs no Oxigraph."""

import os
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.stores.protocols import Marker


class Summary(msgspec.Struct):
    """Opening the store takes longer than all the rest of an unchanged run.

    While its files are the same, so are its answers.
    """

    files: list[tuple[str, int, int]]
    markers: list[Marker]
    empty: list[str]  # of the markers' graphs


def write_summary(folder: Path, markers: list[Marker], empty: list[str]) -> None:
    files.write_json(folder.with_suffix(".json"), Summary(_files(folder), markers, empty))


def last_summary(folder: Path) -> Summary | None:
    return files.read_disposable(folder.with_suffix(".json"), Summary)


def valid_summary(folder: Path) -> Summary | None:
    """None if the store has been opened or touched since."""
    summary = last_summary(folder)
    try:
        return summary if summary and summary.files == _files(folder) else None
    except FileNotFoundError:
        return None


def _files(folder: Path) -> list[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        return sorted((one.name, one.stat().st_size, one.stat().st_mtime_ns) for one in entries)
