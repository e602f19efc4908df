"""Link a table of addresses to a street register. Python sees each distinct spelling once."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from siipipe.sql import Connection, create_table, literal
from siipipe.streets.addresses import Lead, adopt_trailing_towns, parse_lead, split_addresses
from siipipe.streets.decisions import Decisions
from siipipe.streets.fit import SHORTER
from siipipe.streets.matcher import (
    ACCEPTED,
    ANY_TOWN,
    ELSEWHERE,
    MATCHED,
    NO_MATCH,
    REVIEW,
    Matcher,
)
from siipipe.streets.positions import refine_links
from siipipe.streets.register import RegisterRow, find_label
from siipipe.streets.towns import Cell, Evidence, cells_elsewhere, mentions, town_key
from siipipe.table import Table, new_table

ADDRESS_COLUMNS = {
    "ordinal": "BIGINT",
    "address": "VARCHAR",
    "town": "VARCHAR",
    "lon": "DOUBLE",
    "lat": "DOUBLE",
}

# About three kilometres.
_CELL_DEGREES = 0.03
_CELL = f"(floor(lon / {_CELL_DEGREES}) * 100000 + floor(lat / {_CELL_DEGREES}))"

_LEAD_COLUMNS = {
    "town": "VARCHAR",
    "lead": "VARCHAR",
    "street": "VARCHAR",
    "owns_number": "BOOLEAN",
    "no_number": "VARCHAR",
}
_VERDICT_COLUMNS = {
    "status": "VARCHAR",
    "reason": "VARCHAR",
    "candidates": "VARCHAR",
    "contenders": "VARCHAR[]",
    "is_bare": "BOOLEAN",  # one word and no street type: perhaps a place rather than a street
    "identity": "VARCHAR",  # only for records with no town: what they count as in evidence
    "is_known": "BOOLEAN",
}
_HOUSE_NUMBER = "CASE WHEN owns_number THEN number ELSE no_number END"


def address_label(labels: list[str]) -> str | None:
    return find_label(labels, "address")


def town_label(labels: list[str]) -> str | None:
    return find_label(labels, "town") or find_label(labels, "town_code")


def link_addresses(
    addresses: Table,
    register: list[RegisterRow] | None,
    register_town: str | None,
    decisions: Decisions,
    register_name: str = "",
) -> Table:
    """A link for each address. `addresses` has ADDRESS_COLUMNS.

    Failing `register_town`, the name of the register's file may say which town it covers.
    """
    con = addresses.con
    split_addresses(addresses)
    if register is None:
        links = _parse_only(con, _distinct_leads(con))
    else:
        stated = {
            town_key(town) for town in {register_town, *(row.town for row in register)} if town
        }

        def is_home(town: str) -> bool:
            return town_key(town) in stated if stated else mentions(register_name, town)

        other_places = adopt_trailing_towns(con, is_home)
        leads = _distinct_leads(con)
        if not stated:
            register_town = min(filter(is_home, {town for town, _ in leads}), default=None)
        # Unless the register's town is known, any of those names may be its own.
        doubtful = other_places if stated or register_town else []
        links = _match(con, leads, register, Matcher(register, register_town, decisions), doubtful)
    con.execute("DROP TABLE address_parts; DROP TABLE street_leads")
    return links


def _distinct_leads(con: Connection) -> list[tuple[str, str]]:
    return con.execute("SELECT DISTINCT town, lead FROM address_parts").fetchall()


def _parse_only(con: Connection, leads: list[tuple[str, str]]) -> Table:
    parse = cache(parse_lead)
    create_table(con, "street_leads", _LEAD_COLUMNS, ((t, lead, *parse(lead)) for t, lead in leads))
    return new_table(
        con,
        f"""
        SELECT ordinal, nullif(street, '') AS street, {_HOUSE_NUMBER} AS house_number,
            NULL::VARCHAR AS street_code, NULL::VARCHAR AS street_name, NULL::VARCHAR AS status,
            NULL::VARCHAR AS reason, '[]' AS candidates, NULL::DOUBLE AS lon, NULL::DOUBLE AS lat
        FROM address_parts JOIN street_leads USING (town, lead)""",
    )


def _match(
    con: Connection,
    leads: list[tuple[str, str]],
    register: list[RegisterRow],
    matcher: Matcher,
    other_places: list[str],
) -> Table:
    parsed = {lead: _parse(lead, matcher) for lead in {lead for _, lead in leads}}
    keys = {town: town_key(town) for town in {town for town, _ in leads}}
    streets_by_town: dict[str, set[str]] = defaultdict(set)
    for town, lead in leads:
        streets_by_town[keys[town]].add(parsed[lead].street)
    scopes = matcher.scopes(streets_by_town)
    verdicts = {
        (town, street): verdict
        for town, streets in streets_by_town.items()
        for street, verdict in _verdicts(matcher, town, scopes, streets)
    }
    rows = ((t, lead, *parsed[lead], *verdicts[keys[t], parsed[lead].street]) for t, lead in leads)
    create_table(con, "street_leads", _LEAD_COLUMNS | _VERDICT_COLUMNS, rows)
    has_detail = any(row.house_number or row.lon is not None for row in register)
    kind = "TABLE" if has_detail else "VIEW"  # a view is cheaper, but cannot be refined
    _apply_verdicts(con, kind)
    if has_detail:
        refine_links(con, register)
    elsewhere = "false"
    if ANY_TOWN in scopes:
        scope = scopes[ANY_TOWN]
        evidence = matcher.evidence(scope, streets_by_town[ANY_TOWN])
        # In a file that is mostly about other towns, a blank town is no sign of home.
        abroad = sum(len(streets_by_town[town]) for town in streets_by_town.keys() - scopes.keys())
        is_mixed = abroad > sum(len(streets_by_town[town]) for town in scopes)
        is_elsewhere = evidence.shows_elsewhere() or (is_mixed and not evidence.shows_home(1))
        elsewhere = _elsewhere(con, is_elsewhere, len(matcher.index(scope)))
    if other_places:  # with a position, the other records' positions decide
        named = f"lon IS NULL AND ending IN ({', '.join(map(literal, other_places))})"
        elsewhere = f"({elsewhere}) OR coalesce({named}, false)"
    codes = {code for verdict in verdicts.values() for code in verdict[3]}
    links = _publish(con, {code: matcher.names[code] for code in codes}, elsewhere)
    con.execute(f"DROP {kind} street_verdicts; DROP TABLE street_names")
    return links


def _parse(lead: str, matcher: Matcher) -> Lead:
    """What looks like directions is kept if it is part of a name: `VIA CAPPONI, GINO`."""
    parsed, whole = parse_lead(lead), " ".join(lead.split()).strip(" ,")
    if not parsed.owns_number and not parsed.no_number and whole.startswith(parsed.street):
        found = matcher.index(ANY_TOWN).candidates(whole)
        if found and found[0].fit.score >= SHORTER.score:
            return Lead(whole, True, None)
    return parsed


def _verdicts(
    matcher: Matcher, town: str, scopes: dict[str, str], streets: Collection[str]
) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each street, with its values for `_VERDICT_COLUMNS`."""
    scope = scopes.get(town)
    if scope is None:
        outside = (*matcher.outside(town, scopes), False, None, False)
        yield from ((street, outside) for street in streets)
        return
    for street in streets:
        verdict = matcher.verdict(scope, street)
        is_bare = street.isalpha() and verdict.reason != ACCEPTED
        identity = matcher.identity(scope, street) if town == ANY_TOWN else None
        yield street, (*verdict, is_bare, identity, identity in matcher.names)


