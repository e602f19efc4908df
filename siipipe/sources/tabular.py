"""Reads every format but KML into SOURCE_TABLE."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from siipipe.sources.contract import SOURCE_TABLE, Reading, ReadOptions
from siipipe.sources.delimited import read_delimited
from siipipe.sources.table import RAW_TABLE


def read_tabular(con: DuckDBPyConnection, members: list[Path], options: ReadOptions) -> Reading:
    table = read_delimited(con, members[0], options)
    fields = "".join(f", nullif(f{n}, '') AS f{n}" for n in range(len(table.labels)))
    con.execute(
        f"CREATE OR REPLACE TABLE {SOURCE_TABLE} AS SELECT ordinal, 'line ' || ordinal AS place,"
        f" NULL::VARCHAR AS lon, NULL::VARCHAR AS lat, NULL::VARCHAR AS wkt, problem{fields}"
        f" FROM {RAW_TABLE}"
    )
    return Reading(table.format, table.labels, warnings=table.warnings)
