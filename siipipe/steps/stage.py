"""The steps HBaseLoaded and Staged: the record store catches up, and fills the staging table."""

from itertools import pairwise

from siipipe import sql
from siipipe.build.recipe import Recipe, kept_recipe
from siipipe.errors import SiipipeError
from siipipe.records.flat import REMOVED_COLUMN, field_columns, flat_sql
from siipipe.records.labels import require_label
from siipipe.records.templates import FIELD, template_fields
from siipipe.runs.run import Receipt, Run
from siipipe.sql import Connection
from siipipe.stores.opening import open_records, open_staging
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import Edition, editions, newest_edition

DEPRECATED_COLUMN = "siipipe_deprecated"


def store_records(run: Run) -> Receipt:
    with open_records(run.process.workspace) as store:
        written = store.versions(run.process.name)
        missing = [edition for edition in editions(run.process) if edition.name not in written]
        for edition in missing:
            store.append(run.process.name, edition.name, edition.changes)
    return Receipt(f"versions stored: {len(missing)}")


def unmapped_edition(process: Process) -> Edition | None:
    """The newest version, if it has no triples yet."""
    newest = newest_edition(process)
    return newest if newest and not (process.triples / newest.name).exists() else None


def stage(run: Run) -> Receipt:
    edition = unmapped_edition(run.process)
    if not edition:
        return Receipt("unchanged")
    with open_staging(run.process.workspace) as staging:
        if staging.version(run.process.name) == edition.name:
            return Receipt("staged already")
    store_records(run)  # another run may have made this version a moment ago
    history, workspace = editions(run.process), run.process.workspace
    with sql.connect(run.folder) as con:
        with open_records(workspace) as store:
            store.read(run.process.name, [version.name for version in history], con, "stored")
        _check_count(con, run.process, edition)
        labels = edition.manifest.all_labels
        make_staging_view(con, kept_recipe(edition), labels, history)
        with open_staging(workspace) as staging:
            return Receipt(f"rows: {staging.fill(run.process.name, edition.name, con, 'to_stage')}")


def _check_count(con: Connection, process: Process, edition: Edition) -> None:
    count = sql.scalar(con, "SELECT count(*) FROM stored WHERE change <> 'removed'")
    if count != edition.manifest.outline.records:
        raise SiipipeError(
            f"The record store has {count} records, and version {edition.name} has"
            f" {edition.manifest.outline.records}. Repair it with `siipipe reload {process.name}`."
        )


def make_staging_view(
    con: Connection, recipe: Recipe, labels: list[str], history: list[Edition]
) -> None:
    """Make `to_stage` from the table `stored`."""
    wanted, extra = "change <> 'removed'", {}
    if recipe.settings.on_delete == "deprecate":
        # A record that a new `key` or `where` took away was not withdrawn by its publisher.
        real = [
            after.name
            for before, after in pairwise(history)
            if before.manifest.selection_digest == after.manifest.selection_digest
        ]
        wanted += f" OR version IN ({', '.join(map(sql.literal, [*real, None]))})"
        time = "concat(version[:13], ':', version[14:15], ':', version[16:], 'Z')"
        extra[REMOVED_COLUMN] = f"CASE WHEN change = 'removed' THEN {time} END"
        extra[DEPRECATED_COLUMN] = "CASE WHEN change = 'removed' THEN 'true' END"
    rows = flat_sql(f"stored WHERE {wanted}", labels, extra)
    if recipe.settings.iri:
        rows = _named_by_iri(con, rows, recipe.settings.iri, labels, bool(extra))
    con.execute(f"CREATE OR REPLACE VIEW to_stage AS {rows}")


def iri_over_columns(iri: str, labels: list[str]) -> str:
    """The `iri` template, with the staging table's names for its fields."""
    columns = field_columns(labels)
    return FIELD.sub(lambda field: f"{{{columns[require_label(field[1], labels, 'iri')]}}}", iri)


def _named_by_iri(
    con: Connection, rows: str, iri: str, labels: list[str], has_removed: bool
) -> str:
    """As in Km4City's own jobs, FinalKey is then the service's name under `base_iri`."""
    parts = FIELD.split(iri_over_columns(iri, labels))
    name = " || ".join(
        sql.identifier(part) if index % 2 else sql.literal(part) for index, part in enumerate(parts)
    )
    if has_removed:  # of the records that have had a name, the present or last one keeps it
        rows = (
            f"SELECT * FROM ({rows}) QUALIFY {REMOVED_COLUMN} IS NULL OR ({name} IS NOT NULL AND"
            f" row_number() OVER (PARTITION BY {name} ORDER BY {REMOVED_COLUMN} DESC NULLS FIRST,"
            " FinalKey) = 1)"
        )
    faults = con.execute(
        f"SELECT {name}, min(FinalKey), max(FinalKey) FROM ({rows}) GROUP BY 1"
        f" HAVING count(*) > 1 OR count({name}) = 0 ORDER BY 2 LIMIT 1"
    ).fetchall()
    for shared, first, last in faults:
        fields = ", ".join(template_fields(iri))
        fault = f"gives {first} and {last} one name, {shared}" if shared else f"cannot name {first}"
        raise SiipipeError(f"`iri` {fault}. Each record needs values of its own in {fields}.")
    return f"SELECT * REPLACE ({name} AS FinalKey) FROM ({rows})"
