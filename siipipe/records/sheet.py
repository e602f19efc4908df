"""A source's records while they are shaped: placeholders, computed fields and `where`."""

import json
import re
from collections.abc import Collection
from itertools import compress

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.records.labels import column_names, find_label, require_label
from siipipe.records.problems import Problem, find_problem
from siipipe.records.rules import EVERY_FIELD
from siipipe.sql import check_user_query, identifier, literal
from siipipe.table import Table

ABSENT = "NULL::VARCHAR"
# What a failed formula leaves, in English and Italian. It is never a value.
SPREADSHEET_ERRORS = (
    *("#REF!", "#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"),
    *("#RIF!", "#N/D", "#VALORE!", "#NOME?"),
)


class Sheet(msgspec.Struct):
    """SQL expressions over a reader's table. Its own columns are never overwritten."""

    table: Table
    published: dict[str, str]  # label → the text as published, for the fields that are kept
    values: dict[str, str]  # label → the value that is used
    lon: str = "lon"
    lat: str = "lat"
    computed: list[str] = []
    respelt: dict[str, str] = {}  # today's spelling → the kept one
    decimals: set[str] = set()  # the labels whose values came as numbers, and not as text
    _added_columns: int = 0

    def value(self, label: str, setting: str) -> str:
        return self.values[require_label(label, self.values, setting)]

    def add_column(self, query: str) -> str:
        """Keep the `value` that `query` gives for each `ordinal`, and name its column."""
        self._added_columns += 1
        column = f"added_{self._added_columns}"
        self.table.con.execute(f"ALTER TABLE {self.table} ADD COLUMN {column} VARCHAR")
        self.table.con.execute(
            f"UPDATE {self.table} SET {column} = new.value FROM ({query}) AS new"
            f" WHERE new.ordinal = {self.table}.ordinal"
        )
        return column

    @property
    def labels(self) -> list[str]:
        """Of the fields that records keep."""
        return list(dict.fromkeys([*self.published, *self.computed]))

    def fill_counts(self) -> dict[str, int]:
        counts = ", ".join(f"count({value})" for value in self.values.values())
        row = self.table.con.execute(f"SELECT count(*), {counts} FROM {self.table}").fetchall()[0]
        return dict(zip(self.values, row[1:], strict=True))

    def source_columns(self) -> str:
        """The record as the source gave it, in the stored shape."""
        texts = {label: f"to_json({text})" for label, text in self.published.items()}
        position = f"{self.table}.lon AS source_lon, {self.table}.lat AS source_lat"
        return f"{_json_object(texts)} AS fields, {position}, wkt"

    def edits_json(self, extra: dict[str, str]) -> str:
        """How the values differ from the published text, as a merge patch; NULL if they do not."""
        values = {label: self.values[label] for label in self.labels} | extra
        edits = {
            label: f"CASE WHEN {value} IS DISTINCT FROM {self.published.get(label, 'NULL')}"
            f" THEN coalesce(to_json({value})::VARCHAR, 'null') END"
            for label, value in values.items()
            if value != self.published.get(label)
        }
        return f"nullif({_json_object(edits)}, '{{}}')"


def _json_object(members: dict[str, str]) -> str:
    # In label order, so that equal records are equal text whatever the order of the columns.
    parts = [
        f"{literal(json.dumps(label, ensure_ascii=False) + ':')} || {members[label]}::VARCHAR"
        for label in sorted(members, key=lambda label: (label.casefold(), label))
    ]
    return f"'{{' || concat_ws(',', {', '.join(parts) or 'NULL'}) || '}}'"


def open_sheet(
    table: Table, dropped: Collection[str], earlier: list[str], decimals: Collection[str] = ()
) -> Sheet:
    """`earlier` are the labels of earlier versions, whose spelling is kept.

    One that this download lacks is an empty field: it is for the guard to judge its loss.
    """
    labels = table.fields
    new = [label for label in labels if label not in earlier]
    respelt = {
        match: label
        for label in earlier
        if label not in labels and (match := find_label(label, new))
    }
    values = {respelt.get(label, label): column for label, column in labels.items()}
    values |= {label: ABSENT for label in earlier if label not in values}
    left_out = {find_label(label, values) for label in dropped}
    published = {label: text for label, text in values.items() if label not in left_out}
    numbers = {respelt.get(label, label) for label in decimals}
    return Sheet(table, published, values, respelt=respelt, decimals=numbers)


