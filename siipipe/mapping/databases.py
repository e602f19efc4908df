"""Logical tables that SQLite or MySQL runs, read-only, and that are then copied into DuckDB."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.mapping.datatypes import NUMBERS, natural_datatype
from siipipe.mapping.model.karma import own_table
from siipipe.mapping.model.rules import XSD, LogicalTable, Model
from siipipe.mapping.tables import (
    ROW_NUMBER,
    Field,
    InputTable,
    bare_query,
    check_column_names,
    natural_field,
)
from siipipe.sql import Connection, identifier
from siipipe.table import table_of_rows

_NAME = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^\s."`;()]+'
_CONNECT_SECONDS = 10
_ADDRESSES = "sqlite:///FILE or mysql://USER:${PASSWORD}@HOST/DATABASE"


class Database(Protocol):
    def table_names(self) -> list[str]: ...

    def column_types(self, query: str) -> dict[str, str]: ...

    def rows(self, query: str) -> Iterable[tuple[Any, ...]]: ...

    def as_text(self, column: str, sql_type: str) -> str:
        """SQL that selects the column, with binary data in hexadecimal."""


@contextmanager
def open_database(url: str, *, is_standard: bool) -> Iterator[Database]:
    """`is_standard` asks for SQL:2008's quotes and padding, which R2RML is written in."""
    if url.startswith("sqlite:///"):
        with closing(_Sqlite(Path(url.removeprefix("sqlite:///")))) as sqlite:
            yield sqlite
    elif re.match(r"(mysql|mariadb)(\+pymysql)?://", url):
        with closing(_Mysql(url, is_standard)) as mysql:
            yield mysql
    else:
        raise SiipipeError(f"--database takes {_ADDRESSES}.")


def fetch_table(
    con: Connection, database: Database, model: Model, logical: LogicalTable
) -> InputTable:
    query = f"SELECT * FROM {_source(database, logical)}"
    types = database.column_types(query)
    wanted = {name.casefold() for name in model.columns}
    # The other columns are known by name alone, for messages.
    selected = [
        database.as_text(name, sql_type) if name.casefold() in wanted else "NULL"
        for name, sql_type in types.items()
    ]
    rows = database.rows(f"SELECT {', '.join(selected)} FROM ({query}) AS logical_table")
    stored = table_of_rows(con, {f"f{n}": "VARCHAR" for n in range(len(types))}, rows)
    fields = {
        name: Field(f"f{number}") if model.karma else natural_field(f"f{number}", sql_type)
        for number, (name, sql_type) in enumerate(types.items())
    }
    return InputTable(stored.name, fields, ROW_NUMBER, follows_sql_case=True)


def karma_table(database: Database, name: str | None, own_name: str) -> LogicalTable:
    """Karma is told its table or query when it is run. The model's own is a last resort."""
    tables = database.table_names()
    text = name or (tables[0] if len(tables) == 1 else own_table(own_name, tables))
    if re.match(r"\s*(SELECT|WITH)\s", text, re.IGNORECASE):
        return LogicalTable(text, is_query=True)
    return LogicalTable(identifier(text) if text in tables else text, is_query=False)


def _source(database: Database, logical: LogicalTable) -> str:
    """In parentheses, a query can only be a SELECT."""
    if logical.is_query:
        return f"{bare_query(logical.text)} AS model_query"
    if not re.fullmatch(rf"({_NAME})(\.({_NAME}))*", logical.text):
        raise SiipipeError(
            f"`{logical.text}` is not a table's name."
            " Put a name with spaces in double quotes, and a query in rr:sqlQuery."
        )
    parts = [
        part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else part
        for part in re.findall(_NAME, logical.text)
    ]
    tables = database.table_names()
    if len(parts) == 1 and parts[0].casefold() not in map(str.casefold, tables):
        raise SiipipeError(f"there is no table `{parts[0]}`. {did_you_mean(parts[0], tables)}")
    return ".".join(map(_backquoted, parts))


def _backquoted(name: str) -> str:
    """Both databases read this as a name in every mode."""
    return "`" + name.replace("`", "``") + "`"


