"""A model once it has been read: for each triples map, a flat list of rules."""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

RR = "http://www.w3.org/ns/r2rml#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
# A text or a table, which are passed over; a name in quotes or backticks; a bare name.
_SQL_NAME = re.compile(r"""(?i)'[^']*'|\b(?:FROM|JOIN)\s+X\b|"((?:[^"]|"")+)"|`([^`]+)`|(\w+)""")
_PLAIN_COLUMN = r"(\*|\w+|upper\(\w+\) AS \w+)"
_PLAIN_FILTER = re.compile(
    rf"(?i)\s*SELECT {_PLAIN_COLUMN}(, {_PLAIN_COLUMN})* FROM \w+"
    r"( WHERE \w+ IS (NOT )?NULL)?\s*;?\s*"
)

TermType = Literal["IRI", "BlankNode", "Literal"]


class Column(msgspec.Struct, frozen=True):
    name: str
    is_delimited: bool = False


# Stands for whatever tells one row from the next.
ROW = Column("")


class TermMap(msgspec.Struct, frozen=True):
    term_type: TermType
    form: Literal["constant", "column", "template"]
    parts: tuple[str | Column, ...]
    datatype: str | None = None
    language: str | None = None

    @property
    def columns(self) -> list[Column]:
        return [part for part in self.parts if isinstance(part, Column)]

    def fill(self, value: str | None = None) -> str:
        """The term's text with `value` for each column, or else as a template."""
        return "".join(
            part if isinstance(part, str) else value or f"{{{part.name}}}" for part in self.parts
        )

    def __str__(self) -> str:
        text = self.columns[0].name if self.form == "column" else self.fill()
        return f"{self.form} `{text}`"


def constant_iri(iri: str) -> TermMap:
    return TermMap("IRI", "constant", (iri,))


RDF_TYPE = constant_iri(RDF + "type")


class LogicalTable(msgspec.Struct, frozen=True):
    text: str
    is_query: bool


class Parent(msgspec.Struct, frozen=True):
    """The triples map whose subject is a rule's object."""

    number: int  # its place in Model.maps
    joins: tuple[tuple[Column, Column], ...]  # child, parent


class Rule(msgspec.Struct, frozen=True):
    """Gives each row's subject one predicate and object, in one graph."""

    predicate: TermMap
    object: TermMap
    graph: TermMap | None
    parent: Parent | None = None


class TriplesMap(msgspec.Struct, frozen=True):
    name: str
    table: LogicalTable
    subject: TermMap
    rules: tuple[Rule, ...]

    def term_maps(self) -> Iterator[TermMap]:
        """Those that read this map's own rows."""
        yield self.subject
        for rule in self.rules:
            yield rule.predicate
            if rule.graph:
                yield rule.graph
            if not (rule.parent and rule.parent.joins):
                yield rule.object


class Karma(msgspec.Struct, frozen=True):
    """What a model that Karma exported says beyond R2RML."""

    prefixes: dict[str, str]
    percent_encodes: bool
    added_columns: dict[str, str]  # name → the value in every row
    renamed_columns: dict[str, str]  # new name → the table's


class Model(msgspec.Struct, frozen=True):
    name: str
    maps: tuple[TriplesMap, ...]
    base_iri: str | None = None  # the document's own @base
    karma: Karma | None = None
    warnings: list[str] = []

    @property
    def columns(self) -> set[str]:
        """The names of the columns that the term maps and joins read, if the table has them."""
        names = {column.name for at in range(len(self.maps)) for column in self.columns_of(at)}
        if self.karma:
            names = {self.karma.renamed_columns.get(name, name) for name in names}
        return names - {ROW.name}

    @property
    def names_in_queries(self) -> set[str]:
        """Every name in the model's SQL, and so each column that it reads there."""
        queries = (m.table.text for m in self.maps if m.table.is_query)
        found = ("".join(parts) for query in queries for parts in _SQL_NAME.findall(query))
        return {name.replace('""', '"') for name in found if name}

    @property
    def is_row_by_row(self) -> bool:
        """Whether each row's triples plainly depend on that row alone."""
        return all(
            (not m.table.is_query or _PLAIN_FILTER.fullmatch(m.table.text))
            and not any(rule.parent and rule.parent.joins for rule in m.rules)
            for m in self.maps
        )

    def columns_of(self, number: int) -> list[Column]:
        """The columns read from one triples map's rows."""
        found = [column for term in self.maps[number].term_maps() for column in term.columns]
        for at, triples_map in enumerate(self.maps):
            for parent in (rule.parent for rule in triples_map.rules if rule.parent):
                found += [child for child, _ in parent.joins if at == number]
                found += [column for _, column in parent.joins if parent.number == number]
        return list(dict.fromkeys(found))
