"""One triples map's rows: finds its columns, checks their values and spells its terms."""

from __future__ import annotations

from functools import cached_property

import msgspec

from siipipe.errors import SiipipeError
from siipipe.mapping.model.rules import ROW, Column, Karma, TermMap, TriplesMap
from siipipe.mapping.tables import Field, InputTable, find_name
from siipipe.mapping.terms import Spelling, Style, spell
from siipipe.sql import Connection, literal, scalar
from siipipe.table import new_table

_SHOWN_CHARACTERS = 200


class Term(msgspec.Struct, frozen=True):
    """Fixed text around `body`, which is SQL, and NULL in a row that gives no term."""

    head: str
    body: str | None = None
    tail: str = ""
    slashes: int | None = None

    def may_equal(self, other: Term) -> bool:
        if None not in (self.slashes, other.slashes) and self.slashes != other.slashes:
            return False
        if self.body is None and other.body is None:
            return self.head == other.head
        if self.body is None:
            return other.may_equal(self)
        if other.body is None:
            return other.head.startswith(self.head) and other.head.endswith(self.tail)
        return (self.head.startswith(other.head) or other.head.startswith(self.head)) and (
            self.tail.endswith(other.tail) or other.tail.endswith(self.tail)
        )

    def sql(self) -> str:
        return " || ".join(filter(None, (literal(self.head), self.body, literal(self.tail))))


class Rows:
    def __init__(
        self,
        con: Connection,
        triples_map: TriplesMap,
        table: InputTable,
        columns: list[Column],
        style: Style,
    ) -> None:
        self.con = con
        self.map = triples_map
        self.table = table
        if table.follows_sql_case:
            _check_case(columns)
        found = _find_all(columns, table, style.karma)
        self.fields = {
            column: Field(f"c{number}", field.datatype)
            for number, (column, field) in enumerate(found.items())
        }
        self.selection = [f"{found[column].sql} AS {self.fields[column].sql}" for column in found]
        self.spellings = {term: spell(term, self.fields, style) for term in triples_map.term_maps()}
        self._is_unique: dict[str, bool] = {}

    @cached_property
    def sql(self) -> str:
        """The rows that have a subject. Repeats go first, so that later steps see each once."""
        query = self._with_subject(self.selection or ["1"])
        subject = [self.fields[column].sql for column in self.map.subject.columns]
        key = " || chr(0) || ".join(subject) or "1"
        if self._has_no_repeats(key, query):
            self._is_unique[key] = True
            return query
        return new_table(self.con, f"SELECT DISTINCT * FROM {query}").name

    def is_empty(self) -> bool:
        return not scalar(self.con, f"SELECT EXISTS (FROM {self.sql})")

    def term(self, term_map: TermMap) -> Term:
        spelling = self.spellings[term_map]
        return Term(spelling.head, spelling.body(self._untidy), spelling.tail, spelling.slashes)

    def is_unique(self, value: str | None) -> bool:
        """Whether no two rows agree on this SQL value."""
        source, value = self.sql, value or "1"
        if value not in self._is_unique:
            self._is_unique[value] = self._has_no_repeats(value, source)
        return self._is_unique[value]

    def check_values(self) -> list[str]:
        """Raises for an invalid term, or gives a warning where the dialect allows one."""
        warnings = []
        for term, spelling in self.spellings.items():
            is_suspect = any(piece.is_plain in self._untidy for piece in spelling.pieces)
            if spelling.check and is_suspect and (fault := self._first_fault(term, spelling)):
                if spelling.check.is_fatal:
                    raise SiipipeError(f"{fault}. Correct the value or the model.")
                warnings.append(f"{self.map.name}: {fault}. It is written as it is, as Karma does.")
        return warnings

    @cached_property
    def _untidy(self) -> set[str]:
        """The tests for a plain value that some row fails, all found in one scan."""
        pieces = (piece for spelling in self.spellings.values() for piece in spelling.pieces)
        tests = list(dict.fromkeys(piece.is_plain for piece in pieces if piece.is_plain))
        if not tests:
            return set()
        query = f"SELECT {', '.join(f'bool_and({test})' for test in tests)} FROM {self.sql}"
        results = self.con.execute(query).fetchall()[0]
        return {test for test, passed in zip(tests, results, strict=True) if passed is False}

    def _with_subject(self, selection: list[str]) -> str:
        present = [f"{self.fields[column].sql} IS NOT NULL" for column in self.map.subject.columns]
        rows = f"SELECT {', '.join(selection)} FROM {self.table.sql}"
        return f"(FROM ({rows}) WHERE {' AND '.join(present) or 'true'})"

    def _has_no_repeats(self, value: str, source: str) -> bool:
        query = f"SELECT count(DISTINCT {value}) = count(*) FROM {source}"
        return bool(scalar(self.con, query))

    def _first_fault(self, term: TermMap, spelling: Spelling) -> str | None:
        assert spelling.check
        rows = self._with_subject([*self.selection, f"{self.table.row_name} AS row_name"])
        count, value, row = self.con.execute(
            f"SELECT count(*), arg_min({spelling.check.value}, row_name), min(row_name) FROM {rows}"
            f" WHERE if({spelling.pieces[0].is_plain}, false, NOT ({spelling.check.is_valid}))"
        ).fetchall()[0]
        if not count:
            return None
        others = f" (and {count - 1:,} more)" if count > 1 else ""
        shown = str(value)[:_SHOWN_CHARACTERS]
        return f"{term}, {row}{others}: `{shown}` {spelling.check.fault}"


def _find_all(columns: list[Column], table: InputTable, karma: Karma | None) -> dict[Column, Field]:
    """Names every missing column at once, so that they are not met one run at a time."""
    found, faults = {}, {}
    for column in columns:
        try:
            found[column] = _find(column, table, karma)
        except SiipipeError as error:
            faults[column.name] = error
    if faults:
        first, *others = faults
        also = f" Also missing: {', '.join(f'`{name}`' for name in others)}." if others else ""
        raise SiipipeError(f"{faults[first]}{also}")
    return found


def _find(column: Column, table: InputTable, karma: Karma | None) -> Field:
    if column == ROW:
        return Field(table.row_name)
    if karma is None:
        return table.fields[find_name(column.name, table.fields, "column")]
    name = karma.renamed_columns.get(column.name, column.name)
    if name in karma.added_columns and name.casefold() not in map(str.casefold, table.fields):
        value = literal(karma.added_columns[name])
    else:
        value = table.fields[find_name(name, table.fields, "column")].sql
    # To Karma a blank value is a missing one. The first test spares most values the pattern.
    is_filled = rf"{value} >= '!' OR regexp_matches({value}, '[^\x00-\x20]')"
    return Field(f"if({is_filled}, {value}, NULL)")


def _check_case(columns: list[Column]) -> None:
    """SQL folds the case of an unquoted name, so `Name` and `"Name"` cannot be one column."""
    for column in columns:
        is_mixed = column.name not in (column.name.upper(), column.name.lower())
        if is_mixed and column.is_delimited and Column(column.name) in columns:
            raise SiipipeError(
                f'in SQL, `{column.name}` and `"{column.name}"` are different columns.'
                " Write the name in double quotes everywhere."
            )
