"""Logical tables, as DuckDB tables of text."""

from collections import Counter
from collections.abc import Callable, Iterable

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.mapping.datatypes import natural_datatype, natural_text
from siipipe.mapping.messages import failing_as
from siipipe.mapping.model.rules import XSD, LogicalTable
from siipipe.sql import Connection, check_user_query, identifier
from siipipe.table import new_table

ROW_NUMBER = "'row ' || (rowid + 1)"


class Field(msgspec.Struct, frozen=True):
    sql: str  # gives text
    datatype: str | None = None  # the natural one of its SQL type


class InputTable(msgspec.Struct, frozen=True):
    """What a triples map reads: the fields also have datatypes, and the rows have names."""

    sql: str
    fields: dict[str, Field]
    row_name: str  # SQL for what a message calls a row: "record A1", "line 4"
    follows_sql_case: bool = False

    def select_all(self) -> str:
        named = (f"{field.sql} AS {identifier(name)}" for name, field in self.fields.items())
        return f"SELECT {', '.join(named)} FROM {self.sql}"


Tables = Callable[[LogicalTable], InputTable]


def find_name(name: str, known: Iterable[str], what: str) -> str:
    """The exact name if there is one, or else the only one that differs in case."""
    names = list(known)
    alike = [other for other in names if other.casefold() == name.casefold()]
    if name in alike or len(alike) == 1:
        return name if name in alike else alike[0]
    raise SiipipeError(f"there is no {what} `{name}`. {did_you_mean(name, names)}")


def bare_query(query: str) -> str:
    """The query in parentheses, less the semicolon that R2RML allows."""
    return "(" + query.rstrip("; \t\r\n") + "\n)"


def check_column_names(names: list[str]) -> None:
    counts = Counter(name.casefold() for name in names)
    if repeated := next((name for name in names if counts[name.casefold()] > 1), None):
        raise SiipipeError(f"the SQL gives two columns named `{repeated}`. Rename one with AS.")


def natural_field(text: str, sql_type: str) -> Field:
    datatype = natural_datatype(sql_type)
    return Field(natural_text(text, datatype), datatype)


def run_view(
    con: Connection, query: str, tables: dict[str, InputTable], key: str = ""
) -> InputTable:
    """Run a model's SQL in DuckDB, where it can read `tables` and nothing else."""
    check_user_query(con, query, tables)
    by_folded = {name.casefold(): table for name, table in tables.items()}
    # Two steps, so that no name of the user's can hide the table behind another.
    inner = [f'"input {n}" AS ({table.select_all()})' for n, table in enumerate(by_folded.values())]
    outer = [f'{identifier(name)} AS (FROM "input {n}")' for n, name in enumerate(by_folded)]
    named = f"WITH {', '.join(inner + outer)}"
    with failing_as("the SQL failed"):
        stored = new_table(con, f"{named} SELECT * FROM {bare_query(query)}").name
    result = con.table(stored)
    # DuckDB renames a second `ID` to `ID_1`, a name that the user's SQL and tables do not have.
    known = " ".join([query, *(name for table in tables.values() for name in table.fields)])
    check_column_names([n if n in known else n.removesuffix("_1") for n in result.columns])
    fields = {}
    for name, sql_type in zip(result.columns, map(str, result.types), strict=True):
        is_binary = natural_datatype(sql_type) == XSD + "hexBinary"
        text = f"hex({identifier(name)})" if is_binary else f"{identifier(name)}::VARCHAR"
        fields[name] = natural_field(text, sql_type)
    return InputTable(stored, fields, row_name(fields, key))


def row_name(fields: dict[str, Field], key: str = "") -> str:
    for name, field in fields.items():
        if name.casefold() == key.casefold():
            return f"'record ' || {field.sql}"
    return ROW_NUMBER
