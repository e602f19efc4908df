"""Invented places, laid out in metres from one corner."""

import json

from siipipe.table import table_of_rows

COLUMNS = {"key": "VARCHAR", "name": "VARCHAR", "address": "VARCHAR", "lon": "DOUBLE"}
COLUMNS |= {"lat": "DOUBLE", "wkt": "VARCHAR", "fields": "VARCHAR"}


def place(key, name=None, east=0, north=0, address=None, wkt=None, **fields):
    position = (None, None) if east is None else (9 + east / 78_627, 45 + north / 111_195)
    return (key, name, address, *position, wkt, json.dumps(fields))


def places(con, *rows):
    return table_of_rows(con, COLUMNS, rows)


def rows(table):
    return sorted(table.con.execute(f"FROM {table}").fetchall(), key=str)
