"""`siipipe links` and `siipipe near`."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, city, print_columns, print_json, say, show
from siipipe.errors import SiipipeError

if TYPE_CHECKING:
    from siipipe.links.decisions import Choice
    from siipipe.links.suggest.dataset import Suggestion
    from siipipe.workspace.links import Doubt

app = typer.Typer(help="Link the records of different processes.", no_args_is_help=True)
_Record = Annotated[str | None, typer.Argument(metavar="[PROCESS/KEY]", help="One of a pair.")]


@app.command()
def match(
    left: Annotated[Path, typer.Argument(help="A file of places, in any format.")],
    right: Annotated[Path, typer.Argument(help="Another.")],
    left_id: Annotated[str | None, typer.Option(help="The field that stands for `id`.")] = None,
    right_id: Annotated[str | None, typer.Option(help="The same, in the other file.")] = None,
) -> None:
    """Print the pairs that are, or may be, the same place, as CSV. Needs no workspace."""
    from siipipe.operations.links.match import match_files

    match_files(left, right, sys.stdout.buffer, left_id=left_id, right_id=right_id)


@app.command()
def suggest(
    write: Annotated[bool, typer.Option("--write", help="Add them to the process files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Propose links among the processes that have been run."""
    found = city().suggest_links(write=write)
    if as_json:
        print_json(found)
    elif found:
        print_columns([["Process", "Link", "Records"], *map(_described, found)])
    if not found:
        say("There is no new link to suggest among the processes that have been run.")
    else:
        say("Written. Next: siipipe run --all" if write else "--write adds them to the files.")


def _described(one: Suggestion) -> list[str]:
    setting = f'{one.kind} = ["{one.target}"]'
    if one.field:
        by = f', by = "{one.by}"' if one.by else ""
        setting = f'{one.field} = {{ link = "{one.target}"{by} }}'
    return [one.process, setting, f"{one.linked} of {one.records}"]


@app.command()
def review(
    one: _Record = None,
    other: _Record = None,
    accept: Annotated[bool, typer.Option("--accept", help="They are one place.")] = False,
    refuse: Annotated[bool, typer.Option("--refuse", help="They are not.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Undo either.")] = False,
    process: Annotated[str | None, typer.Option(help="List this process's only.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the pairs that may be the same place, or decide about one."""
    given: dict[Choice, bool] = {"accept": accept, "refuse": refuse, "forget": forget}
    choices = [choice for choice in given if given[choice]]
    if one is None and not choices:
        return _print_doubts(city().doubtful_links(process), as_json)
    if one is None or other is None or len(choices) != 1:
        raise SiipipeError("Give two records with one of --accept, --refuse and --forget.")
    path = city().decide_link(one, other, choices[0])
    if as_json:
        print_json({choices[0]: [one, other], "file": str(path)})
    return say(f"Saved in {path}. The next run of either process takes it to the graph.")


def _print_doubts(doubts: list[Doubt], as_json: bool) -> None:
    if as_json:
        return print_json(doubts)
    for one in doubts:
        show(shlex.join([f"{one.process}/{one.key}", f"{one.target}/{one.target_key}"]))
        show(f"  {one.name or '(no name)'} | {one.target_name or '(no name)'} | {one.reason}")
    advice = "Decide with: siipipe links review PROCESS/KEY PROCESS/KEY --accept (or --refuse)"
    return say(advice if doubts else "No pair needs review.")


def near(
    lon: Annotated[float, typer.Argument(help="The longitude, in degrees.")],
    lat: Annotated[float, typer.Argument(help="The latitude.")],
    metres: Annotated[float, typer.Option(help="How far to look.")] = 500,
    as_json: AsJson = False,
) -> None:
    """List the records of every process near a spot, nearest first."""
    found = city().near(lon, lat, metres)
    if as_json:
        print_json(found)
    elif found:
        rows = [[round(one.metres), one.process, one.name, one.iri] for one in found]
        print_columns([["Metres", "Process", "Name", "IRI"], *rows])
    else:
        say(f"Nothing is within {metres:g} m. The longitude comes first, then the latitude.")