def blank_placeholders(sheet: Sheet, missing: dict[str, list[str]]) -> None:
    for key in {"key", "ignore", "notes"} & missing.keys():
        if any(word in sheet.values for word in missing[key]):  # labels, and not placeholders
            raise SiipipeError(f"`{key}` stands under [missing]. Move it above the first [table].")
    own = {}
    for wanted in sorted(missing.keys() - {EVERY_FIELD}):
        if not (label := find_label(wanted, sheet.values)):
            raise SiipipeError(
                f"`{wanted}` stands under [missing], but the source has no such field."
                f" {did_you_mean(wanted, list(sheet.values))} The process's own keys go above the"
                " first [table]."
            )
        own[label] = missing[wanted]
    broken = _with_spreadsheet_errors(sheet)
    for label, value in sheet.values.items():
        errors = SPREADSHEET_ERRORS if label in broken else ()
        if words := [*missing.get(EVERY_FIELD, []), *own.get(label, []), *errors]:
            listed = ", ".join(literal(word.strip().lower()) for word in words)
            sheet.values[label] = f"CASE WHEN lower({value}) NOT IN ({listed}) THEN {value} END"


def _with_spreadsheet_errors(sheet: Sheet) -> set[str]:
    checks = ", ".join(f"bool_or(starts_with({value}, '#'))" for value in sheet.values.values())
    found = sheet.table.con.execute(f"SELECT count(*), {checks} FROM {sheet.table}").fetchall()[0]
    return set(compress(sheet.values, found[1:]))


def compute_fields(sheet: Sheet, expressions: dict[str, str]) -> None:
    """Each expression sees the fields made before it, and may replace a field of the source."""
    for wanted, expression in expressions.items():
        label = find_label(wanted, sheet.values) or wanted
        text = "nullif(trim(value::VARCHAR), '')"
        sheet.values[label], sql_type = _evaluate(sheet, expression, text, f"[fields] {wanted}")
        sheet.decimals.discard(label)
        if sql_type in ("float", "double", "decimal"):
            sheet.decimals.add(label)
        sheet.computed.append(label)


def keep_where(sheet: Sheet, condition: str) -> list[Problem]:
    verdict, _ = _evaluate(sheet, condition, "value::BOOLEAN", "where")
    places = f"SELECT ordinal, place AS example FROM {sheet.table} WHERE {verdict}"
    problems = find_problem(sheet.table.con, "left out by `where`", f"{places} = 'false'")
    problems += find_problem(
        sheet.table.con, "left out because a field in `where` is empty", f"{places} IS NULL"
    )
    sheet.table.con.execute(f"DELETE FROM {sheet.table} WHERE {verdict} IS DISTINCT FROM 'true'")
    return problems


def _evaluate(sheet: Sheet, expression: str, conversion: str, setting: str) -> tuple[str, str]:
    """The column that it fills, and the expression's own type."""
    import duckdb

    position = {"lon": f"{sheet.lon}::DOUBLE", "lat": f"{sheet.lat}::DOUBLE"}
    visible = sheet.values | {
        name: value for name, value in position.items() if not find_label(name, sheet.values)
    }
    visible |= {today: sheet.values[kept] for today, kept in sheet.respelt.items()}
    names = column_names(visible, ["_row"])
    columns = ", ".join(f"{visible[label]} AS {identifier(names[label])}" for label in visible)
    query = f"SELECT _row, (\n{expression}\n) AS value FROM records"
    try:
        check_user_query(sheet.table.con, query, ["records"])
        records = f"WITH records AS (SELECT ordinal AS _row, {columns} FROM {sheet.table})"
        sql_type = sheet.table.con.sql(f"{records} SELECT value FROM ({query})").types[0].id
        values = f"{records} SELECT _row AS ordinal, {conversion} AS value FROM ({query})"
        return sheet.add_column(values), sql_type
    except (SiipipeError, duckdb.ProgrammingError, duckdb.DataError) as error:
        cause = " ".join(str(error).split("\n\nLINE")[0].split())
        if unknown := re.search(r'Referenced column "([^"]+)"', cause):
            raise SiipipeError(
                f"`{setting}`: no field is `{unknown[1]}`. {did_you_mean(unknown[1], visible)}"
                " In SQL, text goes in 'single quotes'. The process's own keys go above [fields]."
            ) from error
        raise SiipipeError(
            f"`{setting}`: {cause}. Fields are text (try_cast one to compare numbers),"
            ' and a label with spaces goes in "double quotes".'
        ) from error
