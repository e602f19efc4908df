"""`siipipe load`: a folder of RDF into the triple store."""

from pathlib import Path
from typing import Annotated

import typer

from siipipe.cli.output import AsJson, print_json, say, show


def load(
    folder: Annotated[Path, typer.Argument(help="Its subfolders are read too.")],
    graph: Annotated[
        str | None,
        typer.Option(help="An IRI, or a name under base_iri. The default is Files/<folder name>."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Load a folder of RDF files, such as an ontology. An unchanged one is not sent again."""
    from siipipe.graphs.folder import load_folder
    from siipipe.workspace.layout import open_workspace

    report = load_folder(open_workspace(), folder, graph)
    if as_json:
        print_json(report._asdict())
        return
    for name in report.skipped:
        say(f"Skipped, as not RDF: {name}")
    say(f"Files read: {len(report.read)}")
    for name, outcome in report.graphs.items():
        show(f"<{name}> {outcome}")
