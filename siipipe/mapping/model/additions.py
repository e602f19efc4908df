"""The triples maps that a process file adds to its model, in Turtle."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec
from pyoxigraph import Literal, NamedNode

from siipipe.errors import SiipipeError
from siipipe.prefixes import expand
from siipipe.sql import identifier, literal

PREFIX = "\n@prefix rr: <http://www.w3.org/ns/r2rml#> .\n"
_STAGING = '[ rr:tableName "staging" ]'


class Value(msgspec.Struct, frozen=True):
    """A predicate, and the column of its object."""

    predicate: str
    column: str
    datatype: str | None = None
    is_iri: bool = False
    sql: str | None = None  # reads the column's text into a value


def value_maps(subject: str, values: list[Value], record_class: str | None) -> str:
    """What needs no SQL is read straight from the table, and so is not copied."""
    plain = [one for one in values if not one.sql]
    typed = [one for one in values if one.sql]
    text = ""
    if plain or record_class:
        objects = [_object(one, one.column) for one in plain]
        text += _map("FromProcessFile", _STAGING, subject, objects, record_class)
    if typed:
        names = [f"siipipe_value_{number}" for number in range(len(typed))]
        columns = [f"{one.sql} AS {name}" for one, name in zip(typed, names, strict=True)]
        query = _query([*_columns_of(subject), *columns])
        text += _map("TypedValues", query, subject, list(map(_object, typed, names)))
    return text


def geometry_maps(subject: str, with_shapes: bool) -> str:
    """A geometry for each point; `with_shapes`, for each line and area too."""
    point = "'POINT(' || lon || ' ' || lat || ')'"
    wkt = (
        f"coalesce(geometryWkt, {point})"
        if with_shapes
        else f"if(geometryWkt IS NULL, {point}, NULL)"
    )
    query = _query([*_columns_of(subject), f"{wkt} AS siipipe_wkt"], "siipipe_wkt IS NOT NULL")
    node = f"{subject}/geometry"
    link = f"rr:predicate {_iri(expand('gis:hasGeometry'))}"
    link += f" ; rr:objectMap [ rr:template {Literal(node)} ]"
    text = _object(Value(expand("gis:asWKT"), "", expand("gis:wktLiteral")), "siipipe_wkt")
    return _map("HasPosition", query, subject, [link]) + _map(
        "Position", query, node, [text], expand("gis:Geometry")
    )


def label_maps(labels: Iterable[tuple[str, str]]) -> str:
    """An rdfs:label for each property. One map serves a whole namespace."""
    rows = defaultdict(list)
    for iri, label in labels:
        namespace, local = re.findall(r"(?s)(.*\W)(\w+|)$", _iri(iri).value)[0]
        rows[namespace].append(f"({literal(local)}, {literal(label)})")
    return "".join(
        _map(
            f"Labels{number}",
            _sql_table(
                "SELECT * FROM (VALUES\n    "
                + ",\n    ".join(some)
                + ") AS t(siipipe_name, siipipe_label)"
            ),
            namespace + "{siipipe_name}",
            [_object(Value(expand("rdfs:label"), ""), "siipipe_label")],
        )
        for number, (namespace, some) in enumerate(rows.items(), 1)
    )


def _columns_of(template: str) -> list[str]:
    names = (name.strip('"') for name in re.findall(r"\{([^{}]+)\}", template))
    return list(map(identifier, dict.fromkeys(names)))


def _query(columns: list[str], condition: str | None = None) -> str:
    where = f" WHERE {condition}" if condition else ""
    return _sql_table("SELECT " + ",\n    ".join(columns) + f"\n    FROM staging{where}")


def _sql_table(query: str) -> str:
    lines = (str(Literal(line))[1:-1] for line in query.split("\n"))
    return '[ rr:sqlQuery """' + "\n".join(lines) + '""" ]'


def _object(value: Value, column: str) -> str:
    kind = " ; rr:termType rr:IRI" if value.is_iri else ""
    kind += f" ; rr:datatype {_iri(value.datatype)}" if value.datatype else ""
    # R2RML takes a name in quotes for SQL's own quoting.
    name = identifier(column) if column[0] == column[-1] and column[0] in '"`' else column
    return (
        f"rr:predicate {_iri(value.predicate)} ; rr:objectMap [ rr:column {Literal(name)}{kind} ]"
    )


def _map(
    name: str, table: str, subject: str, objects: list[str], of_class: str | None = None
) -> str:
    typed = f" ; rr:class {_iri(of_class)}" if of_class else ""
    parts = [
        f"rr:logicalTable {table}",
        f"rr:subjectMap [ rr:template {Literal(subject)}{typed} ]",
        *(f"rr:predicateObjectMap [ {one} ]" for one in objects),
    ]
    return f"\n<urn:siipipe:map:{name}>\n  " + " ;\n  ".join(parts) + " .\n"


def _iri(text: str) -> NamedNode:
    try:
        return NamedNode(text)
    except ValueError as error:
        raise SiipipeError(f"`{text}` is not a valid IRI: {error}.") from error
