"""A process's records as its live graph has them, which a hold keeps behind its newest version."""

from __future__ import annotations

from functools import cached_property

import msgspec

from siipipe.graphs.feed import live_graph
from siipipe.records.flat import EDITED_FIELDS, flat_sql
from siipipe.sql import Connection
from siipipe.table import Table, new_view
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import GraphFolder, Version


class Live(msgspec.Struct, frozen=True, dict=True):
    process: Process
    graph: GraphFolder

    @classmethod
    def of(cls, process: Process) -> Live | None:
        """None before the first load, and after `remove`."""
        graph = live_graph(process)
        return cls(process, graph) if graph else None

    @classmethod
    def all_in(cls, workspace: WorkspaceFolder) -> list[Live]:
        return list(filter(None, map(cls.of, workspace.choose())))

    @cached_property
    def version(self) -> Version:
        return Version(self.process.downloads / self.graph.name)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.of_version(self.process, self.version)

    @property
    def labels(self) -> list[str]:
        return self.version.manifest.all_labels

    def records(self, con: Connection, more: dict[str, str] | None = None) -> Table:
        """A view of key, iri (in angle brackets), name, address, lon and lat (DOUBLE), wkt,
        fields (a JSON object) and position_origin. `more` adds columns made from a staged row."""
        from siipipe.build.record_iris import named_rows

        live = History.of(self.process).until(self.graph.name).live_sql()
        extra = {"siipipe_key": "key", "siipipe_fields": EDITED_FIELDS}
        rows = flat_sql(f"({live})", self.labels, extra)
        added = "".join(f", {value} AS {name}" for name, value in (more or {}).items())
        return new_view(
            con,
            f"""SELECT siipipe_key AS key, siipipe_iri AS iri, name,
                fullAddress AS address, lon::DOUBLE AS lon, lat::DOUBLE AS lat,
                geometryWkt AS wkt, siipipe_fields AS fields, positionOrigin AS position_origin
                {added}
            FROM {named_rows(con, rows, self.recipe, self.labels)}""",
        )
