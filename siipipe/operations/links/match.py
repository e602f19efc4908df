"""Matches two files of places, outside any workspace."""

import shutil
from pathlib import Path
from typing import IO

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.languages.language import known_languages
from siipipe.links.readings import records_of
from siipipe.links.same_place.match import match_places
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.readers.reading import read_source
from siipipe.records.flat import write_csv
from siipipe.records.labels import find_label, with_role
from siipipe.sql import Connection
from siipipe.table import Table


def match_files(
    left: Path,
    right: Path,
    out: IO[bytes],
    *,
    left_id: str | None = None,
    right_id: str | None = None,
) -> None:
    """Write CSV: `left`, `right`, `status` and `reason`."""
    with sql.connect() as con:
        found = match_places(
            _places(con, left, left_id, "--left-id"), _places(con, right, right_id, "--right-id")
        )
        result = sql.scratch_folder(con) / "matched.csv"
        columns = 'key AS "left", target AS "right", status, reason'
        write_csv(con, f"SELECT {columns} FROM {found} ORDER BY key, status, target", result)
        with result.open("rb") as file:
            shutil.copyfileobj(file, out)


def _places(con: Connection, path: Path, wanted_id: str | None, option: str) -> Table:
    _, reading = read_source(con, str(path), Path.cwd(), ReadOptions())
    label = find_label(wanted_id or "id", reading.labels)
    if label is None:
        raise SiipipeError(
            f"{path} has no field `{wanted_id or 'id'}`. Name the one that tells its places apart"
            f" with {option}. {did_you_mean(wanted_id or 'id', reading.labels)}"
        )
    key = reading.table.fields[label]
    faults = con.execute(f"""
        SELECT {key}, arg_max(place, ordinal) FROM {reading.table} GROUP BY 1
        HAVING count(*) > 1 OR {key} IS NULL ORDER BY min(ordinal) LIMIT 1""")
    for value, place in faults.fetchall():
        fault = f"repeats the {label} {value}" if value else f"has no {label}"
        raise SiipipeError(f"{path}, {place}, {fault}. Correct it, or give another {option}.")
    name, address = _name_and_address(reading)
    if not (reading.table.count("lon IS NOT NULL") or name or address):
        raise SiipipeError(
            f"{path} has no positions, names or addresses to compare. Label its columns `name`,"
            " `address`, `longitude` and `latitude`."
        )
    return records_of(reading.table, key, name, address)


def _name_and_address(reading: Reading) -> tuple[str | None, str | None]:
    """As templates: from plain labels, or else as `add` would propose them."""
    labels = [label for label in reading.labels if not set("{}") & set(label)]

    def template(*roles: str) -> str:
        found = (with_role(role, labels, known_languages())[:1] for role in roles)
        return " ".join(f"{{{label}}}" for some in found for label in some)

    name, address = template("name"), template("street") and template("street", "house_number")
    if name and address:
        return name, address
    from siipipe.records.proposing.proposal import Known, propose

    proposal = propose(reading, Known([], {}))
    return name or proposal.name, address or proposal.address
