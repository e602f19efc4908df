"""Finds fields that hold another dataset's codes.

Any two columns of small numbers overlap, so overlap is not enough. The labels, the look of the
codes or the records' positions must bear it out, and the positions must not deny it.
"""

import re
from collections.abc import Callable

import msgspec

from siipipe.links.references import find_references, plain_code
from siipipe.links.suggest.dataset import Dataset, Suggestion
from siipipe.links.words import known_words
from siipipe.records.distance import distance_sql
from siipipe.records.flat import field_sql
from siipipe.records.labels import squash
from siipipe.sql import literal
from siipipe.table import Table, new_table, new_view, rows_of

_COVERED = 0.8  # the share of a field's values that must have a target
_NEAR_M = 150

Within = Callable[[Dataset, Dataset], Table]


class Overlap(msgspec.Struct, frozen=True):
    """A field, most of whose values are in a field that is unique in `target`."""

    source: Dataset
    field: str
    target: Dataset
    by: str
    filled: int
    linked: int
    distinct: int  # of the linked values
    shortest: int
    are_codes: bool  # each has a digit and no space, and is no date or measure
    share_of_target: float

    @property
    def names_target(self) -> bool:
        """`id_nil` names `nil`, and `stop_id` names `trento_stops`. `stop_level` does not."""
        if self.source is self.target:
            return bool(_words(self.field) & set(known_words().parent_words))
        subject, wanted = _subject(self.field), _words(self.target.name) - _words(self.source.name)
        is_about_it = len(subject) == 1 or subject != _words(self.field)
        return is_about_it and any(_is_stem(own, word) for own in subject for word in wanted)

    @property
    def names_field(self) -> bool:
        """`from_stop_id` names `stop_id`. A bare `id` names nothing."""
        is_code = self.target.key == [self.by] or _subject(self.by) != _words(self.by)
        return is_code and set() < _subject(self.by) <= _subject(self.field)

    @property
    def is_unmistakable(self) -> bool:
        is_whole_list = self.shortest >= 3 and self.share_of_target >= 0.9
        return self.are_codes and self.distinct >= 10 and (self.shortest >= 6 or is_whole_list)

    @property
    def is_the_same_list(self) -> bool:
        """Two copies of a list have the same fields, and neither refers to the other."""
        own, other = (set(map(squash, side.labels)) for side in (self.source, self.target))
        return len(own & other) >= 0.7 * len(own | other)

    @property
    def is_one_to_one(self) -> bool:
        return self.distinct == self.linked > 1


def suggest_references(datasets: list[Dataset], within: Within) -> list[Suggestion]:
    likely = [one for one in _overlaps(datasets) if _is_likely(one, within)]
    chosen: dict[tuple[str, str], Overlap] = {}
    target_field: dict[tuple[str, str], str] = {}
    for one in sorted(likely, key=_merit, reverse=True):
        # A field has one target, and a code and a name of one thing make one link.
        source = (one.source.name, one.field)
        if source not in chosen and (
            target_field.setdefault((one.source.name, one.target.name), one.by) == one.by
        ):
            chosen[source] = one
    return [_suggestion(one) for one in chosen.values()]


def _suggestion(one: Overlap) -> Suggestion:
    by = None if one.target.key == [one.by] else one.by
    return Suggestion(
        one.source.name, "link", one.target.name, one.linked, one.filled, one.field, by
    )


def _merit(one: Overlap) -> tuple[object, ...]:
    is_key = one.target.key == [one.by]
    size = len(one.target.labels)
    return (one.names_field, is_key, one.are_codes, one.linked, one.names_target, size)


def _is_likely(one: Overlap, within: Within) -> bool:
    is_code = one.are_codes or one.target.key == [one.by]
    if one.source is one.target:
        return one.names_target and is_code
    if one.is_the_same_list and not one.names_target:
        return False
    together = _share_together(one, within)
    if together is not None and one.target.are_areas:
        return together >= _COVERED and (one.distinct >= 3 or one.names_target)
    if one.names_target and is_code:
        return True
    # Of two tables about the same things, the slighter one points to the fuller one.
    if one.is_one_to_one and len(one.source.labels) >= len(one.target.labels):
        return False
    if together is None:
        return one.names_field or one.is_unmistakable
    return together >= _COVERED and one.distinct >= 3 and is_code


