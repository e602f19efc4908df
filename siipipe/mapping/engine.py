"""Runs a model: checks every column and value, then writes the lines in one query."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.files import replacing
from siipipe.mapping import km4city
from siipipe.mapping.iris import is_iri
from siipipe.mapping.messages import failing_as, located
from siipipe.mapping.model.rules import LogicalTable, Model, TriplesMap
from siipipe.mapping.plan import lines_query
from siipipe.mapping.rows import Rows
from siipipe.mapping.tables import Field, InputTable, Tables, row_name, run_view
from siipipe.mapping.terms import Style
from siipipe.sql import Connection, identifier, literal, scalar
from siipipe.table import Table, scratch_tables

# CSV with nothing to quote or separate: each value is a line.
_AS_LINES = (
    "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01', NEW_LINE '\\n',"
    " COMPRESSION none, PRESERVE_ORDER false"
)


class GraphReport(msgspec.Struct, frozen=True):
    triples: int
    warnings: list[str]
    may_share: bool = True  # whether two rows might give one triple


def write_graph(
    model: Model,
    table: Table,
    out: Path,
    *,
    base_iri: str,
    table_aliases: Collection[str],
    key_column: str,
) -> GraphReport:
    """Map a process's staging table to N-Triples that can also be pasted into SPARQL.

    The first alias is the process's name. Lines end in LF, and come in no fixed order.
    """
    con = table.con
    columns = con.execute(f"FROM {table} LIMIT 0").description
    fields = {name: Field(identifier(name)) for name, *_ in columns}
    staging = InputTable(table.name, fields, row_name(fields, key_column))
    model = in_one_graph(model, "every triple goes into the process's graph")
    if model.karma:
        model, staging = km4city.fit(con, model, staging, key_column)

    def find(logical: LogicalTable) -> InputTable:
        if not logical.is_query:
            return staging
        return run_view(con, logical.text, dict.fromkeys(table_aliases, staging), key_column)

    style = Style(base_iri, model.karma, process=next(iter(table_aliases)))
    return write_lines(con, model, find, out, style)


def in_one_graph(model: Model, reason: str) -> Model:
    """The model without its graph maps, and with a warning if it had any."""
    if not any(rule.graph for triples_map in model.maps for rule in triples_map.rules):
        return model
    maps = tuple(
        replace(m, rules=tuple(replace(rule, graph=None) for rule in m.rules)) for m in model.maps
    )
    warnings = [*model.warnings, f"its graph maps are ignored: {reason}."]
    return replace(model, maps=maps, warnings=warnings)


def write_lines(
    con: Connection, model: Model, tables: Tables, out: Path, style: Style
) -> GraphReport:
    """Write N-Quads to `out`, whole or not at all."""
    if style.base_iri is not None and not is_iri(style.base_iri):
        raise SiipipeError(f"the base `{style.base_iri}` is not an absolute IRI.")
    warnings = list(model.warnings)
    with scratch_tables(con), located(model.name), failing_as("the mapping failed"):
        maps = _bind(con, model, cache(tables), style)
        for rows in maps:
            with located(rows.map.name):
                warnings += rows.check_values()
        query, may_repeat = lines_query(maps, rounds_floats=style.process is not None)
        count = _copy(con, query, out)
    return GraphReport(
        count, [f"{model.name}: {text}" for text in dict.fromkeys(warnings)], may_repeat
    )


def _bind(con: Connection, model: Model, tables: Tables, style: Style) -> list[Rows]:
    found = []
    for triples_map in model.maps:
        with located(triples_map.name):
            found.append(tables(triples_map.table))
    maps = []
    for number, (triples_map, table) in enumerate(zip(model.maps, found, strict=True)):
        with located(triples_map.name):
            _check_joins(triples_map, table, model, found)
            maps.append(Rows(con, triples_map, table, model.columns_of(number), style))
    return maps


def _check_joins(
    child: TriplesMap, table: InputTable, model: Model, tables: list[InputTable]
) -> None:
    for parent in (rule.parent for rule in child.rules if rule.parent):
        if not parent.joins and tables[parent.number] != table:
            raise SiipipeError(
                f"its parent, {model.maps[parent.number].name}, reads another logical table."
                " Add an rr:joinCondition."
            )


def _copy(con: Connection, query: str, out: Path) -> int:
    try:
        with replacing(out.absolute()) as partial:
            return int(scalar(con, f"COPY ({query}) TO {literal(partial)} ({_AS_LINES})"))
    except OSError as error:
        raise SiipipeError(f"{out} cannot be written: {error.strerror}.") from None
