"""What an operator decides or repairs."""

from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, Name, Names, print_json, say, show
from siipipe.errors import SiipipeError
from siipipe.wording import counted

if TYPE_CHECKING:
    from siipipe.workspace.layout import Process


def _process(name: str) -> "Process":
    from siipipe.workspace.layout import open_workspace

    return open_workspace().known_process(name)


def approve(name: Name) -> None:
    """Accept the records that the guard held back. The next run loads them."""
    from siipipe.operations.control import decide

    manifest = decide.approve(_process(name))
    show(f"{name}: approved {counted(manifest.outline.records, 'record')} ({manifest.counts})")
    say(f"Next: siipipe run {name}")


def hold(name: Name) -> None:
    """Keep making a process's triples, but do not load them."""
    from siipipe.operations.control import decide

    decide.hold(_process(name))
    show(f"{name}: on hold until `siipipe release {name}`")


def release(name: Name) -> None:
    """End a hold, and load the net change."""
    from siipipe.operations.control import decide

    show(f"{name}: {decide.release(_process(name))}")


def verify(names: Names = None, as_json: AsJson = False) -> None:
    """Check the files, the record store and the triple store against each other."""
    from siipipe.operations.control import verify as verification
    from siipipe.workspace.layout import open_workspace

    workspace = open_workspace()
    found = {process.name: verification.verify(process) for process in workspace.choose(names)}
    if not names:
        found["shared graphs"] = verification.verify_shared_graphs(workspace)
    if as_json:
        print_json(found)
    else:
        for name, differences in found.items():
            for difference in differences or ["everything agrees"]:
                show(f"{name}: {difference}")
    if any(found.values()):
        raise SiipipeError("There are differences. `siipipe reload` rebuilds every copy.")


def reload(names: Names = None) -> None:
    """Rebuild the record store and the graphs from the dated folders."""
    from siipipe.operations.control.repair import catch_up
    from siipipe.workspace.layout import open_workspace

    has_failed = False
    for process in open_workspace().choose(names):
        try:
            show(f"{process.name}: {catch_up(process, rebuild=True)}")
        except SiipipeError as error:
            say(f"{process.name}: FAILED: {error}")
            has_failed = True
    raise typer.Exit(int(has_failed))


def rollback(
    name: Name, version: Annotated[str, typer.Argument(help="As `history` lists it.")]
) -> None:
    """Go back to an old version's records, until a different edition arrives."""
    from siipipe.operations.control import repair

    show(f"{name}: {repair.rollback(_process(name), version)}")


def remove(name: Name) -> None:
    """Retract a process's graph and disable it. Its history stays."""
    from siipipe.operations.control import repair

    repair.remove(_process(name))
    show(f"{name}: graph retracted. To bring it back, set `enabled = true` and run it.")