class _Sqlite:
    def __init__(self, path: Path) -> None:
        import sqlite3

        if not path.is_file():
            raise SiipipeError(f"there is no database file {path}.")
        self.path = path
        self.connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        self.connection.execute("BEGIN")  # one state of the data for all logical tables
        self.close = self.connection.close

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        import sqlite3

        try:
            yield from self.connection.execute(query)
        except (sqlite3.Error, ValueError) as error:
            raise SiipipeError(f"SQLite, reading {self.path}, says: {error}.") from None

    def table_names(self) -> list[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return [name for (name,) in self.rows(f"{query} AND name NOT GLOB 'sqlite_*'")]

    def column_types(self, query: str) -> dict[str, str]:
        # Only a view tells its columns' declared types. It is no part of the file.
        list(self.rows("DROP VIEW IF EXISTS temp.described"))
        list(self.rows(f"CREATE TEMP VIEW described AS {query}"))
        types = {name: kind for _, name, kind, *_ in self.rows("PRAGMA temp.table_info(described)")}
        check_column_names([re.sub(r":\d+$", "", name) for name in types])  # SQLite adds `:1`
        # A view calls BLOB a column that was declared with no type.
        return {
            name: self._type_of_values(name) if kind in ("", "BLOB", "NUM") else kind
            for name, kind in types.items()
        }

    def _type_of_values(self, column: str) -> str:
        query = f"SELECT DISTINCT typeof({_backquoted(column)}) FROM temp.described"
        kinds = {kind for (kind,) in self.rows(query)} - {"null"}
        if kinds == {"integer", "real"}:
            return "real"
        return kinds.pop() if len(kinds) == 1 else "text"

    def as_text(self, column: str, sql_type: str) -> str:
        name = _backquoted(column)
        # Any column may hold binary data, which sorts after all else.
        cases = f"WHEN {name} >= x'' THEN hex({name})"
        if natural_datatype(sql_type) in NUMBERS:
            # JSON, which carries the rows, has no infinity.
            cases += f" WHEN abs({name} + 0.0) = 9e999 THEN CAST({name} AS TEXT)"
        return f"CASE {cases} ELSE {name} END"


class _Mysql:
    def __init__(self, url: str, is_standard: bool) -> None:
        import pymysql

        try:
            address = urlsplit(url)
            port = address.port or 3306
        except ValueError:
            address = urlsplit("")
        if not address.hostname or not re.fullmatch("/[^/@]+", address.path):
            raise SiipipeError(f"--database takes {_ADDRESSES}.")
        with self._errors():
            self.connection = pymysql.connect(
                host=address.hostname,
                port=port,
                user=unquote(address.username or ""),
                password=unquote(address.password or "").encode(),
                database=unquote(address.path[1:]),
                connect_timeout=_CONNECT_SECONDS,
                cursorclass=pymysql.cursors.SSCursor,
            )
        self.connection.decoders = {}  # values stay text
        self.close = self.connection.close
        if is_standard:
            modes = "ANSI_QUOTES,PIPES_AS_CONCAT,PAD_CHAR_TO_FULL_LENGTH"
            list(self.rows(f"SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), '{modes}')"))
        list(self.rows("START TRANSACTION READ ONLY"))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        import pymysql

        try:
            yield
        except pymysql.Error as error:
            raise SiipipeError(f"MySQL says: {error.args[-1]}.") from None

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        with self._errors(), self.connection.cursor() as cursor:
            cursor.execute(query)
            yield from cursor

    def table_names(self) -> list[str]:
        return [name for (name,) in self.rows("SHOW TABLES")]

    def column_types(self, query: str) -> dict[str, str]:
        from pymysql.constants import FIELD_TYPE

        with self._errors(), self.connection.cursor() as cursor:
            cursor.execute(f"{query} LIMIT 0")
            described = cursor.description
        # The protocol gives text and binary columns the same types; their character sets differ.
        charsets = ", ".join(f"CHARSET({_backquoted(name)})" for name, *_ in described)
        no_rows = f"(SELECT 1) AS one LEFT JOIN ({query} LIMIT 0) AS no_row ON 1 = 1"
        (found,) = self.rows(f"SELECT {charsets} FROM {no_rows}")
        names = {code: name for name, code in vars(FIELD_TYPE).items() if name in _MYSQL_TYPES}
        types = {}
        for (name, code, _, length, *_), charset in zip(described, found, strict=True):
            other = "BLOB" if charset == "binary" else "TEXT"
            types[name] = _MYSQL_TYPES.get(names.get(code, ""), other)
            if length == 1 and code in (FIELD_TYPE.TINY, FIELD_TYPE.BIT):
                types[name] = "BOOLEAN"
        return types

    def as_text(self, column: str, sql_type: str) -> str:
        name = _backquoted(column)
        if sql_type == "GEOMETRY":
            return f"ST_AsText({name})"
        if sql_type == "BOOLEAN":
            return f"{name} + 0"
        return f"HEX({name})" if natural_datatype(sql_type) == XSD + "hexBinary" else name


# The protocol's names for types, and SQL's.
_MYSQL_TYPES = {
    **dict.fromkeys(("TINY", "SHORT", "INT24", "LONG", "LONGLONG", "YEAR"), "INTEGER"),
    **{name: name for name in ("FLOAT", "DOUBLE", "DATE", "TIME", "DATETIME", "TIMESTAMP")},
    **{"NEWDECIMAL": "DECIMAL", "GEOMETRY": "GEOMETRY", "JSON": "TEXT"},
}
