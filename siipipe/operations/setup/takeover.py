"""Makes process files from the table `ProcessManager` of a 2014 installation, exported as CSV."""

import re
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.operations.setup.add import save_process
from siipipe.readers.contract import ReadOptions
from siipipe.records.labels import find_label
from siipipe.workspace.layout import WorkspaceFolder

_COLUMNS = {
    "name": ("process", "nome processo"),
    "source": ("param", "source url", "url", "source"),
    "period": ("period",),
    "enabled": ("exec_A",),
}


def take_over(workspace: WorkspaceFolder, export: str) -> Iterator[tuple[str, SiipipeError | None]]:
    """Each row's process, and why its file was not written. No source is contacted."""
    for place, row in _rows(export):
        name = re.sub(r"[^\w-]+", "_", row.get("name", "")).strip("_-")
        try:
            if not (name and row.get("source")):
                raise SiipipeError(f"{place} has no process name or no address.")
            save_process(workspace.process(name), tomlkit.dumps(_settings(row)))
        except SiipipeError as error:
            yield name or place, error
        else:
            yield name, None


def _rows(export: str) -> list[tuple[str, dict[str, str]]]:
    from siipipe.readers.reading import read_source

    with sql.connect() as con:
        table = read_source(con, export, Path.cwd(), ReadOptions())[1].table
        found = {
            key: table.fields[label]
            for key, spellings in _COLUMNS.items()
            for spelling in reversed(spellings)
            if (label := find_label(spelling, table.fields))
        }
        if not {"name", "source"} <= found.keys():
            raise SiipipeError(f"{export} needs the columns `process` and `param`, with a header.")
        query = f"SELECT place, {', '.join(found.values())} FROM {table} ORDER BY ordinal"
        rows = con.execute(query).fetchall()
    nulls = (None, "NULL", "\\N")
    return [
        (
            place,
            {key: value for key, value in zip(found, values, strict=True) if value not in nulls},
        )
        for place, *values in rows
    ]


def _settings(row: dict[str, str]) -> dict[str, object]:
    settings: dict[str, object] = {"source": row["source"]}
    if seconds := int(row["period"]) if row.get("period", "").isdecimal() else 0:
        units = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
        settings["period"] = next(
            f"{seconds // size}{unit}" for unit, size in units if not seconds % size
        )
    if row.get("enabled", "").lower() == "no":
        settings["enabled"] = False
    return settings