def _apply_verdicts(con: Connection, kind: str) -> None:
    con.execute(f"""
        CREATE OR REPLACE {kind} street_verdicts AS
        SELECT ordinal, street, {_HOUSE_NUMBER} AS house_number, lon, lat, candidates, contenders,
            if(town = '', ending, NULL) AS ending,
            identity, is_known, false AS is_confirmed, NULL::DOUBLE[] AS derived,
            is_bare AND house_number IS NULL AND l.status = '{MATCHED}' AS is_place,
            if(is_place, '{REVIEW}', l.status) AS status,
            if(is_place, 'no street type and no house number', l.reason) AS reason,
            CASE WHEN l.status = '{MATCHED}' AND NOT is_place THEN contenders[1] END AS code
        FROM address_parts JOIN street_leads l USING (town, lead)""")


def _elsewhere(con: Connection, is_elsewhere: bool, register_size: int) -> str:
    """SQL that is true of the records that name no town but are evidently from another."""
    counts = con.execute(f"""
        SELECT cell::BIGINT, min(lon), min(lat), count(*) FILTER (is_known), count(*)
        FROM (
            SELECT {_CELL} AS cell, identity, is_known, min(lon) AS lon, min(lat) AS lat
            FROM street_verdicts WHERE identity IS NOT NULL AND lon IS NOT NULL GROUP BY ALL)
        GROUP BY cell""").fetchall()
    cells = [
        Cell(cell, lon, lat, Evidence.of(known, streets, register_size))
        for cell, lon, lat, known, streets in counts
    ]
    ids = literal(str(cells_elsewhere(cells, is_elsewhere)))
    return f"""identity IS NOT NULL AND NOT is_confirmed
        AND if(lon IS NULL, {is_elsewhere}, {_CELL} IN (SELECT unnest({ids}::BIGINT[])))"""


def _publish(con: Connection, names: dict[str, str], elsewhere: str) -> Table:
    create_table(con, "street_names", {"code": "VARCHAR", "name": "VARCHAR"}, names.items())
    return new_table(
        con,
        f"""
        SELECT ordinal, nullif(street, '') AS street, house_number,
            if(is_out, NULL, code) AS street_code, if(is_out, NULL, name) AS street_name,
            if(is_out, '{NO_MATCH}', status) AS status,
            if(is_out, '{ELSEWHERE}', reason) AS reason,
            if(is_out, '[]', candidates) AS candidates,
            if(is_out, NULL, derived[1]) AS lon, if(is_out, NULL, derived[2]) AS lat
        FROM (SELECT *, {elsewhere} AS is_out FROM street_verdicts)
        LEFT JOIN street_names USING (code)""",
    )
