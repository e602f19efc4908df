"""Keeps disk use in step with change: older versions lose the files that can be made again."""

import shutil

from siipipe.workspace.history import History


def prune(history: History) -> None:
    """Downloads, recipes, changes and patches stay for ever."""
    for version in history.versions[:-1]:
        table = version.folder / f"{history.process.name}.csv"
        if table.exists():
            for member in (version.folder / name for name in version.manifest.members):
                shutil.rmtree(member) if member.is_dir() else member.unlink(missing_ok=True)
            table.unlink()  # last, so that an interrupted pruning is resumed
    for graph in history.graphs[:-1]:
        graph.turtle.unlink(missing_ok=True)
