"""`init`, `add`, `upgrade` and `preview`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import Name, city, one_line, say, show
from siipipe.errors import SiipipeError
from siipipe.wording import counted

if TYPE_CHECKING:
    from siipipe.operations.setup.add import Draft
    from siipipe.operations.setup.preview import Preview

_WIDTH = 100


def init(
    folder: Annotated[Path, typer.Argument(help="Where.")] = Path(),
    base_iri: Annotated[
        str | None, typer.Option(help="How its IRIs begin: https://YOUR-HOST/resource/")
    ] = None,
) -> None:
    """Make a workspace with no processes."""
    from siipipe.library import Workspace

    Workspace.create(folder, base_iri)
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
    all_layers: Annotated[
        bool, typer.Option("--all-layers", help="Add NAME_<layer> for each table, with links.")
    ] = False,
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
    given |= {"lon": lon, "lat": lat, "encoding": encoding, "model": model}
    if all_layers:
        return _say_layers(workspace.add_all_layers(name, source, **given))
    draft = workspace.add(name, source, **given)
    say(f"Wrote {workspace.folder.process(name).file}:")
    _print_briefly(_summary(_without_secrets(draft.text, source)), 20)
    if draft.sample:
        say(f"{counted(draft.sample.records, 'record')}. The first gives:")
        turtle = _turtle(draft.sample.triples, workspace.folder.prefixes())
        _print_briefly([line for line in turtle if line and not line.startswith("@prefix")], 10)
        _say_notes(draft.sample, 4)
    else:
        say(f"Warning: as it stands, a run will fail. {draft.fault}")
    return say(f"Next: siipipe run {name}")


def _say_layers(drafts: "dict[str, Draft]") -> None:
    for name, draft in drafts.items():
        show(f"{name}: {counted(draft.sample.records, 'record') if draft.sample else 'added'}")
        for line in draft.text.splitlines():
            if line.startswith("within = ") or " = { link = " in line:
                show(f"  {line}")
        if draft.fault:
            say(f"Warning: as it stands, a run of {name} will fail. {draft.fault}")
    say("Next: siipipe run --all")


def upgrade(names: Annotated[list[str], typer.Argument(help="The processes.")]) -> None:
    """Add `language`, `class` and the unlisted fields to process files. Other lines stay."""
    workspace = city()
    for name in names:
        added = workspace.upgrade(name)
        file = workspace.folder.process(name).file
        say(f"Added to {file}:" if added else f"{file} has nothing to add.")
        _print_briefly(added, 20)


def _summary(text: str) -> list[str]:
    """A process file's keys, and of a long [publish] only what the values left open."""
    keys, _, fields = text.partition("\n[publish]\n")
    lines, entries = keys.splitlines(), fields.splitlines()
    if len(lines) + len(entries) < 20:
        return text.splitlines()
    remarks = [line for line in entries if "  # " in line]
    count = counted(sum(not line.startswith("#") for line in entries), "field")
    return [*keys.partition("\n[")[0].splitlines(), f"[publish] has {count}.", *remarks]


def _print_briefly(lines: list[str], most: int) -> None:
    for line in lines[:most]:
        print(one_line(line if len(line) <= _WIDTH else f"{line[: _WIDTH - 1]}…"), flush=True)
    if lines[most:]:
        print(f"… and {counted(len(lines) - most, 'more line')}", flush=True)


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
    workspace = city()
    sample = workspace.preview(name, records)
    for line in _turtle(sample.triples, workspace.folder.prefixes()):
        print(one_line(line), flush=True)
    _say_notes(sample)


def _turtle(triples: list[str], prefixes: dict[str, str]) -> list[str]:
    """The records first, and then the labels of their properties."""
    from pyoxigraph import RdfFormat, parse, serialize

    text = "\n".join(triples)
    used = {prefix: iri for prefix, iri in prefixes.items() if iri in text and prefix != "vcard"}
    vocabularies = tuple(used.values())
    parsed = sorted(
        parse(text, RdfFormat.N_TRIPLES),
        key=lambda one: (str(one.subject)[1:].startswith(vocabularies), str(one.subject)[:-1]),
    )
    turtle = serialize(parsed, format=RdfFormat.TURTLE, prefixes=used) or b""
    return turtle.decode().replace("\t", "    ").split("\n")


def _say_notes(sample: "Preview", most: int | None = None) -> None:
    notes = [*sample.warnings, *sample.problems]
    for note in notes[:most]:
        say(f"Note: {note}")
    if most and notes[most:]:
        say(f"`siipipe preview` shows {counted(len(notes) - most, 'more note')}.")
