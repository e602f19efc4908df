"""Link a table of addresses to a street register."""

from __future__ import annotations

from typing import TYPE_CHECKING

from siipipe.sql import create_table
from siipipe.streets.decisions import Decisions
from siipipe.streets.register import RegisterRow

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def link_addresses(
    con: DuckDBPyConnection,
    register: list[RegisterRow] | None,
    register_town: str | None,
    decisions: Decisions,
) -> None:
    """Make the table `street_links` from the table `addresses`."""
    streets = {row.name.upper(): row.code for row in register or []}
    create_table(con, "street_names", {"name": "VARCHAR", "code": "VARCHAR"}, streets.items())
    status = "NULL" if register is None else "if(code IS NULL, 'no_match', 'matched')"
    con.execute(rf"""
        CREATE OR REPLACE TABLE street_links AS
        SELECT ordinal, trim(upper(regexp_extract(address, '^[^0-9,(]*'))) AS street,
            nullif(regexp_extract(address, '\d+'), '') AS house_number,
            code AS street_code, name AS street_name, {status}::VARCHAR AS status,
            NULL::VARCHAR AS reason, '[]' AS candidates, NULL::DOUBLE AS lon, NULL::DOUBLE AS lat
        FROM addresses
        LEFT JOIN street_names ON name = trim(upper(regexp_extract(address, '^[^0-9,(]*')))
        WHERE address IS NOT NULL""")
