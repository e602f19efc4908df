"""Reads an R2RML model, and refuses one that the standard does not allow."""

import re
from itertools import product
from typing import cast, get_args

from msgspec.structs import replace
from pyoxigraph import Literal, NamedNode

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.mapping.messages import located
from siipipe.mapping.model import karma
from siipipe.mapping.model.document import Document, Node, iri_of, text_of
from siipipe.mapping.model.rules import (
    RDF,
    RDF_TYPE,
    ROW,
    RR,
    Column,
    LogicalTable,
    Model,
    Parent,
    Rule,
    TermMap,
    TermType,
    TriplesMap,
    constant_iri,
)

__all__ = ["Model", "read_model"]

_PROPERTIES = {
    *("logicalTable", "tableName", "sqlQuery", "sqlVersion", "predicateObjectMap", "class"),
    *("subject", "predicate", "object", "graph"),
    *("subjectMap", "predicateMap", "objectMap", "graphMap"),
    *("constant", "column", "template", "termType", "datatype", "language", "inverseExpression"),
    *("parentTriplesMap", "joinCondition", "child", "parent"),
}
_RML = ("http://semweb.mmlab.be/ns/rml#", "http://w3id.org/rml/", "https://w3id.org/rml/")
_TERM_TYPES = {
    "subject": ("IRI", "BlankNode"),
    "predicate": ("IRI",),
    "object": get_args(TermType),
    "graph": ("IRI",),
}
# BCP 47 has no registered language of more than three letters.
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3}|[xi](?=-))(-[a-z0-9]{1,8})*", re.IGNORECASE | re.ASCII)
_TEMPLATE_PART = re.compile(r"\{((?:\\.|[^\\{}])+)\}|((?:\\.|[^\\{}])+)|.", re.DOTALL)
_DEFAULT_GRAPH = constant_iri(RR + "defaultGraph")


