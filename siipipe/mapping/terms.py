"""A term map as SQL that spells its terms the way N-Triples does."""

import re
from collections.abc import Container, Mapping
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.mapping import iris
from siipipe.mapping.datatypes import DATATYPES, scientific
from siipipe.mapping.model.rules import XSD, Column, Karma, TermMap
from siipipe.mapping.tables import Field
from siipipe.sql import literal


class Style(msgspec.Struct, frozen=True):
    base_iri: str | None
    karma: Karma | None
    # A process's terms go to a store: each value has one spelling, and blank nodes are IRIs.
    process: str | None = None


class Piece(msgspec.Struct, frozen=True):
    """Text that most often needs no repair, so a column of plain values is copied as it is."""

    value: str
    is_plain: str | None = None  # a plain value is also a valid one
    repaired: str = ""

    def sql(self, untidy: Container[str]) -> str:
        if self.is_plain and self.is_plain in untidy:
            return f"if({self.is_plain}, {self.value}, {self.repaired})"
        return self.value


class Check(msgspec.Struct, frozen=True):
    is_valid: str
    value: str
    fault: str
    is_fatal: bool = True


class Spelling(msgspec.Struct, frozen=True):
    """A term is `head`, then the pieces, then `tail`."""

    head: str
    pieces: tuple[Piece, ...] = ()
    tail: str = ""
    check: Check | None = None
    # The slashes that every term has, where values can bring none of their own.
    slashes: int | None = None

    def body(self, untidy: Container[str]) -> str | None:
        return " || ".join(piece.sql(untidy) for piece in self.pieces) or None


def spell(term: TermMap, fields: Mapping[Column, Field], style: Style) -> Spelling:
    if term.term_type == "Literal":
        return _literal(term, fields, style)
    if term.term_type == "IRI":
        return _iri(term, fields, style)
    label = (Piece(f"md5({_text(term, fields)})"),)
    if style.process is None:
        return Spelling("_:b", label)
    scope = sha256(style.process.encode()).hexdigest()[:12]
    return Spelling(f"<{style.base_iri}.well-known/genid/{scope}-", label, ">")


def _value(part: str | Column, term: TermMap, fields: Mapping[Column, Field]) -> str:
    if isinstance(part, str):
        return literal(part)
    field = fields[part]
    # Under another datatype a double keeps its plain digits, or 43.77 could be no xsd:decimal.
    if field.datatype == XSD + "double" and term.datatype in (None, field.datatype):
        return scientific(field.sql)
    return field.sql


def _text(term: TermMap, fields: Mapping[Column, Field]) -> str:
    values = [_value(part, term, fields) for part in term.parts]
    return values[0] if len(values) == 1 else f"({' || '.join(values)})"


def _literal(term: TermMap, fields: Mapping[Column, Field], style: Style) -> Spelling:
    value = _text(term, fields)
    escaped = _escaped(value, for_sparql=style.process is not None)
    text = Piece(value, f"strlen(to_json({value})) = strlen({value}) + 2", escaped)
    if term.language:
        return Spelling('"', (text,), f'"@{term.language.lower()}')
    iri = term.datatype or (fields[term.columns[0]].datatype if term.form == "column" else None)
    tail = '"' if iri in (None, XSD + "string") else f'"^^<{iri}>'
    if iri not in DATATYPES:
        return Spelling('"', (text,), tail)
    datatype = DATATYPES[iri]
    is_valid = datatype.is_valid(value)
    # Karma checks no value, but a store must never be sent an ill-typed one.
    is_fatal = style.process is not None or style.karma is None
    check = Check(is_valid, value, f"is not a valid xsd:{iri.removeprefix(XSD)}", is_fatal)
    if style.process is None:
        return Spelling('"', (Piece(value, is_valid, escaped),), tail, check)
    piece = Piece(value, datatype.is_canonical(value), datatype.canonical(value))
    return Spelling('"', (piece,), tail, check)


