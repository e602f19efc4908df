"""Link a table of addresses to a street register. Python sees each distinct spelling once."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from siipipe.languages.language import DEFAULT_LANGUAGES
from siipipe.sql import literal
from siipipe.streets.addresses import Lead, LeadParser, adopt_trailing_towns, split_addresses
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
from siipipe.streets.towns import Cell, Evidence, cells_elsewhere, town_key, towns_mentioned
from siipipe.streets.words import street_words
from siipipe.table import Table, new_table, new_view, table_of_rows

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
    return next(
        (label for label in labels if label.lower() == "address"), find_label(labels, "street")
    )


def town_label(labels: list[str]) -> str | None:
    return find_label(labels, "city", "town_code")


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
    words = street_words(DEFAULT_LANGUAGES)
    parts = split_addresses(addresses, words)
    if register is None:
        return _parse_only(parts, LeadParser(words))
    towns = {register_town, *(row.town for row in register)}
    stated = {town_key(town, words) for town in towns if town}

    def is_home(town: str) -> bool:
        return town_key(town, words) in (stated or towns_mentioned(register_name, words))

    other_places = adopt_trailing_towns(parts, is_home, words)
    if not stated:
        written = parts.con.execute(f"SELECT DISTINCT town FROM {parts}").fetchall()
        register_town = min((town for (town,) in written if is_home(town)), default=None)
    # Unless the register's town is known, any of those names may be its own.
    doubtful = other_places if stated or register_town else []
    return _match(parts, register, Matcher(register, register_town, decisions, words), doubtful)


def _parse_only(parts: Table, parser: LeadParser) -> Table:
    distinct = parts.con.execute(f"SELECT DISTINCT '', lead FROM {parts}").fetchall()
    rows = ((town, lead, *parser.parse(lead)) for town, lead in distinct)
    query = f"""
        SELECT ordinal, nullif(street, '') AS street, {_HOUSE_NUMBER} AS house_number,
            NULL::VARCHAR AS street_code, NULL::VARCHAR AS street_name, NULL::VARCHAR AS status,
            NULL::VARCHAR AS reason, '[]' AS candidates, NULL::DOUBLE AS lon, NULL::DOUBLE AS lat
        FROM {parts} JOIN {table_of_rows(parts.con, _LEAD_COLUMNS, rows)} USING (lead)"""
    return new_table(parts.con, query)


def _match(
    parts: Table, register: list[RegisterRow], matcher: Matcher, other_places: list[str]
) -> Table:
    leads = parts.con.execute(f"SELECT DISTINCT town, lead FROM {parts}").fetchall()
    parser = LeadParser(matcher.words)
    parsed = {lead: _parse(lead, parser, matcher) for lead in {lead for _, lead in leads}}
    keys = {town: town_key(town, matcher.words) for town in {town for town, _ in leads}}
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
    links = _apply_verdicts(parts, table_of_rows(parts.con, _LEAD_COLUMNS | _VERDICT_COLUMNS, rows))
    if any(row.house_number or row.lon is not None for row in register):
        links = refine_links(links, register)
    elsewhere = "false"
    if ANY_TOWN in scopes:
        scope = scopes[ANY_TOWN]
        evidence = matcher.evidence(scope, streets_by_town[ANY_TOWN])
        # In a file that is mostly about other towns, a blank town is no sign of home.
        abroad = sum(len(streets_by_town[town]) for town in streets_by_town.keys() - scopes.keys())
        is_mixed = abroad > sum(len(streets_by_town[town]) for town in scopes)
        is_elsewhere = evidence.shows_elsewhere() or (is_mixed and not evidence.shows_home(1))
        elsewhere = _elsewhere(links, is_elsewhere, len(matcher.index(scope)))
    if other_places:  # with a position, the other records' positions decide
        named = f"lon IS NULL AND ending IN ({', '.join(map(literal, other_places))})"
        elsewhere = f"({elsewhere}) OR coalesce({named}, false)"
    codes = {code for verdict in verdicts.values() for code in verdict[3]}
    return _result(links, {code: matcher.names[code] for code in codes}, elsewhere)


def _parse(lead: str, parser: LeadParser, matcher: Matcher) -> Lead:
    """What looks like directions is kept if it is part of a name: `VIA CAPPONI, GINO`."""
    parsed, whole = parser.parse(lead), " ".join(lead.split()).strip(" ,")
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


def _apply_verdicts(parts: Table, leads: Table) -> Table:
    query = f"""
        SELECT ordinal, street, {_HOUSE_NUMBER} AS house_number, lon, lat, candidates, contenders,
            if(town = '', ending, NULL) AS ending,
            identity, is_known, false AS is_confirmed, NULL::DOUBLE[] AS derived,
            is_bare AND house_number IS NULL AND l.status = '{MATCHED}' AS is_place,
            if(is_place, '{REVIEW}', l.status) AS status,
            if(is_place, 'no street type and no house number', l.reason) AS reason,
            CASE WHEN l.status = '{MATCHED}' AND NOT is_place THEN contenders[1] END AS code
        FROM {parts} JOIN {leads} l USING (town, lead)"""
    return new_view(parts.con, query)


def _elsewhere(links: Table, is_elsewhere: bool, register_size: int) -> str:
    """SQL that is true of the records that name no town but are evidently from another."""
    counts = links.con.execute(f"""
        SELECT cell::BIGINT, min(lon), min(lat), count(*) FILTER (is_known), count(*)
        FROM (
            SELECT {_CELL} AS cell, identity, is_known, min(lon) AS lon, min(lat) AS lat
            FROM {links} WHERE identity IS NOT NULL AND lon IS NOT NULL GROUP BY ALL)
        GROUP BY cell""").fetchall()
    cells = [
        Cell(cell, lon, lat, Evidence.of(known, streets, register_size))
        for cell, lon, lat, known, streets in counts
    ]
    ids = literal(str(cells_elsewhere(cells, is_elsewhere)))
    return f"""identity IS NOT NULL AND NOT is_confirmed
        AND if(lon IS NULL, {is_elsewhere}, {_CELL} IN (SELECT unnest({ids}::BIGINT[])))"""


def _result(links: Table, names: dict[str, str], elsewhere: str) -> Table:
    named = table_of_rows(links.con, {"code": "VARCHAR", "name": "VARCHAR"}, names.items())
    query = f"""
        SELECT ordinal, nullif(street, '') AS street, house_number,
            if(is_out, NULL, code) AS street_code, if(is_out, NULL, name) AS street_name,
            if(is_out, '{NO_MATCH}', status) AS status,
            if(is_out, '{ELSEWHERE}', reason) AS reason,
            if(is_out, '[]', candidates) AS candidates,
            if(is_out, NULL, derived[1]) AS lon, if(is_out, NULL, derived[2]) AS lat
        FROM (SELECT *, {elsewhere} AS is_out FROM {links}) LEFT JOIN {named} USING (code)"""
    return new_table(links.con, query)