def _share_together(one: Overlap, within: Within) -> float | None:
    """Of the links with a position at each end, the share in or next to their target."""
    if not all(side.records.count("lon IS NOT NULL") for side in (one.source, one.target)):
        return None
    [row] = rows_of(
        one.source.records.con,
        f"""SELECT avg((inside.key IS NOT NULL
            OR {distance_sql("x.lon", "x.lat", "y.lon", "y.lat")} <= {_NEAR_M})::INTEGER) AS share
        FROM {_links(one)} AS link
        JOIN {one.source.records} AS x ON x.key = link.key
        JOIN {one.target.records} AS y ON y.key = link.target
        LEFT JOIN {within(one.source, one.target)} AS inside
            ON inside.key = link.key AND inside.target = link.target""",
    )
    return None if row["share"] is None else float(row["share"])


def _links(one: Overlap) -> Table:
    values, targets = (
        new_view(side.con, f"SELECT key, {field_sql('fields', label)} AS value FROM {side}")
        for side, label in ((one.source.records, one.field), (one.target.records, one.by))
    )
    return find_references(values, targets)


def _overlaps(datasets: list[Dataset]) -> list[Overlap]:
    con = datasets[0].records.con
    parts = [_values_sql(number, one) for number, one in enumerate(datasets) if one.labels]
    if not parts:
        return []
    values = new_table(con, " UNION ALL ".join(parts))
    rows = rows_of(
        con,
        rf"""WITH fields AS MATERIALIZED (
            SELECT dataset, label, sum(uses) AS filled, max(uses) = 1 AS is_unique
            FROM {values} GROUP BY ALL)
        SELECT x.dataset AS source, x.label AS field, y.dataset AS target, y.label AS "by",
            own.filled, sum(x.uses) AS linked, count(*) AS "distinct",
            min(length(x.value)) AS shortest,
            bool_and(regexp_full_match(x.value, '\S*\d\S*') AND NOT regexp_matches(
                x.value, '^-?\d+[.,]\d|^(19|20)\d\d-?[01]\d-?[0-3]\d($|T)|^\d\d?[:/]\d'))
                AS are_codes,
            count(*) / y.filled AS share_of_target
        FROM {values} AS x JOIN fields AS own USING (dataset, label)
        JOIN (FROM {values} JOIN fields USING (dataset, label) WHERE is_unique) AS y USING (value)
        WHERE (x.dataset, x.label) <> (y.dataset, y.label)
        GROUP BY 1, 2, 3, 4, own.filled, y.filled
        HAVING linked >= {_COVERED} * own.filled ORDER BY 1, 2, 3, 4""",
    )
    for row in rows:
        row.update(source=datasets[row["source"]], target=datasets[row["target"]])
    return [Overlap(**row) for row in rows]


def _values_sql(number: int, dataset: Dataset) -> str:
    labels = ", ".join(map(literal, dataset.labels))
    return f"""SELECT {number} AS dataset, label, {plain_code("text")} AS value, count(*) AS uses
        FROM (SELECT unnest([{labels}]) AS label,
            unnest({field_sql("fields", dataset.labels)}) AS text FROM {dataset.records})
        WHERE length(text) <= 100 GROUP BY ALL"""


def _words(label: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return {squash(word) for word in re.split(r"[\W_]+", spaced)} - {""}


def _subject(label: str) -> set[str]:
    return _words(label) - set(known_words().code_words)


def _is_stem(stem: str, word: str) -> bool:
    """`route` of `routes`, and `ferm` of `fermate`."""
    return (stem == word and len(stem) >= 3) or (len(stem) >= 4 and word.startswith(stem))
