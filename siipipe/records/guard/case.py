"""What the guard's checks have before them, and the limits that they share."""

from functools import cached_property

import msgspec

from siipipe.records.changes import Changes
from siipipe.records.flat import field_sql
from siipipe.records.guard.outline import Outline
from siipipe.records.problems import Problem
from siipipe.records.rules import Rules
from siipipe.sql import literal
from siipipe.table import Table, new_table

# So few losses are ordinary news, even in a tiny file.
ALWAYS_ALLOWED = 2
# Fields are compared one by one in this many edited records at most.
_SAMPLE = 5000
_COMPARED = (
    *("fields", "edits", "source_lon", "source_lat", "wkt"),
    *("name", "fullAddress", "lon", "objectType", "cod_toponimo"),
)


class Case(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    changes: Changes  # what the publisher has done: both sides are under one recipe
    outcome: Changes  # what would happen to the graph; the same, unless the recipe is new
    before: Outline
    after: Outline
    level: Outline  # see `erosion.py`
    max_removed: float
    rules: Rules = Rules()
    problems: list[Problem] = []
    has_register: bool = False
    is_first: bool = False
    is_new_recipe: bool = False

    def is_many(self, count: float, total: float) -> bool:
        return count > max(ALWAYS_ALLOWED, self.max_removed * total)

    def is_most(self, count: float, total: float) -> bool:
        return self.is_many(count, total) and 2 * count > total

    @cached_property
    def edited(self) -> Table:
        """The records that `changes` modifies, each as the structs `old` and `new`."""
        return _edited(self.changes)

    @cached_property
    def edited_in_graph(self) -> Table:
        return self.edited if self.outcome is self.changes else _edited(self.outcome)

    @cached_property
    def values(self) -> Table:
        """For a sample of the edited records, each mapped field's `label`, `old` and `new`."""
        labels = self.before.mapped
        sides = ", ".join(f"unnest({texts_sql(side, labels)}) AS {side}" for side in ("old", "new"))
        return new_table(
            self.edited.con,
            f"""SELECT unnest([{", ".join(map(literal, labels))}]::VARCHAR[]) AS label, {sides}
            FROM (FROM {self.edited} ORDER BY hash(key) LIMIT {_SAMPLE})""",
        )

    def scaled(self, sampled: int) -> int:
        """From a count in `values` to one in the whole download."""
        return round(sampled * max(1, self.changes.counts.modified / _SAMPLE))


def texts_sql(row: str, labels: list[str]) -> str:
    """A list of these fields' values, as models read them."""
    edited = f"json_merge_patch({row}.fields, coalesce({row}.edits, '{{}}'))"
    return field_sql(edited, labels)


def _edited(changes: Changes) -> Table:
    modified = f"SEMI JOIN (FROM {changes.changed} WHERE change = 'modified') USING (key)"
    record = f"struct_pack({', '.join(_COMPARED)})"
    return new_table(
        changes.after.con,
        f"""FROM (SELECT key, {record} AS old FROM {changes.before} {modified})
        JOIN (SELECT key, {record} AS new FROM {changes.after} {modified}) USING (key)""",
    )
