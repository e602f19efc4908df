"""Keeps disk use in step with change: older versions lose the files that can be made again."""

import shutil

from siipipe.workspace.layout import Process
from siipipe.workspace.versions import editions, graph_folders


def slim(process: Process) -> None:
    """Downloads, recipes, changes and patches stay for ever."""
    for edition in editions(process)[:-1]:
        table = edition.folder / f"{process.name}.csv"
        if table.exists():
            for member in (edition.folder / name for name in edition.manifest.members):
                shutil.rmtree(member) if member.is_dir() else member.unlink(missing_ok=True)
            table.unlink()  # last, so that an interrupted slimming is resumed
    for graph in graph_folders(process)[:-1]:
        graph.turtle.unlink(missing_ok=True)
