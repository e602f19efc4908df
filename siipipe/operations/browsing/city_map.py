"""Every live record's name, address and place, kept in memory for the map of the whole city."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

from siipipe import files
from siipipe.build.live import Live
from siipipe.errors import SiipipeError
from siipipe.mapping.model.reader import read_model
from siipipe.operations.browsing.map_view import View, cells, markers
from siipipe.operations.browsing.search import (
    folded_sql,
    matches_sql,
    natural_order_sql,
    phrase_sql,
    word_patterns,
)
from siipipe.operations.links.near import Nearby
from siipipe.operations.publishing.feature_table import public_key_sql
from siipipe.sql import Connection, literal
from siipipe.table import Row, Table, new_table, rows_of, scratch_tables, table_of_rows
from siipipe.workspace.history import History
from siipipe.workspace.layout import WorkspaceFolder

MAX_DRAWN = 1200
MAX_LISTED = 50
_COLOURS = 12
_COLUMNS = "process, key, iri, name, fullAddress, x AS lon, y AS lat, st_astext(shape) AS wkt"
# Each of the map's columns, and those of the staging table by which a model publishes it.
_MODEL_COLUMNS = {
    "name": {"name"},
    "address": {"fulladdress"},
    "address_syn": {"cod_toponimo"},
    "lon": {"lon", "longitude"},
    "lat": {"lat", "latitude"},
    "wkt": {"geometrywkt"},
}
_NO_PLACES = """
    SELECT '' AS process, '' AS key, '' AS iri, '' AS name, '' AS fullAddress, '' AS text,
        0::DOUBLE AS x, 0::DOUBLE AS y, NULL::GEOMETRY AS shape LIMIT 0"""
_BY_NAME = f"process, {natural_order_sql('name')}, key"


class Found(NamedTuple):
    counts: dict[str, int]  # by process
    places: list[Row]  # the first few


class CityMap:
    """A process is read again when its live version has changed. Threads may share it."""

    def __init__(self, workspace: WorkspaceFolder, *, is_public: bool) -> None:
        self.workspace, self.is_public = workspace, is_public
        self._versions: dict[str, str] = {}
        self._lock = Lock()

    def layers(self) -> tuple[list[Row], list[list[float]]]:
        """Each process that has positions, and the corners of where nearly all of them are."""
        with self._places([]) as (con, places):
            placed = f"FROM {places} WHERE x IS NOT NULL"
            layers = rows_of(
                con, f"SELECT process, count(*) AS records {placed} GROUP BY 1 ORDER BY 1"
            )
            # Neither a stray record nor one regional dataset may shrink the city to a dot.
            [bounds] = con.execute(f"""
                SELECT [quantile_disc(y[1], 0.25), quantile_disc(x[1], 0.25)],
                    [-quantile_disc(-y[2], 0.25), -quantile_disc(-x[2], 0.25)]
                FROM (
                    SELECT quantile_disc(y, [0.01, 0.99]) AS y, quantile_disc(x, [0.01, 0.99]) AS x
                    {placed} GROUP BY process)""").fetchall()
        return [one | {"kind": self._kind(one["process"])} for one in layers], list(bounds)

    def view(self, view: View, hidden: list[str]) -> Row:
        """The layers with the fewest records in view are drawn whole, and the others counted."""
        with self._places(hidden) as (con, places):
            seen = f"FROM {places} WHERE {view.holds_sql('shape')}"
            counts = dict(
                con.execute(f"SELECT process, count(*) {seen} GROUP BY 1 ORDER BY 2, 1").fetchall()
            )
            sums = dict(zip(counts, accumulate(counts.values()), strict=True))
            is_drawn = _among([name for name in counts if sums[name] <= MAX_DRAWN])
            drawn = rows_of(con, f"SELECT {_COLUMNS} {seen} AND {is_drawn}")
            counted = cells(con, f"SELECT x, y, process AS kind {seen} AND NOT {is_drawn}", view)
        return {
            "count": sum(counts.values()),
            "markers": [self._place(row, view) for row in drawn],
            "cells": [(y, x, self._kind(name), count) for y, x, name, count in counted],
        }

    def search(self, typed: str, hidden: list[str]) -> Found:
        patterns = word_patterns(typed)
        has_words = " AND ".join(matches_sql("text", pattern) for pattern in patterns) or "false"
        with self._places(hidden) as (con, places):
            order = f"NOT {phrase_sql('text', patterns)}, {_BY_NAME}"
            return self._found(con, f"FROM {places} WHERE {has_words}", order)

    def inside(self, process: str, key: str, hidden: list[str]) -> tuple[str, Found]:
        """An area's name, and the other processes' records that it holds."""
        from siipipe.links.within import find_within

        with self._places([*hidden, process]) as (con, places):
            own = f"FROM {self._table} WHERE process = {literal(process)} AND key = {literal(key)}"
            area = new_table(con, f"SELECT {_COLUMNS}, shape {own} AND shape IS NOT NULL")
            if not (names := con.execute(f"SELECT coalesce(name, key) FROM {area}").fetchall()):
                raise SiipipeError(f"{process} has no area with the key `{key}`.")
            at = "coalesce(shape, ('POINT (' || x || ' ' || y || ')')::GEOMETRY)"
            around = new_table(
                con,
                f"""SELECT id AS key, x AS lon, y AS lat, st_astext(shape) AS wkt FROM {places}
                WHERE st_intersects_extent({at}, (SELECT shape FROM {area}))""",
            )
            held = f"FROM {places} WHERE id IN (SELECT key FROM {find_within(around, area)})"
            return names[0][0], self._found(con, held, _BY_NAME)

    def near(self, nearest: list[Nearby], hidden: list[str]) -> Found:
        """Adds what the map knows to `Workspace.near`'s answer."""
        with self._places(hidden) as (con, places):
            rows = ((one.process, one.iri, one.metres) for one in nearest)
            columns = {"process": "VARCHAR", "iri": "VARCHAR", "metres": "DOUBLE"}
            found = f"FROM {places} JOIN {table_of_rows(con, columns, rows)} USING (process, iri)"
            found += " WHERE x IS NOT NULL"  # a distance would give away an unpublished position
            return self._found(con, found, f"metres, {_BY_NAME}", ", metres")

    def named(self, iris: list[str]) -> dict[str, Row]:
        """The live records that have these IRIs."""
        with self._places([]) as (con, places):
            wanted = table_of_rows(con, {"iri": "VARCHAR"}, ([iri] for iri in iris))
            rows = rows_of(con, f"SELECT {_COLUMNS} FROM {places} SEMI JOIN {wanted} USING (iri)")
        return {row["iri"]: self._place(row) for row in rows}

    def keyed(self, records: list[tuple[str, str]]) -> dict[tuple[str, str], Row]:
        """The live records that have these processes and keys."""
        with self._places([]) as (con, places):
            wanted = table_of_rows(con, {"process": "VARCHAR", "key": "VARCHAR"}, records)
            found = f"SELECT {_COLUMNS} FROM {places} SEMI JOIN {wanted} USING (process, key)"
            return {(row["process"], row["key"]): self._place(row) for row in rows_of(con, found)}

    def _found(self, con: Connection, query: str, order: str, extra: str = "") -> Found:
        found = new_table(con, query)
        counts = con.execute(f"SELECT process, count(*) FROM {found} GROUP BY 1 ORDER BY 1")
        first = f"SELECT {_COLUMNS}{extra} FROM {found} ORDER BY {order} LIMIT {MAX_LISTED}"
        return Found(dict(counts.fetchall()), [self._place(row) for row in rows_of(con, first)])

    def _place(self, row: Row, view: View | None = None) -> Row:
        unplaced = {"key": row["key"], "name": row["name"], "address": row["fullAddress"]}
        place = next(iter(markers([row], view)), unplaced)
        known = {name: row[name] for name in ("process", "iri", "metres") if name in row}
        return place | known | {"kind": self._kind(row["process"])}

    def _kind(self, process: str) -> str:
        """The class that gives a layer its colour."""
        names = sorted(self._versions)
        return f"layer-{names.index(process) % _COLOURS}" if process in names else "mixed"

    @cached_property
    def _table(self) -> Table:
        import duckdb

        self._scratch = TemporaryDirectory(prefix="siipipe-map-")
        return new_table(duckdb.connect(config={"temp_directory": self._scratch.name}), _NO_PLACES)

    @contextmanager
    def _places(self, hidden: list[str]) -> Iterator[tuple[Connection, str]]:
        with self._lock:
            self._follow_live_versions()
            con = self._table.con
            with scratch_tables(con):
                yield con, f"(SELECT *, rowid AS id FROM {self._table} WHERE NOT {_among(hidden)})"

    def _follow_live_versions(self) -> None:
        found = {live.process.name: live for live in Live.all_in(self.workspace)}
        versions, table = {name: live.graph.name for name, live in found.items()}, self._table
        for name in {name for name, _ in versions.items() ^ self._versions.items()}:
            table.con.execute(f"DELETE FROM {table} WHERE process = {literal(name)}")
            self._versions.pop(name, None)
            if name in found:
                rows = _places_sql(table.con, found[name], self.is_public)
                table.con.execute(f"INSERT INTO {table} {rows}")
                self._versions[name] = versions[name]


