"""Gives keyed records their derived columns and their streets."""

from siipipe.build.recipe import Setup
from siipipe.build.streets import link_streets
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.problems import Problem, find_problem
from siipipe.sql import Connection, literal, scalar
from siipipe.streets.matcher import ELSEWHERE, OTHER_TOWN, TOWN_UNKNOWN
from siipipe.streets.register import find_label
from siipipe.table import Table


def describe_records(semantics: Semantics, setup: Setup) -> list[Problem]:
    """Make the table `edition`, from the source's table and `keys`."""
    sheet, con = semantics.sheet, semantics.sheet.con
    columns = semantics.columns()
    con.execute(f"""
        CREATE OR REPLACE VIEW described AS
        SELECT ordinal, {", ".join(f"{sql} AS {name}" for name, sql in columns.items())},
            {sheet.source_columns()}, {sheet.lon} AS lon, {sheet.lat} AS lat,
            {sheet.edits_json(semantics.properties())} AS edits,
            {_town_code(semantics)} AS town_code
        FROM {sheet.table};
        CREATE OR REPLACE TABLE addresses AS
        SELECT ordinal, fullAddress AS address, coalesce(city, town_code) AS town,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat
        FROM described SEMI JOIN keys USING (ordinal)""")
    links = link_streets(Table(con, "addresses"), setup)
    con.execute(f"""
        CREATE OR REPLACE TABLE edition AS
        SELECT key, described.* EXCLUDE (city, town_code, province, lon, lat),
            coalesce(city, {literal(setup.recipe.city)}) AS city,
            coalesce(province, {literal(setup.recipe.province)}) AS province,
            coalesce(described.lon, round(link.lon, 7)::VARCHAR) AS lon,
            coalesce(described.lat, round(link.lat, 7)::VARCHAR) AS lat,
            CASE WHEN link.lon IS NOT NULL THEN 'street register' END AS positionOrigin,
            link.street AS streetAddress, link.house_number AS civic, link.status AS streetStatus,
            link.street_code AS cod_toponimo, link.street_name AS address_syn
        FROM described JOIN keys USING (ordinal)
        LEFT JOIN {links} AS link USING (ordinal)""")
    con.execute(f"DROP TABLE {sheet.table}")
    return _record_problems(con, links)


def _town_code(semantics: Semantics) -> str:
    """A regional list may give only codes. One code throughout says nothing, unlike a name."""
    label = find_label(semantics.labels, "town_code")
    if not label:
        return "NULL"
    sheet = semantics.sheet
    code = f"nullif(regexp_extract({sheet.values[label]}, '^([A-Z][0-9]{{3}}|[0-9]{{4,6}})$'), '')"
    has_several = scalar(sheet.con, f"SELECT min({code}) <> max({code}) FROM {sheet.table}")
    return code if has_several else "NULL"


_UNLINKED = {
    "addresses not linked, as no `city` says which town the register covers": [TOWN_UNKNOWN],
    "addresses not linked, as they are not in the register's town": [OTHER_TOWN, ELSEWHERE],
}


def _record_problems(con: Connection, street_links: Table) -> list[Problem]:
    records = "SELECT ordinal, concat_ws(' ', key, fullAddress, city) AS example FROM edition"
    problems = find_problem(con, "records with no position", f"{records} WHERE lon IS NULL")
    for what, reasons in _UNLINKED.items():
        links = f"FROM {street_links} WHERE reason IN ({', '.join(map(literal, reasons))})"
        problems += find_problem(con, what, f"{records} SEMI JOIN ({links}) USING (ordinal)")
    return problems + find_problem(
        con, "streets to review", f"{records} WHERE streetStatus = 'review'"
    )
