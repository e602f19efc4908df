"""Links a process's addresses to its register, which the table `toponimo` holds."""

from siipipe.build.register_file import read_register
from siipipe.sql import Connection
from siipipe.stores.opening import open_database
from siipipe.streets.decisions import Decisions, read_decisions
from siipipe.streets.linking import link_addresses
from siipipe.streets.register import RegisterRow, street_languages
from siipipe.table import Table
from siipipe.workspace.recipe import Recipe


def link_streets(addresses: Table, recipe: Recipe) -> Table:
    path = recipe.paths.get("decisions")
    decisions = read_decisions(path) if path else Decisions()
    name = recipe.paths["register"].stem if "register" in recipe.paths else ""
    register = load_register(addresses.con, recipe)
    languages = street_languages(
        register or [], recipe.languages if recipe.settings.language else ()
    )
    return link_addresses(addresses, register, register_town(recipe), decisions, name, languages)


def load_register(
    con: Connection, recipe: Recipe, limit: int | None = None
) -> list[RegisterRow] | None:
    """A register's file is read once, and then kept in the database."""
    ingredient, path = recipe.ingredients.get("register"), recipe.paths.get("register")
    if not ingredient:
        return None
    if path and recipe.is_preview:
        return read_register(con, path, recipe.register_crs, recipe.languages)[:limit]
    digest = f"{ingredient.sha256}:{recipe.output_format}:{recipe.register_crs or ''}"
    for role, other in recipe.ingredients.items():
        digest += f":{other.sha256[:8]}" if role.startswith("language ") else ""
    with open_database(recipe.process.workspace) as database:
        rows = (
            database.streets(ingredient.name, digest, limit)
            if path
            else database.existing_streets()
        )
    if path and not rows:
        rows = list(read_register(con, path, recipe.register_crs, recipe.languages))
        with open_database(recipe.process.workspace) as database:
            database.replace_streets(ingredient.name, digest, rows)
    return [RegisterRow(*row) for row in rows[:limit]]


def register_town(recipe: Recipe) -> str | None:
    """The `city` that stands beside `streets`, in the process file or in luigi.cfg."""
    settings, defaults = recipe.settings, recipe.process.workspace.settings.process_defaults
    if settings.streets in (True, defaults.get("streets")):
        return recipe.city
    return settings.city if "{" not in (settings.city or "") else None
