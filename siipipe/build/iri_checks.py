"""Checks a version's IRIs against those of the version before it, and of other processes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec.structs import replace

from siipipe import files
from siipipe.build.record_iris import has_own_namespace, heeds_iri_setting, key_template, with_iris
from siipipe.build.records.keyed import Records
from siipipe.errors import SiipipeError
from siipipe.records.identity.renaming import renamed_objection, renaming_objections
from siipipe.records.identity.shared_iris import Clash, clashes
from siipipe.records.labels import find_label
from siipipe.records.stored import StoredRecords
from siipipe.records.templates import template_fields
from siipipe.table import Table, new_view
from siipipe.wording import counted
from siipipe.workspace.history import History
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.recipe import Recipe


def iri_objections(
    history: History, recipe: Recipe, earlier: StoredRecords, records: Records
) -> list[str]:
    """Why these records should wait for `approve`. An IRI that another process has is refused."""
    old = Recipe.of_version(history.process, history.newest) if history else recipe
    before = after = None
    if not has_own_namespace(recipe) or key_template(recipe) != key_template(old):
        after = with_iris(records.table, recipe, records.all_labels)
        before = _live_iris(history, earlier.live) if history and after else None
    _refuse_shared_iris(history, recipe, records, before, after)
    found = _renamings(old, recipe, earlier, records, (before, after)) if history else []
    if found and old.digest != recipe.digest:
        found.append("if the changed settings are the cause, undoing them keeps the IRIs")
    return found


def _renamings(
    old: Recipe,
    recipe: Recipe,
    earlier: StoredRecords,
    records: Records,
    iris: tuple[Table | None, Table | None],
) -> list[str]:
    """Records are followed by their IRIs or, where those are just their keys, by their keys."""
    (before, after), key = iris, recipe.settings.key
    # A key that is no longer declared is inherited, so that is no new key.
    is_new_key = bool(key) and key != old.settings.key
    is_by_key = key_template(recipe) and key_template(recipe) == key_template(old)
    if is_by_key or not (before and after):
        if not key:
            return []
        before, after = _by_key(earlier.every, "change = 'removed'"), _by_key(records.table)
    elif not is_new_key and (renamed := _renamed_under_one_key(before, after)):
        return renamed
    made_of = [] if is_new_key else [*key, *template_fields(recipe.settings.iri)]
    ignored = {*records.roles.ignored, *(find_label(one, records.labels) or one for one in made_of)}
    return renaming_objections(before, after, replace(records.roles, ignored=ignored), is_new_key)


def _by_key(records: Table, is_removed: str = "false") -> Table:
    return new_view(records.con, f"SELECT *, key AS id, {is_removed} AS is_removed FROM {records}")


def _live_iris(history: History, live: Table) -> Table | None:
    """By the newest recipe or, if that is faulty, by the last one that made a graph."""
    last_graph = history.graphs[-1].name if history.graphs else None
    for version in (history.newest, *(one for one in history.versions if one.name == last_graph)):
        recipe = Recipe.of_version(history.process, version)
        if found := with_iris(live, recipe, history.newest.manifest.all_labels):
            return found
    return None


def _renamed_under_one_key(before: Table, after: Table) -> list[str]:
    renamed = before.con.execute(f"""
        SELECT count(*) OVER (), old.id, new.id FROM {before} AS old JOIN {after} AS new USING (key)
        WHERE old.id <> new.id ORDER BY key LIMIT 1""")
    return [renamed_objection(*row) for row in renamed.fetchall()]


def naming_lock(recipe: Recipe) -> AbstractContextManager[object]:
    """Processes that could give one IRI take turns, so that the second sees the first."""
    if has_own_namespace(recipe):
        return nullcontext()
    return files.lock(recipe.process.workspace.state / "iris.lock")


def _refuse_shared_iris(
    history: History, recipe: Recipe, records: Records, before: Table | None, after: Table | None
) -> None:
    con = records.table.con
    for other, its_recipe in _rivals(recipe):
        ours = after or with_iris(records.table, recipe, records.all_labels)
        theirs = _live_iris(other, other.records(con).live)
        if ours and before and history.versions[0].name < other.versions[0].name:
            # The first process keeps the IRIs that it has given already.
            ours = new_view(con, f"FROM {ours} ANTI JOIN {before} USING (id)")
        is_meant = bool(recipe.settings.iri and its_recipe.settings.iri)
        if ours and theirs and (found := clashes(ours, theirs, is_meant)):
            raise SiipipeError(_clash_message(recipe, records.labels, other.process.name, found))


def _rivals(recipe: Recipe) -> Iterator[tuple[History, Recipe]]:
    """The other processes whose IRIs could be among this one's."""
    own, is_apart = recipe.process, has_own_namespace(recipe)
    for process in own.workspace.choose():
        # A process that cannot be read says so in its own run.
        with suppress(SiipipeError, OSError):
            # Only another's `iri` reaches into a process's own names, and that is quickly seen.
            if process == own or (is_apart and f"{own.name}/" not in files.read_text(process.file)):
                continue
            if not (process.current.exists() or read_process_file(process).enabled):
                continue
            history = History.of(process)
            other = Recipe.of_version(process, history.newest)
            reaches_in = (recipe.settings.iri or "").startswith(f"{process.name}/")
            if reaches_in or not has_own_namespace(other):
                yield history, other


def _clash_message(recipe: Recipe, labels: list[str], other: str, found: list[Clash]) -> str:
    name, first = recipe.process.name, found[0]
    fields = "_".join(f"{{{label}}}" for label in recipe.settings.key) or "{A_UNIQUE_FIELD}"
    advice = f'Give this process IRIs of its own, with iri = "{name}_{fields}" in {name}.toml.'
    if not heeds_iri_setting(recipe, labels):
        advice = (
            f"Its model names them by a field, which `iri` cannot change: put {name}/ before that"
            f" field in the rr:template of {recipe.model.name}."
        )
    return (
        f"The process {other} gives {counted(len(found), 'IRI')} of these records to other things:"
        f" {first.iri} is {first.theirs} there, and would be {first.ours} here. {advice}"
    )
