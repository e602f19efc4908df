"""What people have decided about doubtful pairs, kept in a TOML file that they may edit."""

from pathlib import Path
from typing import Literal

import msgspec

from siipipe.files import parse_toml, read_text, write_text
from siipipe.table import Table, new_table, table_of_rows

Choice = Literal["accept", "refuse", "forget"]

_NEW_FILE = """# Pairs of keys, first of the folder's process and then of this file's:
#   "12" = ["A7"]

[same]

[different]
"""


class Decisions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    same: dict[str, list[str]] = {}
    different: dict[str, list[str]] = {}

    def rows(self) -> list[tuple[str, str, bool]]:
        """Two keys, and whether they are one place."""
        return [
            (key, other, entries is self.same)
            for entries in (self.same, self.different)
            for key, others in entries.items()
            for other in others
        ]


def read_decisions(path: Path) -> Decisions:
    advice = 'Under [same] or [different], write each pair as "12" = ["A7"].'
    return parse_toml(_text_of(path), Decisions, path, advice)


def record_decision(path: Path, key: str, other: str, choice: Choice) -> None:
    """Replace what the file says about one pair, keeping its other lines and comments."""
    import tomlkit

    read_decisions(path)
    document = tomlkit.parse(_text_of(path))
    for section, holds in (("same", choice == "accept"), ("different", choice == "refuse")):
        entries = document.setdefault(section, tomlkit.table())
        others = {*entries.get(key, [])} - {other} | ({other} if holds else set())
        if others:
            entries[key] = sorted(others)
        else:
            entries.pop(key, None)
    write_text(path, tomlkit.dumps(document))


def apply_decisions(
    found: Table, decided: list[tuple[str, str, bool]], left: Table, right: Table
) -> Table:
    """`match_places`' rows, overruled. A record whose partner a person has named is no longer
    in doubt. A pair that is called both the same and different is different."""
    if not decided:
        return found
    columns = {"key": "VARCHAR", "target": "VARCHAR", "is_same": "BOOLEAN"}
    rulings = table_of_rows(found.con, columns, decided)
    return new_table(
        found.con,
        f"""WITH same AS (
            SELECT key, target FROM {rulings}
            WHERE key IN (SELECT key FROM {left}) AND target IN (SELECT key FROM {right})
            GROUP BY ALL HAVING bool_and(is_same))
        SELECT key, target, 'matched' AS status, 'decided by a person' AS reason FROM same
        UNION ALL FROM {found} ANTI JOIN {rulings} USING (key, target)
        WHERE status = 'matched' OR (
            key NOT IN (SELECT key FROM same) AND target NOT IN (SELECT target FROM same))""",
    )


def _text_of(path: Path) -> str:
    return read_text(path) if path.exists() else _NEW_FILE
