"""Gives keyed records their derived columns and their streets."""

from siipipe.build.streets.link import link_streets, outside_default_city, register_town
from siipipe.records.labels import with_role
from siipipe.records.meaning.semantics import Semantics
from siipipe.records.problems import Problem, find_problem
from siipipe.sql import literal, scalar
from siipipe.streets.matcher import ELSEWHERE, OTHER_TOWN, TOWN_UNKNOWN
from siipipe.streets.names.words import street_words
from siipipe.streets.register import label_for_roles
from siipipe.streets.towns import town_column
from siipipe.table import Table, new_table, new_table_in_slices, slices
from siipipe.workspace.recipe import Recipe


def derive(semantics: Semantics, keys: Table, recipe: Recipe) -> tuple[Table, list[Problem]]:
    """The records in the stored shape, each also with its `ordinal`."""
    sheet, con = semantics.sheet, keys.con
    columns = ", ".join(f"{sql} AS {name}" for name, sql in semantics.columns().items())
    described = f"""(
        SELECT ordinal, {columns},
            {sheet.source_columns()}, {sheet.lon} AS lon, {sheet.lat} AS lat,
            {sheet.edits_json(semantics.properties())} AS edits,
            coalesce({_town_code(semantics)}, {_unlabelled_town(semantics, recipe)}) AS town_code
        FROM {sheet.table}) AS described"""
    address_rows = f"""
        SELECT ordinal, fullAddress AS address, coalesce(city, town_code) AS town,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat
        FROM {described} SEMI JOIN {keys} USING (ordinal)"""
    addresses = new_table(con, address_rows)
    links = link_streets(addresses, recipe)
    is_outside = f"ordinal IN (FROM {outside_default_city(addresses, links, recipe)})"
    query = f"""SELECT key, described.* EXCLUDE (city, town_code, province, lon, lat),
            coalesce(city, if({is_outside}, NULL, {literal(recipe.city)})) AS city,
            coalesce(province, if({is_outside}, NULL, {literal(recipe.province)})) AS province,
            coalesce(described.lon, round(link.lon, 7)::VARCHAR) AS lon,
            coalesce(described.lat, round(link.lat, 7)::VARCHAR) AS lat,
            CASE WHEN link.lon IS NOT NULL THEN 'street register' END AS positionOrigin,
            link.street AS streetAddress, link.house_number AS civic, link.status AS streetStatus,
            link.street_code AS cod_toponimo, link.street_name AS address_syn
        FROM {described} JOIN {keys} USING (ordinal) LEFT JOIN {links} AS link USING (ordinal)"""
    parts = slices(sheet.table, "strlen(wkt)")
    records = new_table_in_slices(con, (f"FROM ({query}) WHERE {part}" for part in parts))
    return records, _record_problems(records, links)


def _town_code(semantics: Semantics) -> str:
    """A regional list may give only codes. One code throughout says nothing, unlike a name."""
    label = label_for_roles(semantics.labels, "town_code")
    if not label:
        return "NULL"
    sheet = semantics.sheet
    code = f"nullif(regexp_extract({sheet.values[label]}, '^([A-Z][0-9]{{3}}|[0-9]{{4,6}})$'), '')"
    has_several = scalar(sheet.table.con, f"SELECT min({code}) <> max({code}) FROM {sheet.table}")
    return code if has_several else "NULL"


def _unlabelled_town(semantics: Semantics, recipe: Recipe) -> str:
    """A field of towns under another label, such as LOCALITA. It decides only what is linked."""
    has_town = semantics.rules.city is not None or with_role(
        "city", semantics.labels, recipe.languages
    )
    if has_town or "register" not in recipe.ingredients:
        return "NULL"
    sheet = semantics.sheet
    free = {label: sheet.values[label] for label in semantics.labels if label not in semantics.used}
    label = town_column(
        sheet.table.with_fields(free), register_town(recipe), street_words(recipe.languages)
    )
    return free[label] if label else "NULL"


_UNLINKED = {
    "addresses not linked, as no `city` says which town the register covers": [TOWN_UNKNOWN],
    "addresses not linked, as they are not in the register's town": [OTHER_TOWN, ELSEWHERE],
}


def _record_problems(table: Table, street_links: Table) -> list[Problem]:
    con = table.con
    records = f"SELECT ordinal, concat_ws(' ', key, fullAddress, city) AS example FROM {table}"
    problems = find_problem(con, "records with no position", f"{records} WHERE lon IS NULL")
    for what, reasons in _UNLINKED.items():
        links = f"FROM {street_links} WHERE reason IN ({', '.join(map(literal, reasons))})"
        problems += find_problem(con, what, f"{records} SEMI JOIN ({links}) USING (ordinal)")
    return problems + find_problem(
        con, "streets to review", f"{records} WHERE streetStatus = 'review'"
    )