def _escaped(value: str, *, for_sparql: bool) -> str:
    escaped = f"to_json({value})::VARCHAR"  # JSON's escapes are N-Triples' too
    if for_sparql:
        # SPARQL expands \u before it reads strings, even after an escaped backslash.
        escaped = rf"replace({escaped}, '\\', chr(1))"
        for letter in "uU":
            escaped = rf"replace({escaped}, chr(1) || '{letter}', '\\\U{ord(letter):08X}')"
        escaped = rf"replace({escaped}, chr(1), '\\')"
    return f"({escaped})[2:-2]"


def _iri(term: TermMap, fields: Mapping[Column, Field], style: Style) -> Spelling:
    is_encoded = term.form == "template" and not style.karma
    if (is_encoded or term.form == "constant") and _is_relative(term):
        if style.base_iri is None:
            raise SiipipeError(f"{term} gives relative IRIs. Name their base with --base.")
        term = _starting_with(style.base_iri, term)
    start = term.parts[0] if isinstance(term.parts[0], str) else ""
    if term.form == "constant":
        return Spelling(f"<{start}>", slashes=start.count("/"))
    rest = replace(term, parts=term.parts[1:])
    is_sound = bool(rest.parts) and iris.reaches_path(start) and iris.is_iri(term.fill("x"))
    if is_encoded and is_sound:
        pieces = tuple(_encoded(part, term, fields, style) for part in rest.parts)
        return Spelling(f"<{start}", pieces, ">", slashes=term.fill("x").count("/"))
    if is_encoded:
        pieces = tuple(_encoded(part, term, fields, style) for part in term.parts)
        value = " || ".join(piece.repaired or piece.value for piece in pieces)
        return _unencoded_iri("", f"({value})", style)
    if is_sound and re.fullmatch("https?:[^ ,`']*", start):
        return _unencoded_iri(start, _text(rest, fields), style)
    return _unencoded_iri("", _text(term, fields), style)


def _is_relative(term: TermMap) -> bool:
    """True only where no encoded value could complete a scheme."""
    return not re.match(iris.SCHEME, term.fill("x"))


def _starting_with(text: str, term: TermMap) -> TermMap:
    first, *rest = term.parts
    parts = (text + first, *rest) if isinstance(first, str) else (text, *term.parts)
    return replace(term, parts=parts)


def _encoded(
    part: str | Column, term: TermMap, fields: Mapping[Column, Field], style: Style
) -> Piece:
    value = _value(part, term, fields)
    if isinstance(part, str):
        return Piece(value)
    is_plain, encoded = f"url_encode({value}) = {value}", iris.percent_encoded(value)
    if style.process is None:
        return Piece(value, is_plain, encoded)
    is_dots = f"{value} IN ('.', '..')"
    encoded = f"if({is_dots}, '%2E' || {value}[2:], {encoded})"
    return Piece(value, f"{is_plain} AND NOT {is_dots}", encoded)


def _unencoded_iri(start: str, value: str, style: Style) -> Spelling:
    """An IRI that only its values can show to be valid: `start`, which may be empty, + `value`."""
    repaired = value
    if style.karma:
        repaired = repaired if start else iris.karma_expanded(repaired, style.karma)
        repaired = iris.karma_cleaned(repaired, style.karma)
    if not start:
        repaired = iris.completed(repaired, style.base_iri)
    if style.process is not None:
        repaired = iris.without_dot_segments(repaired)
    whole = f"{literal(start)} || {repaired}"
    hint = "" if start or style.base_iri else " (a relative one needs --base)"
    check = Check(iris.is_valid(whole), value, f"does not make a valid IRI{hint}")
    is_plain = f"regexp_full_match({value}, '{iris.PLAIN_PATH if start else iris.PLAIN_IRI}')"
    return Spelling(f"<{start}", (Piece(value, is_plain, repaired),), ">", check)
