"""`siipipe streets`: match addresses to a register, and settle the doubtful ones."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siipipe import sql
from siipipe.cli.output import AsJson, print_json, say, show
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.sources.contract import SOURCE_TABLE

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from siipipe.pipeline.review import Doubt

app = typer.Typer(help="Match addresses to a street register.", no_args_is_help=True)

_RESULT_COLUMNS = {
    "street_code": "street_code",
    "street_name": "street_name",
    "house_number": "house_number",
    "status": "coalesce(status, 'no_match')",
    "reason": "coalesce(reason, 'no address')",
    "candidates": "coalesce(candidates, '[]')",
    "derived_lon": "round(link.lon, 7)::VARCHAR",
    "derived_lat": "round(link.lat, 7)::VARCHAR",
}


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
) -> None:
    """Print the addresses' rows as CSV, each with its street. Needs no workspace."""
    from siipipe.pipeline.register_file import read_register, read_street_file
    from siipipe.streets.decisions import Decisions
    from siipipe.streets.linking import link_addresses

    with sql.connect() as con:
        streets = read_register(register, crs, con)
        labels = read_street_file(con, addresses, addresses_crs, "give --addresses-crs")
        _select_addresses(con, addresses, labels)
        link_addresses(con, streets, city, Decisions(), register_name=register.stem)
        _print_rows(con, labels)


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
    from siipipe.pipeline.review import Choice, decide, doubts
    from siipipe.workspace.layout import open_workspace

    given: dict[Choice, str | None] = {"accept": accept, "refuse": refuse, "forget": forget}
    choices = [(choice, code) for choice, code in given.items() if code is not None]
    if len(choices) != (0 if street is None else 1):
        raise SiipipeError("Give a street with one of --accept, --refuse and --forget, or neither.")
    if street is None:
        _print_doubts(doubts(open_workspace(), process), as_json)
        return
    [(choice, code)] = choices
    path = decide(open_workspace(), street, choice, code, process)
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


def _select_addresses(con: DuckDBPyConnection, source: Path, labels: list[str]) -> None:
    from siipipe.streets.linking import address_label, town_label

    address, town = address_label(labels), town_label(labels)
    if address is None:
        hint = did_you_mean("address", labels)
        raise SiipipeError(f"{source} needs a column named `address` or `indirizzo`. {hint}")
    con.execute(f"""
        CREATE TABLE addresses AS
        SELECT ordinal, f{labels.index(address)} AS address,
            {f"f{labels.index(town)}" if town else "NULL"}::VARCHAR AS town,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat
        FROM {SOURCE_TABLE}""")


def _print_rows(con: DuckDBPyConnection, labels: list[str]) -> None:
    from siipipe.records.flat import write_csv
    from siipipe.records.labels import column_names

    own = column_names(labels, _RESULT_COLUMNS).values()
    columns = {name: f"f{number}" for number, name in enumerate(own)} | _RESULT_COLUMNS
    selected = ", ".join(f"{value} AS {sql.identifier(name)}" for name, value in columns.items())
    joined = f"{SOURCE_TABLE} record LEFT JOIN street_links link USING (ordinal)"
    result = sql.scratch_folder(con) / "matched.csv"
    write_csv(con, f"SELECT {selected} FROM {joined} ORDER BY record.ordinal", result)
    with result.open("rb") as file:
        shutil.copyfileobj(file, sys.stdout.buffer)
