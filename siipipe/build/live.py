"""A process's records as its live graph has them, which a hold keeps behind its newest version."""

from __future__ import annotations

from functools import cached_property

import msgspec

from siipipe.graphs.feed import live_graph
from siipipe.records.flat import EDITED_FIELDS, field_columns, flat_sql
from siipipe.records.labels import find_label
from siipipe.records.templates import template_fields
from siipipe.sql import Connection
from siipipe.table import Table, new_view
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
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
        from siipipe.build.staging import iri_name_sql

        live = History.of(self.process).until(self.graph.name).live_sql()
        extra = {"siipipe_key": "key", "siipipe_fields": EDITED_FIELDS}
        rows = flat_sql(f"({live})", self.labels, extra)
        if iri := self.recipe.settings.iri:
            rows = f"SELECT * REPLACE ({iri_name_sql(iri, self.labels)} AS FinalKey) FROM ({rows})"
        staged = new_view(con, rows)
        added = "".join(f", {value} AS {name}" for name, value in (more or {}).items())
        return new_view(
            con,
            f"""FROM (
                SELECT siipipe_key AS key, {self._iri_sql(staged)} AS iri, name,
                    fullAddress AS address, lon::DOUBLE AS lon, lat::DOUBLE AS lat,
                    geometryWkt AS wkt, siipipe_fields AS fields, positionOrigin AS position_origin
                    {added}
                FROM {staged})""",
        )

    def _iri_sql(self, staged: Table) -> str:
        from siipipe.build.staging import iri_over_columns
        from siipipe.mapping.model.reader import read_model
        from siipipe.mapping.model.template import instantiate
        from siipipe.mapping.subjects import record_iri_sql

        recipe, name, columns = self.recipe, self.recipe.process_name, field_columns(self.labels)
        iri = recipe.settings.iri and iri_over_columns(recipe.settings.iri, self.labels)
        text = instantiate(recipe.text("model"), name, iri)
        namings = [
            [columns[label] for one in some if (label := find_label(one, self.labels))]
            for some in (template_fields(recipe.settings.iri), recipe.settings.key)
        ]
        model = read_model(text, recipe.ingredients["model"].name)
        return record_iri_sql(model, staged, recipe.base_iri, name, [["FinalKey"], *namings])
