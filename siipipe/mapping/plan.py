"""The query that gives every line of the output once.

Removing duplicates from finished lines is the dearest step of a mapping, so it is kept for the
rules that may need it. Two rules can give the same line only if each of their terms can be
equal, and one rule can repeat itself only if two rows share a subject.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from siipipe.mapping.datatypes import NUMBERS
from siipipe.mapping.model.rules import RR, XSD, Parent, Rule
from siipipe.mapping.rows import Rows, Term
from siipipe.mapping.tables import Field
from siipipe.sql import literal

# A scan holds the lines of 2,048 rows at once, for each of its rules.
_RULES_PER_SCAN = 32
_NO_GRAPH = Term("")
_DEFAULT_GRAPH = Term(f"<{RR}defaultGraph>")


class Stream(msgspec.Struct, frozen=True):
    """The lines of one rule."""

    source: str
    terms: tuple[Term, ...]  # subject, predicate, object, graph
    is_distinct: bool

    def may_meet(self, other: Stream) -> bool:
        return all(map(Term.may_equal, self.terms, other.terms))


def lines_query(maps: list[Rows], *, rounds_floats: bool) -> tuple[str, bool]:
    """The query, and whether two rows might give one line.

    `rounds_floats`: a store keeps 32 bits of an xsd:float, so closer values are one.
    """
    # A map with no rows, such as that of outlines in a file of points, can repeat nothing.
    filled = [rows for rows in maps if not rows.is_empty()]
    streams = [_stream(rows, rule, maps) for rows in filled for rule in rows.map.rules]
    by_source = defaultdict(list)
    queries = []
    for group in _meeting_groups(list(dict.fromkeys(streams))):
        if len(group) == 1 and group[0].is_distinct:
            by_source[group[0].source].append(group[0])
        elif rounds_floats and any(s.terms[2].tail.endswith(f"{XSD}float>") for s in group):
            queries.append(_one_per_float(_distinct_lines(group)))
        else:
            queries.append(_distinct_lines(group))
    may_repeat = bool(queries)
    queries += [
        _lines(source, alike[start : start + _RULES_PER_SCAN])
        for source, alike in by_source.items()
        for start in range(0, len(alike), _RULES_PER_SCAN)
    ]
    return _union_all(queries or ["SELECT '' WHERE false"]), may_repeat


def _stream(rows: Rows, rule: Rule, maps: list[Rows]) -> Stream:
    subject, predicate = rows.term(rows.map.subject), rows.term(rule.predicate)
    graph = _graph(rows.term(rule.graph)) if rule.graph else _NO_GRAPH
    is_distinct = rows.is_unique(subject.body)
    if rule.parent and rule.parent.joins:
        parent = maps[rule.parent.number]
        value = parent.term(rule.object)
        source, terms = _joined(rows, parent, rule.parent, (subject, predicate, value, graph))
        subject, predicate, value, graph = terms
        is_distinct = is_distinct and parent.is_unique(parent.term(rule.object).body)
    else:
        source, value = rows.sql, rows.term(rule.object)
    terms = (_scoped(subject, graph), predicate, _scoped(value, graph), graph)
    return Stream(source, terms, is_distinct)


def _graph(term: Term) -> Term:
    """A graph's name with the space before it, or nothing for the default graph."""
    if term.may_equal(_DEFAULT_GRAPH):
        return Term("", f"if({term.sql()} = {_DEFAULT_GRAPH.sql()}, '', ' ' || {term.sql()})")
    return replace(term, head=f" {term.head}")


def _scoped(term: Term, graph: Term) -> Term:
    """R2RML shares no blank node between two graphs."""
    if not term.head.startswith("_:") or graph == _NO_GRAPH:
        return term
    scoped = f"if({graph.sql()} = '', {term.body}, md5({term.body} || {graph.sql()}))"
    return replace(term, body=scoped)


