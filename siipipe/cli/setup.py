"""`init`, `add` and `preview`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import Name, city, one_line, say, show
from siipipe.errors import SiipipeError
from siipipe.wording import counted

if TYPE_CHECKING:
    from siipipe.operations.setup.preview import Preview


def init(folder: Annotated[Path, typer.Argument(help="Where.")] = Path()) -> None:
    """Make a workspace with no processes."""
    from siipipe.library import Workspace

    Workspace.create(folder)
    say(f"{folder.absolute()} is a workspace. In it, run: siipipe add NAME SOURCE")


def add(
    name: Annotated[str | None, typer.Argument(help="The new process.")] = None,
    source: Annotated[str | None, typer.Argument(help="A file, or its address.")] = None,
    key: Annotated[list[str] | None, typer.Option(help="A field that identifies a record.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A field to leave out.")] = None,
    model: Annotated[str | None, typer.Option(help="The R2RML model or template.")] = None,
    crs: Annotated[str | None, typer.Option(help="The coordinates' system: EPSG:3003.")] = None,
    layer: Annotated[str | None, typer.Option(help="The sheet or layer to read.")] = None,
    lon: Annotated[str | None, typer.Option(help='The longitude\'s field; "" for none.')] = None,
    lat: Annotated[str | None, typer.Option(help="The latitude's field.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The text's encoding: cp1252.")] = None,
    from_csv: Annotated[
        str | None, typer.Option(help="Add every process of an exported ProcessManager table.")
    ] = None,
) -> None:
    """Write a process file, proposing its settings from the data."""
    if from_csv and not name:
        return _take_over(from_csv)
    if from_csv or not (name and source):
        raise SiipipeError("Give NAME and SOURCE, or --from-csv FILE alone.")
    workspace, given = city(), {"key": key, "ignore": ignore, "crs": crs, "layer": layer}
    draft = workspace.add(name, source, **given, lon=lon, lat=lat, encoding=encoding, model=model)
    say(f"Wrote {workspace.folder.process(name).file}:")
    print(_without_secrets(draft.text, source))
    if draft.sample:
        say(f"{counted(draft.sample.records, 'record')}. The first gives:")
        _print_preview(draft.sample)
    else:
        say(f"Warning: as it stands, a run will fail. {draft.fault}")
    return say(f"Next: siipipe run {name}")


def _without_secrets(text: str, source: str) -> str:
    from siipipe.fetch.download import redacted

    return text.replace(source, redacted(source))


def _take_over(export: str) -> None:
    outcomes = city().add_from_csv(export)
    for name, error in outcomes:
        say(f"{name}: {error}") if error else show(f"{name}: added")
    if any(error for _, error in outcomes):
        raise typer.Exit(1)


def preview(
    name: Name,
    records: Annotated[int, typer.Option("--records", "-n", min=1, help="How many.")] = 3,
) -> None:
    """Print a few records' triples under today's model and settings. Writes nothing."""
    _print_preview(city().preview(name, records))


def _print_preview(sample: "Preview") -> None:
    from pyoxigraph import RdfFormat, parse, serialize

    from siipipe.prefixes import PREFIXES

    lines = "\n".join(sample.triples)
    used = {prefix: iri for prefix, iri in PREFIXES.items() if iri in lines and prefix != "vcard"}
    turtle = serialize(parse(lines, RdfFormat.N_TRIPLES), format=RdfFormat.TURTLE, prefixes=used)
    for line in (turtle or b"").decode().split("\n"):
        print(one_line(line.replace("\t", "    ")), flush=True)
    for warning in [*sample.warnings, *sample.problems]:
        say(f"Note: {warning}")
