"""The staging table: stored records as the flat rows that a model reads."""

from itertools import pairwise

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.records.flat import REMOVED_COLUMN, field_columns, flat_sql
from siipipe.records.labels import require_label
from siipipe.records.templates import FIELD, template_fields
from siipipe.sql import Connection
from siipipe.table import Table, new_view
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe

DEPRECATED_COLUMN = "siipipe_deprecated"


def staging_rows(stored: Table, recipe: Recipe, labels: list[str], history: History) -> Table:
    wanted, extra = "change <> 'removed'", {}
    if recipe.settings.on_delete == "deprecate":
        # A record that a new `key` or `where` took away was not withdrawn by its publisher.
        withdrawals = [
            after.name
            for before, after in pairwise(history.versions)
            if before.manifest.selection_digest == after.manifest.selection_digest
        ]
        wanted += f" OR version IN ({', '.join(map(sql.literal, [*withdrawals, None]))})"
        time = "concat(version[:13], ':', version[14:15], ':', version[16:], 'Z')"
        extra[REMOVED_COLUMN] = f"CASE WHEN change = 'removed' THEN {time} END"
        extra[DEPRECATED_COLUMN] = "CASE WHEN change = 'removed' THEN 'true' END"
    rows = flat_sql(f"{stored} WHERE {wanted}", labels, extra)
    if recipe.settings.iri:
        rows = _named_by_iri(stored.con, rows, recipe.settings.iri, labels, bool(extra))
    return new_view(stored.con, rows)


def iri_over_columns(iri: str, labels: list[str]) -> str:
    """The `iri` template, with the staging table's names for its fields."""
    columns = field_columns(labels)
    return FIELD.sub(lambda field: f"{{{columns[require_label(field[1], labels, 'iri')]}}}", iri)


def iri_name_sql(iri: str, labels: list[str]) -> str:
    parts = FIELD.split(iri_over_columns(iri, labels))
    return " || ".join(
        sql.identifier(part) if index % 2 else sql.literal(part) for index, part in enumerate(parts)
    )


def _named_by_iri(
    con: Connection, rows: str, iri: str, labels: list[str], has_removed: bool
) -> str:
    """As in Km4City's own jobs, FinalKey is then the service's name under `base_iri`."""
    name = iri_name_sql(iri, labels)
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
