"""What has been decided about streets, where it has yet to arrive, and the register to look in."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from siipipe import files, sql
from siipipe.build.recipe import todays_recipe
from siipipe.build.streets.link import load_register
from siipipe.errors import SiipipeError
from siipipe.operations.browsing.search import folded_sql, matches_sql, word_patterns
from siipipe.streets.decisions import list_decisions, read_decisions, record_decision
from siipipe.streets.names.parsing import spelling_key
from siipipe.table import table_of_rows
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.recipe import Recipe

_MOST_FOUND = 25


class Decision(NamedTuple):
    street: str
    code: str
    is_accepted: bool
    name: str | None  # the register's
    process: str  # one that uses this register


def decisions(workspace: WorkspaceFolder) -> list[Decision]:
    found = []
    for path, recipe in {one.paths["decisions"]: one for one in _with_decisions(workspace)}.items():
        names = {code: name for code, name, _ in _streets(recipe)}
        found += [
            Decision(street, code, is_accepted, names.get(code), recipe.process.name)
            for street, code, is_accepted in list_decisions(path)
        ]
    return sorted(found)


def undo(process: Process, street: str, code: str) -> None:
    """Unlike `decide`, this works when no record has the street any more."""
    if not (path := todays_recipe(process).paths.get("decisions")):
        return
    with files.lock(process.workspace.state / "street-decisions.lock"):
        known, key = read_decisions(path), spelling_key(street)
        kept = (sorted({*side.get(key, [])} - {code}) for side in (known.accepted, known.refused))
        record_decision(path, street, *kept)


def awaiting_decisions(workspace: WorkspaceFolder) -> list[str]:
    """The processes whose newest version was made before their register's latest decisions."""
    return [
        recipe.process.name
        for recipe in _with_decisions(workspace)
        if (history := History.of(recipe.process))
        and recipe.ingredients["decisions"]
        != Recipe.of_version(recipe.process, history.newest).ingredients.get("decisions")
    ]


def search_register(process: Process, typed: str, street: str) -> list[tuple[str, str, str | None]]:
    """Codes, names and towns that have the words typed; the most like `street` first."""
    with sql.connect() as con:
        columns = dict.fromkeys(("code", "name", "town"), "VARCHAR")
        register = table_of_rows(con, columns, _streets(todays_recipe(process)))
        text = folded_sql("concat_ws(' ', name, code)")
        has_words = " AND ".join(matches_sql(text, word) for word in word_patterns(typed)) or "true"
        likeness = f"jaro_similarity({folded_sql('name')}, {folded_sql(sql.literal(street))})"
        return con.execute(
            f"FROM {register} WHERE {has_words} ORDER BY {likeness} DESC, code LIMIT {_MOST_FOUND}"
        ).fetchall()


def _streets(recipe: Recipe) -> set[tuple[str, str, str | None]]:
    with sql.connect() as con:
        return {(row.code, row.name, row.town) for row in load_register(con, recipe) or []}


def _with_decisions(workspace: WorkspaceFolder) -> Iterator[Recipe]:
    if not (workspace.corrections / "streets").is_dir():
        return
    for name in workspace.process_names():
        with suppress(SiipipeError):  # its own pages say what is wrong with it
            if "decisions" in (recipe := todays_recipe(workspace.process(name))).paths:
                yield recipe
