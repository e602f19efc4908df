"""Link a table of addresses to a street register. Python sees each distinct spelling once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from siipipe.languages.language import Language
from siipipe.sql import literal
from siipipe.streets.addresses import adopt_trailing_towns, split_addresses
from siipipe.streets.decisions import Decisions
from siipipe.streets.extent import outside_boundary, outside_by_evidence
from siipipe.streets.leads import LeadParser
from siipipe.streets.matcher import (
    ACCEPTED,
    ANY_TOWN,
    ELSEWHERE,
    MATCHED,
    NO_MATCH,
    REVIEW,
    Matcher,
)
from siipipe.streets.names.parsing import has_type
from siipipe.streets.names.words import street_words
from siipipe.streets.positions import refine_links
from siipipe.streets.register import RegisterRow, label_for_roles, street_languages
from siipipe.streets.towns import town_key, towns_mentioned
from siipipe.table import Table, new_table, new_view, table_of_rows

ADDRESS_COLUMNS = {
    "ordinal": "BIGINT",
    "address": "VARCHAR",
    "town": "VARCHAR",
    "lon": "DOUBLE",
    "lat": "DOUBLE",
}

_LEAD_COLUMNS = {
    "town": "VARCHAR",
    "lead": "VARCHAR",
    "street": "VARCHAR",
    "owns_number": "BOOLEAN",
    "no_number": "VARCHAR",
    "letter": "VARCHAR",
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
_HOUSE_NUMBER = "coalesce(front || letter, if(owns_number, number, no_number))"


def town_label(labels: list[str], languages: tuple[Language, ...] = ()) -> str | None:
    return label_for_roles(labels, "city", "town_code", languages=languages)


def link_addresses(
    addresses: Table,
    register: list[RegisterRow] | None,
    register_town: str | None,
    decisions: Decisions,
    register_name: str = "",
    languages: tuple[Language, ...] = (),
    boundary: Sequence[str] = (),
) -> Table:
    """A link for each address. `addresses` has ADDRESS_COLUMNS.

    Failing `register_town`, the name of the register's file may say which town it covers. Without
    `languages`, they are told from the register. `boundary` is the WKT of the town's areas.
    """
    words = street_words(languages or street_languages(register or []))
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
    return _match(
        parts, register, Matcher(register, register_town, decisions, words), doubtful, boundary
    )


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
    parts: Table,
    register: list[RegisterRow],
    matcher: Matcher,
    other_places: list[str],
    boundary: Sequence[str],
) -> Table:
    leads = parts.con.execute(f"SELECT DISTINCT town, lead FROM {parts}").fetchall()
    parser = LeadParser(matcher.words, matcher.index(ANY_TOWN), matcher.town)
    parsed = {lead: parser.parse(lead) for lead in {lead for _, lead in leads}}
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
    is_elsewhere = _is_from_elsewhere(matcher, streets_by_town, scopes)
    unplaced = f"{is_elsewhere} AND identity IS NOT NULL"
    if other_places:
        unplaced += f" OR coalesce(ending IN ({', '.join(map(literal, other_places))}), false)"
    placed = "false"
    if boundary:
        placed = outside_boundary(links, boundary)
    elif ANY_TOWN in scopes:
        placed = outside_by_evidence(links, is_elsewhere, len(matcher.index(scopes[ANY_TOWN])))
    elsewhere = f"if(lon IS NULL, {unplaced}, {placed})"
    codes = {code for verdict in verdicts.values() for code in verdict[3]}
    return _result(links, {code: matcher.names[code] for code in codes}, elsewhere)


def _is_from_elsewhere(
    matcher: Matcher, streets_by_town: dict[str, set[str]], scopes: dict[str, str]
) -> bool:
    """Whether the records that name no town are, taken together, from another."""
    if ANY_TOWN not in scopes:
        return False
    evidence = matcher.evidence(scopes[ANY_TOWN], streets_by_town[ANY_TOWN])
    # In a file that is mostly about other towns, a blank town is no sign of home.
    abroad = sum(len(streets_by_town[town]) for town in streets_by_town.keys() - scopes.keys())
    is_mixed = abroad > sum(len(streets_by_town[town]) for town in scopes)
    return evidence.shows_elsewhere() or (is_mixed and not evidence.shows_home(1))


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
        is_bare = (
            street.isalpha() and verdict.reason != ACCEPTED and not has_type(street, matcher.words)
        )
        identity = matcher.identity(scope, street) if town == ANY_TOWN else None
        yield street, (*verdict, is_bare, identity, identity in matcher.names)


def _apply_verdicts(parts: Table, leads: Table) -> Table:
    query = f"""
        SELECT ordinal, town, street, {_HOUSE_NUMBER} AS house_number, lon, lat,
            candidates, contenders, if(town = '', ending, NULL) AS ending,
            identity, is_known, false AS is_confirmed, NULL::DOUBLE[] AS derived,
            is_bare AND house_number IS NULL AND l.status = '{MATCHED}' AS is_place,
            if(is_place, '{REVIEW}', l.status) AS status,
            if(is_place, 'no street type and no house number', l.reason) AS reason,
            CASE WHEN l.status = '{MATCHED}' AND NOT is_place THEN contenders[1] END AS code
        FROM {parts} JOIN {leads} l USING (town, lead)"""
    return new_view(parts.con, query)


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
