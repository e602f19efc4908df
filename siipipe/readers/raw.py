"""What each format's reader makes: a table of text whose positions are not yet worked out."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.readers.contract import numbered_fields
from siipipe.sql import Connection
from siipipe.table import Table, table_of_rows


class RawReading(msgspec.Struct, frozen=True):
    """The table's columns are ordinal, problem, geometry, and its fields, as trimmed text."""

    table: Table
    format: str
    place: str  # what the ordinal counts: "line", "feature"
    geometry: str | None = None  # SQL that makes a GEOMETRY of the column `geometry`
    crs: str | None = None  # as the file states it
    title: str | None = None
    unlabelled: list[str] = []  # columns that had no label, and are dropped if they have no value
    generated: list[str] = []
    declared_types: dict[str, str] = {}
    warnings: list[str] = []


def raw_table(con: Connection, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """A row is its ordinal, problem and geometry, then its clean values."""
    fields = numbered_fields(labels)
    columns = {"ordinal": "BIGINT"} | dict.fromkeys(["problem", "geometry"], "VARCHAR")
    columns |= dict.fromkeys(fields.values(), "VARCHAR")
    return table_of_rows(con, columns, rows).with_fields(fields)


def clean(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def check_width(count: int, limits: Limits) -> None:
    if count > limits.max_fields:
        raise SiipipeError(
            f"there are more than {limits.max_fields} fields."
            " If that is right, raise `max_fields` in luigi.cfg."
        )


def usable_labels(published: Sequence[str], limits: Limits) -> list[str]:
    """A blank label becomes `column_3`, and a second `TEL` becomes `TEL_2`."""
    check_width(len(published), limits)
    tidy = [" ".join(label.split()) for label in published]
    labels: list[str] = []
    for position, label in enumerate(tidy, 1):
        stem = candidate = label or f"column_{position}"
        copies = 1
        while candidate in labels or (candidate != label and candidate in tidy):
            copies += 1
            candidate = f"{stem}_{copies}"
        labels.append(candidate)
    return labels


def unlabelled_columns(header: Sequence[str]) -> list[str]:
    return [f"f{number}" for number, label in enumerate(header) if not label]


def cut_short(evidence: str) -> SiipipeError:
    return SiipipeError(
        f"the file is cut short or damaged: {evidence}. Download it again, or tell its publisher."
    )