def _places_sql(con: Connection, live: Live, is_public: bool) -> str:
    history = History.of(live.process).until(live.graph.name)
    streets = f"SELECT key, address_syn FROM ({history.live_sql()})"
    unpublished = _unpublished_columns(live) if is_public else []
    blanked = ", ".join(f"if(false, {name}, NULL) AS {name}" for name in unpublished)
    records = live.records(con)
    key = public_key_sql(records, live.recipe.base_iri) if is_public else "key"
    return f"""
        SELECT {literal(live.process.name)}, {key}, iri[2:-2], name, address,
            {folded_sql("concat_ws(' | ', name, address, address_syn)")},
            lon, lat, try_cast(wkt AS GEOMETRY)
        FROM (
            SELECT * {f"REPLACE ({blanked})" if blanked else ""}
            FROM {records} JOIN ({streets}) USING (key))"""


def _unpublished_columns(live: Live) -> list[str]:
    """A model may leave a record's name or place out of the graph."""
    model = read_model(files.read_text(live.graph.model), live.graph.model.name)
    read = {column.casefold() for column in model.columns}
    return [name for name, columns in _MODEL_COLUMNS.items() if not read & columns]


def _among(names: list[str]) -> str:
    return f"(process IN ({', '.join(map(literal, [*names, '']))}))"
