"""The workspace's doubtful streets, and people's decisions about them."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, NamedTuple

from siipipe import files, sql
from siipipe.build.recipe import decisions_path, todays_recipe
from siipipe.build.streets.link import link_streets, load_register, register_town
from siipipe.errors import SiipipeError
from siipipe.streets.decisions import read_decisions, record_decision
from siipipe.streets.names.parsing import spelling_key
from siipipe.table import new_table
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.recipe import Recipe

Choice = Literal["accept", "refuse", "forget"]

_EXAMPLES = 3


class Doubt(NamedTuple):
    """One spelling of a street in one process."""

    process: str
    street: str
    reason: str
    records: int
    addresses: list[str]  # a few of them
    candidates: list[dict[str, Any]]


class _Use(NamedTuple):
    """A process whose records have a given street."""

    street: str
    town_by_code: dict[str, str | None]


def doubts(workspace: WorkspaceFolder, process: str | None = None) -> list[Doubt]:
    """What is still open, most records first. A decision counts at once, before the next run."""
    found = [doubt for recipe in _recipes(workspace, process) for doubt in _doubts_of(recipe)]
    return sorted(found, key=lambda doubt: (-doubt.records, doubt.street, doubt.process))


def decide(
    workspace: WorkspaceFolder, address: str, choice: Choice, code: str, process: str | None = None
) -> Path:
    """Record a choice about the street of an address. Gives the file that holds it."""
    uses = _uses(workspace, address, process)
    uses = {
        path: use for path, use in uses.items() if code in use.town_by_code or choice == "forget"
    }
    if not uses:
        raise SiipipeError(
            f"The register has no street with the code `{code}`."
            " `siipipe streets review` lists the candidates' codes."
        )
    if len(uses) > 1:
        raise SiipipeError(f"`{address}` is used with several registers. Choose with --process.")
    [(path, use)] = uses.items()
    with files.lock(workspace.state / "street-decisions.lock"):
        _record(path, use, choice, code)
    return path


def _record(path: Path, use: _Use, choice: Choice, code: str) -> None:
    decisions, key, towns = read_decisions(path), spelling_key(use.street), use.town_by_code
    accepted, refused = (
        [other for other in earlier.get(key, []) if other != code]
        for earlier in (decisions.accepted, decisions.refused)
    )
    if choice == "accept":
        # A spelling means one street in each of the register's towns.
        accepted = [code, *(c for c in accepted if c in towns and towns[c] != towns[code])]
    elif choice == "refuse":
        refused.append(code)
    record_decision(path, use.street, accepted, refused)


def _recipes(workspace: WorkspaceFolder, process: str | None) -> Iterator[Recipe]:
    """Of the processes that have both records and a register."""
    for name in [process] if process else workspace.process_names():
        known = workspace.known_process(name)
        if History.of(known) and "register" in (recipe := todays_recipe(known)).ingredients:
            yield recipe


def _addresses_sql(process: Process, not_own: str | None) -> str:
    """Every doubtful address, and enough of the matched ones to tell which town the file is about.

    Settled addresses that differ only in their number count once in each square kilometre or so.
    """
    return f"""
        SELECT row_number() OVER () AS ordinal, min(address) AS address, streetStatus, town,
            min(lon) AS lon, min(lat) AS lat
        FROM (
            SELECT key, fullAddress AS address, streetAddress, streetStatus,
                rtrim(fullAddress, '0123456789') AS stem,
                nullif(city, {sql.literal(not_own)}) AS town,
                CASE WHEN positionOrigin IS NULL THEN lon::DOUBLE END AS lon,
                CASE WHEN positionOrigin IS NULL THEN lat::DOUBLE END AS lat
            FROM ({History.of(process).live_sql()}) WHERE streetStatus IN ('matched', 'review'))
        GROUP BY streetStatus, town, streetAddress, stem, floor(lon * 100), floor(lat * 100),
            CASE WHEN streetStatus = 'review' OR stem = address THEN key END"""


def _doubts_of(recipe: Recipe) -> list[Doubt]:
    """Records keep only their status, so the candidates are found again."""
    # A record with no town was given the default city, which another register does not cover.
    not_own = None if register_town(recipe) == recipe.city else recipe.city
    with sql.connect() as con:
        addresses = new_table(con, _addresses_sql(recipe.process, not_own))
        if not addresses.count("streetStatus = 'review'"):
            return []
        links = link_streets(addresses, recipe)
        rows = con.execute(f"""
            SELECT street, min(reason), count(*), min(DISTINCT address, {_EXAMPLES}), candidates
            FROM {addresses} JOIN {links} USING (ordinal)
            WHERE streetStatus = 'review' AND status = 'review'
            GROUP BY street, candidates ORDER BY candidates""").fetchall()
    return [
        Doubt(recipe.process.name, street, reason, records, addresses, json.loads(candidates))
        for street, reason, records, addresses, candidates in rows
    ]


def _uses(workspace: WorkspaceFolder, address: str, process: str | None) -> dict[Path, _Use]:
    """By the file of decisions, of which each register has one."""
    uses: dict[Path, _Use] = {}
    known: set[str] = set()
    for recipe in _recipes(workspace, process):
        # There are far fewer streets than addresses, so they are tried first.
        for column in ("streetAddress", "fullAddress"):
            written = _streets_by(column, recipe.process)
            known.update(written.values())
            streets = {spelling_key(text): street for text, street in written.items()}
            if street := streets.get(spelling_key(address)):
                break
        if street:
            path = decisions_path(workspace, recipe.ingredients["register"].name)
            with sql.connect() as con:
                register = load_register(con, recipe) or []
            uses[path] = _Use(street, {row.code: row.town for row in register})
    if not uses:
        near = get_close_matches(address.upper(), known, n=1)
        hint = f"Did you mean `{near[0]}`?" if near else "`siipipe streets review` lists some."
        raise SiipipeError(f"No record has the street `{address}`. {hint}")
    return uses


def _streets_by(column: str, process: Process) -> dict[str, str]:
    with sql.connect() as con:
        return dict(
            con.execute(f"""
                SELECT DISTINCT {column}, streetAddress FROM ({History.of(process).live_sql()})
                WHERE streetAddress IS NOT NULL ORDER BY ALL""").fetchall()
        )
