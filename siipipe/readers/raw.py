"""What each format's reader makes: a table of text whose positions are not yet worked out."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Limits
from siipipe.sql import Connection

# Its columns are ordinal, problem, geometry and f0, f1..., which are trimmed text.
RAW_TABLE = "raw_records"
Fields = dict[str, str]  # from each label to its column of RAW_TABLE


class Table(msgspec.Struct, frozen=True):
    """Describes RAW_TABLE."""

    format: str
    labels: list[str]
    place: str  # what the ordinal counts: "line", "feature"
    geometry: str | None = None  # SQL that makes a GEOMETRY of the column `geometry`
    crs: str | None = None  # as the file states it
    title: str | None = None
    # The positions of fields that had no label. They are dropped if they have no value either.
    unlabelled: list[int] = []
    generated: list[str] = []
    warnings: list[str] = []


def store_rows(con: Connection, width: int, rows: Iterable[Sequence[Any]]) -> None:
    """Make RAW_TABLE. A row is its ordinal, problem and geometry, then its clean values."""
    columns = {"ordinal": "BIGINT", "problem": "VARCHAR", "geometry": "VARCHAR"}
    sql.create_table(con, RAW_TABLE, columns | {f"f{n}": "VARCHAR" for n in range(width)}, rows)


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


def blank_positions(header: Sequence[str]) -> list[int]:
    return [position for position, label in enumerate(header) if not label]


def detect_encoding(data: bytes, stated: str | None) -> str:
    """The `encoding` setting if there is one, and otherwise what the bytes look like."""
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, it takes Italian text for Central European.
    western = ["utf_8", "cp1252", "latin_1", "utf_16"]
    match = from_bytes(data, cp_isolation=[stated] if stated else western, threshold=10).best()
    if match is None:
        raise SiipipeError(
            f"the text is not in the encoding `{stated}`. Correct or remove `encoding`."
        )
    return "utf_8_sig" if match.encoding in ("utf_8", "ascii") else match.encoding


def has_utf8_accents(data: bytes) -> bool:
    return any(letter.encode() in data for letter in "àèéìòù")


def cut_short(evidence: str) -> SiipipeError:
    return SiipipeError(
        f"the file is cut short or damaged: {evidence}. Download it again, or tell its publisher."
    )
