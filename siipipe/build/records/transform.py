"""`transform = "module:function"`: a process's own Python, run on each record as it is read."""

import ast
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from itertools import accumulate
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.readers.contract import READ_COLUMNS, Reading, numbered_fields
from siipipe.records.problems import Problem, listed_problem
from siipipe.table import table_of_rows

Record = dict[str, Any]


def module_path(root: Path, transform: str) -> Path:
    """Found without running it: in the workspace, or else among the installed modules."""
    module, _, function = transform.partition(":")
    spec, folders = None, [str(root), *sys.path]
    for part in module.split("."):
        spec = PathFinder.find_spec(part, folders)
        folders = list(spec.submodule_search_locations or []) if spec else []
    if not (function and spec and spec.origin):
        raise SiipipeError(
            f'`transform` must be "module:function", for a file module.py in {root}'
            f" or an installed module. `{transform}` was not found."
        )
    return Path(spec.origin)


def imported_files(root: Path, module: Path) -> dict[str, Path]:
    """The workspace's own modules that this one imports, however indirectly, by their names."""
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        for name in _imported_names(root, waiting.pop()):
            stem = root.joinpath(*name.split("."))
            for path in (stem.with_suffix(".py"), stem / "__init__.py"):
                if name not in found and path != module and path.is_file():
                    found[name] = path
                    waiting.append(path)
    return dict(sorted(found.items()))


def _imported_names(root: Path, path: Path) -> Iterator[str]:
    """Each may be a module: `from a.b import c` gives a, a.b and a.b.c."""
    package = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    with suppress(SyntaxError, ValueError):  # it is reported when the module is run
        for node in ast.walk(ast.parse(path.read_bytes())):
            start: list[str] = []
            if isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else ()
                start = [*above, *filter(None, [node.module])]
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    yield from accumulate(".".join([*start, alias.name]).split("."), "{}.{}".format)


def apply_transform(reading: Reading, root: Path, transform: str) -> tuple[Reading, list[Problem]]:
    """The function takes a record as `inspect --json` shows it, and returns one, or None."""
    con = reading.table.con
    rows = con.execute(f"SELECT * FROM {reading.table} ORDER BY ordinal")
    names = [column[0] for column in rows.description]
    labels = dict.fromkeys(reading.labels)
    kept, dropped = [], []
    with _loaded(root, transform) as function:
        for row in (dict(zip(names, row, strict=True)) for row in rows.fetchall()):
            with _blamed(transform, row["place"]):
                if (record := function(_as_record(row, reading.labels))) is None:
                    dropped.append(row["place"])
                    continue
                fields = {str(label): _text(value) for label, value in record["fields"].items()}
                position = [_degrees(record.get("lon"), 180), _degrees(record.get("lat"), 90)]
                row |= dict(
                    zip(("lon", "lat"), position if all(position) else [None] * 2, strict=True)
                )
                row["wkt"] = _text(record.get("wkt"))
            labels |= dict.fromkeys(fields)
            kept.append(([row[name] for name in READ_COLUMNS], fields))
    columns = READ_COLUMNS | {f"f{index}": "VARCHAR" for index in range(len(labels))}
    table = table_of_rows(con, columns, ([*own, *map(fields.get, labels)] for own, fields in kept))
    return replace(reading, table=table.with_fields(numbered_fields(labels))), listed_problem(
        "left out by `transform`", dropped
    )


@contextmanager
def _loaded(root: Path, transform: str) -> Iterator[Callable[[Record], Record | None]]:
    sys.path.insert(0, str(root))
    earlier = set(sys.modules)
    try:
        with _blamed(transform, "loading it"):
            # Not imported: a long-running scheduler must see the file as it is now.
            module = runpy.run_path(str(module_path(root, transform)))
            function = module[transform.partition(":")[2]]
        yield function
    finally:
        sys.path.remove(str(root))
        for name in imported_files(root, module_path(root, transform)).keys() - earlier:
            sys.modules.pop(name, None)  # the next run must see these as they are then


@contextmanager
def _blamed(transform: str, place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = "" if frame.filename == __file__ else f" at {frame.filename}, line {frame.lineno}"
        raise SiipipeError(
            f"`transform` {transform} failed on {place}{where}: {error!r}."
            " It must take a record with `fields`, `lon`, `lat` and `wkt`, and return one or None."
        ) from error


def _as_record(row: Record, labels: list[str]) -> Record:
    fields = {label: row[f"f{index}"] for index, label in enumerate(labels) if row[f"f{index}"]}
    lon, lat = (None if row[axis] is None else float(row[axis]) for axis in ("lon", "lat"))
    return {"fields": fields, "lon": lon, "lat": lat, "wkt": row["wkt"]}


def _text(value: Any) -> str | None:
    return None if value is None else str(value).strip() or None


def _degrees(value: Any, limit: int) -> str | None:
    from decimal import Decimal

    if value is None:
        return None
    if not abs(float(value)) <= limit:
        raise ValueError(f"{value} is not in degrees")
    return format(Decimal(repr(float(value))).normalize(), "f")
