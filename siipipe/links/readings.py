"""A file's rows in the shape that linking takes, for files that are no process yet."""

from siipipe.records.templates import template_sql
from siipipe.sql import literal
from siipipe.table import Table, new_view


def records_of(source: Table, key: str, name: str | None, address: str | None) -> Table:
    """`source` is a reader's table, `key` is SQL, and the other two are templates."""
    members = ", ".join(f"{literal(label)}, {value}" for label, value in source.fields.items())
    return new_view(
        source.con,
        f"""SELECT ({key})::VARCHAR AS key, {template_sql(name, source.fields.__getitem__)} AS name,
            {template_sql(address, source.fields.__getitem__)} AS address,
            lon::DOUBLE AS lon, lat::DOUBLE AS lat, wkt, json_object({members})::VARCHAR AS fields
        FROM {source}""",
    )
