"""Links a process's addresses to its register, which the table `toponimo` holds."""

import hashlib
from pathlib import Path

from siipipe import files
from siipipe.build.streets.register_file import read_boundary, read_streets
from siipipe.sql import Connection, literal
from siipipe.stores.opening import open_database
from siipipe.streets.decisions import Decisions, read_decisions
from siipipe.streets.details import Details, details_by_code
from siipipe.streets.extent import outside_boundary
from siipipe.streets.linking import link_addresses
from siipipe.streets.matcher import ELSEWHERE, OTHER_TOWN
from siipipe.streets.register import RegisterRow, street_languages
from siipipe.streets.towns import is_town_code
from siipipe.table import Table, new_view
from siipipe.workspace.recipe import Recipe


def link_streets(addresses: Table, recipe: Recipe) -> Table:
    con, paths = addresses.con, recipe.paths
    register = load_register(con, recipe)
    return link_addresses(
        addresses,
        register,
        register_town(recipe),
        read_decisions(paths["decisions"]) if "decisions" in paths else Decisions(),
        Path(recipe.ingredients["register"].name).stem if "register" in paths else "",
        street_languages(register or [], recipe.languages if recipe.settings.language else ()),
        read_boundary(con, paths["boundary"]) if "boundary" in paths else (),
    )


def outside_default_city(addresses: Table, links: Table, recipe: Recipe) -> Table:
    """The `ordinal` of each record that the register or the boundary shows to be elsewhere."""
    con, paths = addresses.con, recipe.paths
    if not recipe.city or register_town(recipe) != recipe.city:
        return new_view(con, f"SELECT ordinal FROM {addresses} LIMIT 0")
    reasons = ", ".join(map(literal, (OTHER_TOWN, ELSEWHERE)))
    query = f"SELECT ordinal FROM {links} WHERE reason IN ({reasons})"
    only_placed = new_view(con, f"FROM {addresses} WHERE address IS NULL AND lon IS NOT NULL")
    if "boundary" in paths and only_placed.count():
        is_outside = outside_boundary(only_placed, read_boundary(con, paths["boundary"]))
        query += f" UNION ALL SELECT ordinal FROM {only_placed} WHERE {is_outside}"
    return new_view(con, query)


def load_register(
    con: Connection, recipe: Recipe, limit: int | None = None
) -> list[RegisterRow] | None:
    """A register's file is read once, and then kept in the database."""
    ingredient, path = recipe.ingredients.get("register"), recipe.paths.get("register")
    if not ingredient:
        return None
    if path and recipe.is_preview:
        return read_streets(con, path, recipe.register_crs, recipe.languages).rows[:limit]
    digest = _digest(recipe)
    with open_database(recipe.process.workspace) as database:
        name = ingredient.name
        rows = database.streets(name, digest, limit) if path else database.existing_streets()
    if path and not (rows and _details_file(recipe).exists()):
        streets = read_streets(con, path, recipe.register_crs, recipe.languages)
        rows = list(streets.rows)
        files.write_json(_details_file(recipe), details_by_code(streets))
        with open_database(recipe.process.workspace) as database:
            database.replace_streets(name, digest, rows)
    return [RegisterRow(*row) for row in rows[:limit]]


def street_details(con: Connection, recipe: Recipe) -> dict[str, Details]:
    """Each street's town, by name, and its geometry."""
    details = files.read_disposable(_details_file(recipe), dict[str, Details])
    if details is None and (path := recipe.paths.get("register")):
        details = details_by_code(read_streets(con, path, recipe.register_crs, recipe.languages))
    if details is None:
        details = {row.code: Details(row.town, None) for row in load_register(con, recipe) or []}
    has_one_town = len({one.town for one in details.values()} - {None}) < 2
    stated = register_town(recipe) if has_one_town else None
    return {
        code: one if one.town and not is_town_code(one.town) else one._replace(town=stated)
        for code, one in details.items()
    }


def register_town(recipe: Recipe) -> str | None:
    """The `city` that stands beside `streets`, in the process file or in luigi.cfg."""
    settings, defaults = recipe.settings, recipe.process.workspace.settings.process_defaults
    if settings.streets in (True, defaults.get("streets")):
        return recipe.city
    return settings.city if "{" not in (settings.city or "") else None


def _digest(recipe: Recipe) -> str:
    """Of all that shapes the register's rows."""
    roles = [role for role in recipe.ingredients if role.startswith(("register", "language "))]
    parts = [recipe.ingredients[role].sha256 for role in roles]
    parts += [str(recipe.output_format), recipe.register_crs or ""]
    return hashlib.sha256(":".join(parts).encode()).hexdigest()


def _details_file(recipe: Recipe) -> Path:
    return recipe.process.workspace.state / "streets" / f"{_digest(recipe)}.json"
