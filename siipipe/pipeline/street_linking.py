"""Links a process's addresses to its register, which the table `toponimo` holds."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from siipipe.pipeline.recipes import Setup
from siipipe.stores.opening import open_database
from siipipe.workspace.layout import Workspace

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from siipipe.streets.register import RegisterRow


def existing_register_digest(workspace: Workspace) -> str | None:
    if not workspace.settings.database:  # an embedded database has no tables but siipipe's own
        return None
    with open_database(workspace) as database:
        rows = sorted(map(repr, database.existing_streets()))
    return hashlib.sha256("".join(rows).encode()).hexdigest() if rows else None


def load_register(setup: Setup, con: DuckDBPyConnection | None = None) -> list[RegisterRow] | None:
    from siipipe.pipeline.register_file import read_register
    from siipipe.streets.register import RegisterRow

    ingredient = setup.recipe.ingredients.get("register")
    if not ingredient:
        return None
    path = setup.paths.get("register")
    if path and setup.is_trial:
        return read_register(path, setup.recipe.register_crs, con)
    digest = f"{ingredient.sha256}:{setup.recipe.output_format}:{setup.recipe.register_crs or ''}"
    with open_database(setup.process.workspace) as database:
        rows = database.streets(ingredient.name, digest) if path else database.existing_streets()
    if path and not rows:
        rows = list(read_register(path, setup.recipe.register_crs, con))
        with open_database(setup.process.workspace) as database:
            database.replace_streets(ingredient.name, digest, rows)
    return [RegisterRow(*row) for row in rows]


def register_town(setup: Setup) -> str | None:
    """The `city` that stands beside `streets`, in the process file or in luigi.cfg."""
    own_city = setup.settings.city if "{" not in (setup.settings.city or "") else None
    if setup.settings.streets in (
        True,
        setup.process.workspace.settings.process_defaults.get("streets"),
    ):
        return setup.recipe.city
    return own_city


def link_streets(con: DuckDBPyConnection, setup: Setup) -> None:
    """Reads the table `addresses` and makes `street_links`."""
    from siipipe.streets.decisions import Decisions, read_decisions
    from siipipe.streets.linking import link_addresses

    path = setup.paths.get("decisions")
    decisions = read_decisions(path) if path else Decisions()
    name = setup.paths["register"].stem if "register" in setup.paths else ""
    link_addresses(con, load_register(setup, con), register_town(setup), decisions, name)
