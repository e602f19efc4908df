"""`siipipe map`: the R2RML engine alone."""

import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from siipipe.errors import SiipipeError

_WITHOUT_GRAPHS = {".ttl", ".nt", ".n3"}
_NOT_WRITTEN = {".rdf", ".xml", ".owl", ".json", ".jsonld", ".trig", ".gz", ".zip", ".csv"}


def map_command(
    model: Annotated[Path, typer.Argument(help="An R2RML model in Turtle, or Karma's export.")],
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="A file to read as a table. May be repeated."),
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(metavar="URL", help="sqlite:///FILE or mysql://USER:${PASSWORD}@HOST/DB"),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="IRI", help="What goes before a relative IRI.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="N-Quads, or Turtle if it ends in .ttl.")
    ] = None,
) -> None:
    """Map files or a database to RDF with an R2RML model. Needs no workspace."""
    from siipipe.files import read_text
    from siipipe.mapping.engine import in_one_graph
    from siipipe.mapping.model.reader import read_model
    from siipipe.operations.map_tables import map_inputs

    if not (table or database):
        raise SiipipeError("there is nothing to map. Give --table FILE or --database URL.")
    suffix = output.suffix.lower() if output else ""
    if suffix in _NOT_WRITTEN:
        raise SiipipeError(f"{output}: the output can be .nq, .nt or .ttl, but not {suffix}.")
    if not model.exists() or model.is_dir():
        raise SiipipeError(f"there is no model file {model}.")
    if output and output.is_dir():
        raise SiipipeError(f"{output} is a folder. Give -o a file's name.")
    mapping = read_model(read_text(model), str(model))
    if suffix in _WITHOUT_GRAPHS:
        mapping = in_one_graph(mapping, f"a {suffix} file has no graphs; write .nq to keep them")
    # A pipe or a device cannot be replaced by a finished file, so it is sent a copy of one.
    is_file = output is not None and (output.is_file() or not output.exists())
    with TemporaryDirectory() as folder:
        path = output.resolve() if output and is_file else Path(folder, "output")
        report = map_inputs(mapping, table or [], database, base, path)
        if not is_file:
            _send(path, output)
    for warning in report.warnings:
        typer.echo(f"warning: {warning}", err=True)
    if is_file:
        typer.echo(f"{report.triples:,} triples written to {output}", err=True)


def _send(path: Path, output: Path | None) -> None:
    target = output.open("wb") if output else nullcontext(sys.stdout.buffer)
    with path.open("rb") as lines, target as stream:
        shutil.copyfileobj(lines, stream)
