"""`siipipe streets`: match addresses to a register, and settle the doubtful ones."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe.cli.output import AsJson, city, print_json, say, show
from siipipe.errors import SiipipeError

if TYPE_CHECKING:
    from siipipe.operations.streets.review import Choice, Doubt

app = typer.Typer(help="Match addresses to a street register.", no_args_is_help=True)


@app.command()
def match(
    register: Annotated[Path, typer.Argument(help="The street register, in any format.")],
    addresses: Annotated[Path, typer.Argument(help="A file with the column `address`.")],
    city: Annotated[str | None, typer.Option(help="The town that the register covers.")] = None,
    crs: Annotated[
        str | None, typer.Option(help="The system of the register's coordinates.")
    ] = None,
    addresses_crs: Annotated[
        str | None, typer.Option(help="The system of the addresses' coordinates.")
    ] = None,
    language: Annotated[
        str, typer.Option(help="it, fr, es, ca, de or en, if the register does not show it.")
    ] = "",
    boundary: Annotated[Path | None, typer.Option(help="A file of the town's areas.")] = None,
) -> None:
    """Print the addresses' rows as CSV, each with its street. Needs no workspace."""
    from siipipe.operations.streets.match import match_streets

    out = sys.stdout.buffer
    match_streets(
        register,
        addresses,
        out,
        city=city,
        crs=crs,
        addresses_crs=addresses_crs,
        language=language,
        boundary=boundary,
    )


@app.command()
def review(
    street: Annotated[
        str | None, typer.Argument(help="The street, as the list spells it, to decide about.")
    ] = None,
    accept: Annotated[str | None, typer.Option(metavar="CODE", help="Link it to this.")] = None,
    refuse: Annotated[
        str | None, typer.Option(metavar="CODE", help="Never link it to this.")
    ] = None,
    forget: Annotated[str | None, typer.Option(metavar="CODE", help="Undo either.")] = None,
    process: Annotated[str | None, typer.Option(help="Look at this process only.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the doubtful streets of all processes, or accept or refuse a candidate."""
    given: dict[Choice, str | None] = {"accept": accept, "refuse": refuse, "forget": forget}
    choices = [(choice, code) for choice, code in given.items() if code is not None]
    if len(choices) != (0 if street is None else 1):
        raise SiipipeError("Give a street with one of --accept, --refuse and --forget, or neither.")
    if street is None:
        _print_doubts(city().doubtful_streets(process), as_json)
        return
    [(choice, code)] = choices
    path = city().decide_street(street, choice, code, process)
    if as_json:
        print_json({"street": street, choice: code, "file": str(path)})
    say(f"Saved in {path}. The next run takes it to the graph.")


def _print_doubts(doubts: list[Doubt], as_json: bool) -> None:
    if as_json:
        print_json([doubt._asdict() for doubt in doubts])
        return
    for doubt in doubts:
        show(f"{doubt.street}: {doubt.reason} ({doubt.records} in {doubt.process})")
        for candidate in doubt.candidates:
            show("  {code}  {name}  (score {score})".format_map(candidate))
    advice = 'Decide with: siipipe streets review "STREET" --accept CODE (or --refuse CODE)'
    say(advice if doubts else "No street needs review.")