def _joined(
    child: Rows, parent: Rows, link: Parent, terms: tuple[Term, ...]
) -> tuple[str, tuple[Term, ...]]:
    """The joined rows, and the terms as their columns. The third term is the parent's."""
    sides: tuple[list[str], list[str]] = ([], [])
    for number, (left, right) in enumerate(link.joins):
        keys = _comparable(child.fields[left], parent.fields[right])
        for side, key in zip(sides, keys, strict=True):
            side.append(f"{key} AS k{number}")
    for number, term in enumerate(terms):
        if term.body:
            sides[number == 2].append(f"{term.body} AS j{number}")
    left_rows, right_rows = (
        # Repeats on both sides would multiply.
        f"(SELECT {'' if rows.is_unique(rows.term(rows.map.subject).body) else 'DISTINCT'}"
        f" {', '.join(side)} FROM {rows.sql})"
        for rows, side in zip((child, parent), sides, strict=True)
    )
    using = ", ".join(f"k{number}" for number in range(len(link.joins)))
    named = tuple(replace(term, body=term.body and f"j{n}") for n, term in enumerate(terms))
    return f"{left_rows} JOIN {right_rows} USING ({using})", named


def _comparable(left: Field, right: Field) -> tuple[str, str]:
    """Values of one type are equal if their text is; a number and another type, by value."""
    datatypes = {left.datatype, right.datatype}
    if len(datatypes) == 1 or not datatypes & NUMBERS:
        return left.sql, right.sql
    sql_type = "DOUBLE" if XSD + "double" in datatypes else "DECIMAL(38, 18)"
    return f"TRY_CAST({left.sql} AS {sql_type})", f"TRY_CAST({right.sql} AS {sql_type})"


def _meeting_groups(streams: list[Stream]) -> list[list[Stream]]:
    """Groups such that no two of them can give the same line."""
    groups: list[list[Stream]] = []
    for stream in streams:
        merged, apart = [stream], []
        for group in groups:
            if any(stream.may_meet(other) for other in group):
                merged += group
            else:
                apart.append(group)
        groups = [*apart, merged]
    return groups


def _distinct_lines(group: list[Stream]) -> str:
    lines = _union_all(_lines(s.source, [s], distinct=not s.is_distinct) for s in group)
    return lines if len(group) == 1 else f"SELECT DISTINCT line FROM ({lines})"


def _one_per_float(lines: str) -> str:
    number = rf"""regexp_extract(line, '"([^"]*)"\^\^<{XSD}float> \.$', 1)"""
    value = f"coalesce(TRY_CAST({number} AS FLOAT)::VARCHAR, line)"
    start = """split_part(line, '"', 1)"""
    return f"SELECT min(line) AS line FROM ({lines}) GROUP BY {start}, {value}"


def _lines(source: str, streams: list[Stream], *, distinct: bool = False) -> str:
    """One scan, which works out each term once however many lines it is in."""
    bodies = dict.fromkeys(term.body for stream in streams for term in stream.terms if term.body)
    names = {body: f"t{number}" for number, body in enumerate(bodies)}
    values = ", ".join(f"{body} AS {name}" for body, name in names.items()) or "1"
    rows = f"(SELECT {'DISTINCT ' * distinct}{values} FROM {source})"
    lines = [_line(stream.terms, names) for stream in streams]
    line = lines[0] if len(lines) == 1 else f"unnest([{', '.join(lines)}])"
    return f"SELECT line FROM (SELECT {line} AS line FROM {rows}) WHERE line IS NOT NULL"


def _line(terms: tuple[Term, ...], names: dict[str, str]) -> str:
    # One `concat` copies each byte once, where a chain of || copies the line at every step.
    arguments, present, text = [], [], ""
    for term, separator in zip(terms, (" ", " ", "", " ."), strict=True):
        text += term.head
        if term.body:
            arguments += [literal(text), names[term.body]]
            present.append(f"{names[term.body]} IS NOT NULL")
            text = ""
        text += term.tail + separator
    line = f"concat({', '.join([*arguments, literal(text)])})"
    return f"CASE WHEN {' AND '.join(present) or 'true'} THEN {line} END"


def _union_all(queries: Iterable[str]) -> str:
    parts = list(queries)
    if len(parts) == 1:
        return parts[0]
    # A balanced tree keeps a large model within DuckDB's limit on nesting.
    half = len(parts) // 2
    return f"({_union_all(parts[:half])}) UNION ALL ({_union_all(parts[half:])})"
