"""What an operator decides, checks or repairs."""

from pathlib import Path
from typing import Annotated

import typer

from siipipe.cli.output import AsJson, Name, Names, city, print_json, say, show
from siipipe.errors import SiipipeError
from siipipe.wording import counted


def approve(
    name: Name,
    version: Annotated[
        str | None, typer.Option(help="Only if it is still this one, as `diff --held` names it.")
    ] = None,
    load: Annotated[
        bool, typer.Option("--load", help="Load them now, without asking the source.")
    ] = False,
) -> None:
    """Accept the records that the guard held back. The next run loads them."""
    manifest = city().approve(name, version, load=load)
    show(f"{name}: approved {counted(manifest.outline.records, 'record')} ({manifest.counts})")
    if not load:
        say(f"Next: siipipe run {name}")


def hold(name: Name) -> None:
    """Keep making a process's triples, but do not load them."""
    city().hold(name)
    show(f"{name}: on hold until `siipipe release {name}`")


def release(name: Name) -> None:
    """End a hold, and load the net change."""
    result = city().release(name)
    show(f"{name}: released; {result.summary}" if result else f"{name}: was not on hold")


def verify(names: Names = None, as_json: AsJson = False) -> None:
    """Check the files, the record store and the triple store against each other."""
    found = city().verify(*names or [])
    if as_json:
        print_json(found)
    else:
        for name, differences in found.items():
            for difference in differences or ["everything agrees"]:
                show(f"{name}: {difference}")
    if any(found.values()):
        raise SiipipeError(
            "There are differences. `siipipe reload` mends the dated folders from any good copy,"
            " and then rebuilds every copy from them."
        )


def reload(names: Names = None) -> None:
    """Rebuild the record store and the graphs from the dated folders."""
    workspace, has_failed = city(), False
    for process in workspace.folder.choose(names):
        try:
            show(f"{process.name}: {workspace.reload(process.name).summary}")
        except SiipipeError as error:
            say(f"{process.name}: FAILED: {error}")
            has_failed = True
    raise typer.Exit(int(has_failed))


def rollback(
    name: Name, version: Annotated[str, typer.Argument(help="As `history` lists it.")]
) -> None:
    """Go back to an old version's records, until a different download arrives."""
    show(f"{name}: {city().rollback(name, version).summary}")


def remove(name: Name) -> None:
    """Retract a process's graph and disable it. Its history stays."""
    city().remove(name)
    show(f"{name}: graph retracted. To bring it back, set `enabled = true` and run it.")


def load(
    folder: Annotated[Path, typer.Argument(help="Its subfolders are read too.")],
    graph: Annotated[
        str | None,
        typer.Option(help="An IRI, or a name under base_iri. The default is Files/<folder name>."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Load a folder of RDF files, such as an ontology. An unchanged one is not sent again."""
    report = city().load(folder, graph)
    if as_json:
        print_json(report._asdict())
        return
    for name in report.skipped:
        say(f"Skipped, as not RDF: {name}")
    say(f"Files read: {len(report.read)}")
    for name, outcome in report.graphs.items():
        show(f"<{name}> {outcome}")


def doctor(as_json: AsJson = False) -> None:
    """Check the process files, the stores and the scheduler. Exits 1 if any needs fixing."""
    findings = city().doctor()
    if as_json:
        print_json([found._asdict() for found in findings])
    else:
        for part, ok, message in findings:
            for line in message.split("\n"):
                show(f"{'ok' if ok else 'FAILED':<8}{part:<11}{line}")
    if not all(found.ok for found in findings):
        raise typer.Exit(1)
