"""Links a process's addresses to its register, which the table `toponimo` holds."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from siipipe.build.recipe import Setup
from siipipe.sql import Connection
from siipipe.stores.opening import open_database
from siipipe.table import Table
from siipipe.workspace.layout import WorkspaceFolder

if TYPE_CHECKING:
    from siipipe.streets.register import RegisterRow


def existing_register_digest(workspace: WorkspaceFolder) -> str | None:
    if not workspace.settings.database:  # an embedded database has no tables but siipipe's own
        return None
    with open_database(workspace) as database:
        rows = sorted(map(repr, database.existing_streets()))
    return hashlib.sha256("".join(rows).encode()).hexdigest() if rows else None


def load_register(con: Connection, setup: Setup) -> list[RegisterRow] | None:
    from siipipe.build.register_file import read_register
    from siipipe.streets.register import RegisterRow

    ingredient = setup.recipe.ingredients.get("register")
    if not ingredient:
        return None
    path = setup.paths.get("register")
    if path and setup.is_trial:
        return read_register(con, path, setup.recipe.register_crs)
    digest = f"{ingredient.sha256}:{setup.recipe.output_format}:{setup.recipe.register_crs or ''}"
    with open_database(setup.process.workspace) as database:
        rows = database.streets(ingredient.name, digest) if path else database.existing_streets()
    if path and not rows:
        rows = list(read_register(con, path, setup.recipe.register_crs))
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


def link_streets(addresses: Table, setup: Setup) -> Table:
    from siipipe.streets.decisions import Decisions, read_decisions
    from siipipe.streets.linking import link_addresses

    path = setup.paths.get("decisions")
    decisions = read_decisions(path) if path else Decisions()
    name = setup.paths["register"].stem if "register" in setup.paths else ""
    return link_addresses(
        addresses, load_register(addresses.con, setup), register_town(setup), decisions, name
    )
