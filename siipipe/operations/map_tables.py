"""Runs a model outside any process, over files or a database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import Secrets, redacted
from siipipe.mapping.databases import fetch_table, karma_table, open_database
from siipipe.mapping.engine import GraphReport, write_lines
from siipipe.mapping.messages import OutOfMemoryError, failing_as, located
from siipipe.mapping.model.karma import own_table
from siipipe.mapping.model.rules import LogicalTable, Model
from siipipe.mapping.tables import Field, InputTable, Tables, find_name, run_view
from siipipe.mapping.terms import Style
from siipipe.readers.contract import ReadOptions
from siipipe.sql import Connection, connect

# Beyond this DuckDB spills to disk. Each thread needs room for its own buffers.
_MEMORY_MB = 600
_MAX_THREADS = 4
_NAMED_FILE = re.compile(r"([^=/\\]+)=(.+)", re.DOTALL)


def map_inputs(
    model: Model, tables: list[str], database: str | None, base_iri: str | None, out: Path
) -> GraphReport:
    """`tables` are `[NAME=]FILE`s; with a database, the table that a Karma model reads."""

    def run(settings: str) -> GraphReport:
        warnings: list[str] = []
        with connect() as con, failing_as("the mapping failed"):
            con.execute(settings)
            with (
                _database_tables(con, model, database, tables)
                if database
                else _file_tables(con, model, tables, warnings)
            ) as find:
                style = Style(base_iri or model.base_iri, model.karma)
                report = write_lines(con, model, find, out, style)
        return GraphReport(report.triples, warnings + report.warnings)

    try:
        threads = f"least(current_setting('threads'), {_MAX_THREADS})"
        return run(f"SET memory_limit = '{_MEMORY_MB}MB'; SET threads = {threads}")
    except OutOfMemoryError:
        # The 2,048 rows in hand never go to disk, and long outlines alone can fill the limit.
        return run("SET threads = 1")


@contextmanager
def _database_tables(con: Connection, model: Model, url: str, names: list[str]) -> Iterator[Tables]:
    if len(names) > bool(model.karma):
        raise SiipipeError(
            "with --database, --table can only name the one table that a Karma model reads."
        )
    with open_database(Secrets().expand_source(url), is_standard=not model.karma) as database:
        if model.karma:
            logical = karma_table(database, next(iter(names), None), model.maps[0].table.text)
            table = fetch_table(con, database, model, logical)
            yield lambda _: table
        else:
            yield lambda logical: fetch_table(con, database, model, logical)


@contextmanager
def _file_tables(
    con: Connection, model: Model, arguments: list[str], warnings: list[str]
) -> Iterator[Tables]:
    tables: dict[str, InputTable] = {}
    sources = _named_sources(arguments)
    for name, source in sources.items():
        with located(redacted(source)):
            tables[name], remarks = _read_file(con, source)
        warnings += [f"{redacted(source)}: {remark}" for remark in remarks]
    names = {_unquoted(m.table) for m in model.maps if not m.table.is_query}
    is_unnamed = list(sources.values()) == arguments
    if len(tables) == 1 and (model.karma or (is_unnamed and len(names) == 1)):
        tables |= dict.fromkeys(names, *tables.values())

    def find(logical: LogicalTable) -> InputTable:
        if logical.is_query:
            return run_view(con, logical.text, tables)
        name = own_table(_unquoted(logical), tables) if model.karma else _unquoted(logical)
        return tables[find_name(name, tables, "--table")]

    yield find


def _named_sources(arguments: list[str]) -> dict[str, str]:
    """A file with no NAME= goes by its stem."""
    sources: dict[str, str] = {}
    for argument in arguments:
        named = None if Path(argument).exists() else _NAMED_FILE.fullmatch(argument)
        name, source = named.groups() if named else (Path(argument).stem, argument)
        if name.casefold() in map(str.casefold, sources):
            raise SiipipeError(f"two tables are named `{name}`. Write --table NAME=FILE.")
        sources[name] = source
    return sources


def _unquoted(logical: LogicalTable) -> str:
    return re.sub('["`]', "", logical.text)


def _read_file(con: Connection, source: str) -> tuple[InputTable, list[str]]:
    from siipipe.readers.reading import read_source

    _, reading = read_source(con, source, Path.cwd(), ReadOptions(as_published=True))
    stored = reading.table.name
    fields = {label: Field(column) for label, column in reading.table.fields.items()}
    positions, count, place, problem = con.execute(
        "SELECT count(lon), count(problem), arg_min(place, ordinal) FILTER (problem IS NOT NULL),"
        f" arg_min(problem, ordinal) FROM {stored}"
    ).fetchall()[0]
    if positions:
        taken = {label.casefold() for label in reading.labels}
        fields |= {name: Field(name) for name in ("lon", "lat", "wkt") if name not in taken}
    problems = [f"{place}: {problem} (records with a problem: {count:,})"] if count else []
    return InputTable(stored, fields, "place"), reading.warnings + problems