def read_model(text: str, name: str) -> Model:
    """`name` is what messages call the model."""
    with located(name):
        document = Document(text)
        if any(name.startswith(_RML) for name in document.properties):
            raise SiipipeError(
                "it is an RML model, and siipipe reads R2RML. For a table, write rr:logicalTable"
                ' [ rr:tableName "X" ] for rml:logicalSource, and rr:column for rml:reference.'
            )
        reader = _Reader(document)
        maps = reader.triples_maps()
        return Model(name, maps, document.base_iri, reader.karma, reader.warnings)


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.karma = karma.read_marks(document)
        self.warnings: list[str] = []
        nodes = [node for node in document.nodes if self._is_triples_map(node)]
        self.numbers = {node: number for number, node in enumerate(nodes)}
        self.subjects: dict[Node, TermMap] = {}

    def triples_maps(self) -> tuple[TriplesMap, ...]:
        if not self.numbers:
            raise SiipipeError("it has no triples map: nothing in it has an rr:logicalTable.")
        used = {name.removeprefix(RR) for name in self.document.properties if name.startswith(RR)}
        if not self.karma and (unknown := min(used - _PROPERTIES, default=None)):
            hint = did_you_mean(unknown, sorted(_PROPERTIES))
            raise SiipipeError(f"R2RML has no property rr:{unknown}. {hint}")
        for node in self.numbers:
            with located(self._title(node)):
                self.subjects[node] = self._subject(node)
        return tuple(self._triples_map(node) for node in self.numbers)

    def _is_triples_map(self, node: Node) -> bool:
        marks = ("logicalTable", "subjectMap", "subject", "predicateObjectMap")
        is_typed = NamedNode(RR + "TriplesMap") in self.document.values(node, "type", RDF)
        return is_typed or any(self.document.values(node, mark) for mark in marks)

    def _name(self, node: Node) -> str:
        local = re.split("[#/]", node.value)[-1] if isinstance(node, NamedNode) else ""
        return f"triples map `{local}`" if local else f"triples map {self.numbers[node] + 1}"

    def _title(self, node: Node) -> str:
        """Karma's names for its maps are random, so messages add the class."""
        subjects = self.document.values(node, "subjectMap") if self.karma else []
        classes = [value for one in subjects for value in self.document.values(one, "class")]
        kind = f" ({re.split('[#/]', classes[0].value)[-1]})" if classes else ""
        return self._name(node) + kind

    def _subject(self, node: Node) -> TermMap:
        _, value = self.document.one_of(node, "it", "subjectMap", "subject")
        forms = ("constant", "column", "template")
        if self.karma and not any(self.document.values(value, form) for form in forms):
            # Karma gives a class with no key column a new blank node in every row.
            return TermMap("BlankNode", "template", (f"{self._name(node)} ", ROW))
        return self._term_maps(node, "subject")[0]

    def _triples_map(self, node: Node) -> TriplesMap:
        with located(self._title(node)):
            subject_map = self.document.optional(node, "subjectMap")
            graphs = self._term_maps(subject_map, "graph")
            classes = [self._class(value) for value in self.document.values(subject_map, "class")]
            rules = [Rule(RDF_TYPE, *pair) for pair in product(classes, _targets(graphs))]
            for pair in self.document.values(node, "predicateObjectMap"):
                rules += self._rules(pair, graphs)
            return TriplesMap(
                self._title(node), self._table(node), self.subjects[node], tuple(rules)
            )

    def _table(self, node: Node) -> LogicalTable:
        _, table = self.document.one_of(node, "it", "logicalTable")
        name, value = self.document.one_of(table, "its logical table", "tableName", "sqlQuery")
        return LogicalTable(text_of(value, name).strip(), is_query=name == "sqlQuery")

    def _class(self, value: Node) -> TermMap:
        if self.karma and isinstance(value, Literal):
            return TermMap("IRI", "template", self._template(value.value))
        return constant_iri(iri_of(value, "class"))

    def _rules(self, node: Node, subject_graphs: list[TermMap]) -> list[Rule]:
        predicates = self._term_maps(node, "predicate")
        objects: list[tuple[TermMap, Parent | None]] = [
            (term, None) for term in self._term_maps(node, "object")
        ]
        objects += [
            self._reference(value)
            for value in self.document.values(node, "objectMap")
            if self.document.values(value, "parentTriplesMap")
        ]
        if not (predicates and objects):
            missing = "object" if predicates else "predicate"
            raise SiipipeError(f"a predicate-object map has no rr:{missing} or rr:{missing}Map.")
        graphs = _targets(subject_graphs + self._term_maps(node, "graph"))
        return [
            Rule(predicate, term, graph, parent)
            for predicate, (term, parent), graph in product(predicates, objects, graphs)
        ]

    def _reference(self, node: Node) -> tuple[TermMap, Parent]:
        choices = ("parentTriplesMap", "constant", "column", "template")
        _, parent = self.document.one_of(node, "an object map", *choices)
        if parent not in self.numbers:
            raise SiipipeError(f"its rr:parentTriplesMap {parent} is not a triples map.")
        joins = tuple(
            (self._join_column(join, "child"), self._join_column(join, "parent"))
            for join in self.document.values(node, "joinCondition")
        )
        return self.subjects[parent], Parent(self.numbers[parent], joins)

    def _join_column(self, node: Node, side: str) -> Column:
        return self._column(text_of(self.document.one_of(node, "a join condition", side)[1], side))

    def _term_maps(self, node: Node, role: str) -> list[TermMap]:
        terms = [_constant(value) for value in self.document.values(node, role)]
        terms += [
            self._term_map(value, role)
            for value in self.document.values(node, f"{role}Map")
            if role != "object" or not self.document.values(value, "parentTriplesMap")
        ]
        for term in terms:
            if term.term_type not in _TERM_TYPES[role]:
                raise SiipipeError(f"the {role}, {term}, cannot be an rr:{term.term_type}.")
        return terms

    def _term_map(self, node: Node, role: str) -> TermMap:
        forms = ("constant", "column", "template")
        form, value = self.document.one_of(node, f"each {role} map", *forms)
        datatype, language = self._datatype(node), self._language(node)
        is_tagged = bool(datatype or language)
        if form == "constant":
            term = _constant(value)
        else:
            is_literal = role == "object" and (form == "column" or is_tagged)
            term_type = self._term_type(node) or ("Literal" if is_literal else "IRI")
            text = text_of(value, form)
            if form == "column":
                term = TermMap(term_type, "column", (self._column(text),))
            else:
                term = TermMap(term_type, "template", self._template(text))
            if self.karma and term_type == "IRI":
                term = karma.by_its_start(term, self.karma, self.warnings)
        if datatype and language:
            raise SiipipeError(f"{term} has both rr:datatype and rr:language. Keep one.")
        if is_tagged and term.term_type != "Literal":
            raise SiipipeError(f"{term} is no literal, so it takes no rr:datatype or rr:language.")
        return replace(term, datatype=datatype, language=language) if is_tagged else term

    def _term_type(self, node: Node) -> TermType | None:
        value = self.document.optional(node, "termType")
        if value is None:
            return None
        name = iri_of(value, "termType").removeprefix(RR)
        if name not in get_args(TermType):
            raise SiipipeError(f"rr:termType is rr:IRI, rr:BlankNode or rr:Literal, not {value}.")
        return cast(TermType, name)

    def _datatype(self, node: Node) -> str | None:
        value = self.document.optional(node, "datatype")
        if value is None:
            return None
        if self.karma and isinstance(value, Literal):
            return karma.pasted_datatype(value.value, self.karma, self.warnings)
        datatype = iri_of(value, "datatype")
        if ":" not in datatype or datatype == RDF + "langString":
            raise SiipipeError(f"<{datatype}> cannot be an rr:datatype.")
        return datatype

    def _language(self, node: Node) -> str | None:
        value = self.document.optional(node, "language")
        tag = None if value is None else text_of(value, "language")
        if tag is not None and not _LANGUAGE_TAG.fullmatch(tag):
            raise SiipipeError(
                f'rr:language "{tag}" is not a language tag such as "it" or "en-GB".'
            )
        return tag

    def _column(self, text: str) -> Column:
        if not text.strip('"'):
            raise SiipipeError("a column's name is empty.")
        if not self.karma and len(text) > 2 and text[0] == text[-1] and text[0] in '"`':
            return Column(text[1:-1].replace(text[0] * 2, text[0]), is_delimited=True)
        return Column(text)

    def _template(self, text: str) -> tuple[str | Column, ...]:
        parts: list[str | Column] = []
        for match in _TEMPLATE_PART.finditer(text):
            column, fixed = (re.sub(r"\\([\\{}])", r"\1", found) for found in match.groups(""))
            if not (column or fixed):
                raise SiipipeError(
                    f"template `{text}` has a stray `{match[0]}`."
                    f" If it is meant as text, write `\\\\{match[0]}`."
                )
            parts.append(self._column(column) if column else fixed)
        return tuple(parts) or ("",)


def _constant(value: Node) -> TermMap:
    if not isinstance(value, Literal):
        return constant_iri(iri_of(value, "constant"))
    datatype = None if value.language else value.datatype.value
    return TermMap("Literal", "constant", (value.value,), datatype, value.language)


def _targets(graphs: list[TermMap]) -> list[TermMap | None]:
    """None is the default graph."""
    return [None if graph == _DEFAULT_GRAPH else graph for graph in graphs] or [None]
