"""A process's live records as a table of features. It holds nothing that is not published.

The fields under [publish] come typed from the records. All the rest is read from the graph itself,
so a model that leaves out a name or a position leaves it out here too.
"""

from pathlib import Path
from typing import NamedTuple

from siipipe.build.live import Live
from siipipe.build.published import published_fields
from siipipe.graphs.patch import lines_sql, net_change
from siipipe.graphs.whole import has_stamp, patches_up_to
from siipipe.operations.publishing.terms import property_words
from siipipe.prefixes import expand
from siipipe.sql import Connection, literal
from siipipe.table import Table, new_table, new_view
from siipipe.workspace.history import History

_LON, _LAT, _WKT, _POINT, _HAS_GEOMETRY, _TYPE, _LABEL = (
    f"'<{expand(name)}>'"
    for name in (
        *("geo:long", "geo:lat", "gis:asWKT", "geo:geometry", "gis:hasGeometry"),
        *("rdf:type", "rdfs:label"),
    )
)
_TYPES_OF_XSD = {
    **dict.fromkeys(("integer", "int", "long", "short", "nonNegativeInteger"), "integer"),
    **dict.fromkeys(("decimal", "float", "double"), "decimal"),
    **{name: name for name in ("boolean", "date", "dateTime", "time")},
    "gYear": "year",
}
_SQL_TYPES = {"integer": "HUGEINT", "year": "INTEGER", "decimal": "DOUBLE", "boolean": "BOOLEAN"}


class Column(NamedTuple):
    name: str
    type: str  # as [publish] names them
    sql: str

    @property
    def typed_sql(self) -> str:
        value = f"TRY_CAST({self.sql} AS {_SQL_TYPES.get(self.type, 'VARCHAR')})"
        return f"if(isfinite({value}), {value}, NULL)" if self.type == "decimal" else value


def feature_table(con: Connection, live: Live) -> tuple[Table, list[Column]]:
    """Its rows have `key`, `wkt`, `properties` (a JSON object of the columns) and `wide`.

    That is a list of the columns whose whole number is too large for 32 bits.
    """
    fields = published_fields(live.recipe, live.labels)
    own = {f"field_{number}": field for number, field in enumerate(fields)}
    records = live.records(con, {name: field.sql for name, field in own.items()})
    records = new_table(con, f"SELECT {', '.join(['key', 'iri', *own])} FROM {records}")
    triples = new_table(con, f"FROM {graph_triples(con, live)}")
    values = _values(records, triples)
    columns = [Column(field.title, field.type, name) for name, field in own.items()]
    others = _graph_columns(values, triples, [field.property_iri for field in fields])
    taken = {column.name.casefold() for column in columns}
    others = [column for column in others if column.name.casefold() not in taken | {"iri"}]
    columns += [Column(one.name, one.type, f"other_{n}") for n, one in enumerate(others)]
    columns.append(Column("siipipe_iri" if "iri" in taken else "iri", "url", "iri[2:-2]"))
    gathered = "".join(f", {one.sql} AS other_{n}" for n, one in enumerate(others))
    pairs = ", ".join(f"{literal(column.name)}, {column.typed_sql}" for column in columns)
    wide = ", ".join(
        f"if(abs({one.typed_sql}) >= 2 ** 31, {literal(one.name)}, NULL)"
        for one in columns
        if one.type == "integer"
    )
    table = new_table(
        con,
        f"""SELECT {public_key_sql(records, live.recipe.base_iri)} AS key, wkt,
            json_object({pairs})::VARCHAR AS properties, [{wide}] AS wide
        FROM {records} JOIN (
            SELECT s AS iri, {WKT_OF_SUBJECT} AS wkt {gathered} FROM {values} GROUP BY s
        ) USING (iri)""",
    )
    return table, columns


def public_key_sql(records: Table, base_iri: str) -> str:
    """A key that the IRIs do not show may be an unpublished field, so their names serve instead."""
    if not records.count("NOT coalesce(ends_with(TRY(url_decode(iri[:-2])), key), false)"):
        return "key"
    return f"replace(iri[2:-2], {literal(base_iri)}, '')"


def _first(predicate: str) -> str:
    return f"min(text) FILTER (p = {predicate})"


# An aggregate over `graph_triples`. GeoSPARQL may put the name of a system before the text.
WKT_OF_SUBJECT = f"""regexp_replace(coalesce(
    {_first(_WKT)}, 'POINT(' || {_first(_LON)} || ' ' || {_first(_LAT)} || ')', {_first(_POINT)}
), '^<[^>]*> *', '')"""
IS_POSITION = f"p IN ({_LON}, {_LAT}, {_WKT}, {_POINT})"


def graph_triples(con: Connection, live: Live) -> Table:
    """A view of `s`, `p` and `o` as N-Triples has them, and the object's `text` and `datatype`."""
    terms = f"""SELECT split_part(line, ' ', 1) AS s, split_part(line, ' ', 2) AS p,
        line[length(s) + length(p) + 3 : -3] AS o FROM ({lines_sql([_graph_file(con, live)])})"""
    # The escapes of N-Triples are among those of JSON.
    return new_view(
        con,
        f"""SELECT s, p, o, datatype, CASE WHEN NOT contains(bare, '\\') THEN bare[2:-2]
            ELSE coalesce(TRY(bare ->> '$'), bare[2:-2]) END AS text
        FROM (
            SELECT *, if(starts_with(o, '"'), split_part(o, '"', -1), '') AS datatype,
                o[1 : length(o) - length(datatype)] AS bare
            FROM ({terms}))""",
    )


def _graph_file(con: Connection, live: Live) -> Path:
    if has_stamp(live.process.current, live.graph):
        return live.process.current
    return net_change(con, patches_up_to(History.of(live.process), live.graph)).added


def _values(records: Table, triples: Table) -> Table:
    """Each record's triples. Those of its parts, such as its telephone, count as its own."""
    own = f"FROM {triples} WHERE s IN (SELECT iri FROM {records})"
    is_part = f"(p = {_HAS_GEOMETRY} OR starts_with(o, s[:-2] || '/'))"
    return new_view(
        records.con,
        f"""SELECT s, p, text, datatype {own} AND NOT {is_part}
        UNION ALL
        SELECT whole.s, part.p, part.text, part.datatype
        FROM ({own} AND {is_part}) AS whole JOIN {triples} AS part ON part.s = whole.o""",
    )


def _graph_columns(values: Table, triples: Table, published: list[str]) -> list[Column]:
    """A column for each label. Its SQL is an aggregate over `values`, which joins several."""
    listed = ", ".join([_TYPE, *(literal(f"<{iri}>") for iri in published)])
    found = values.con.execute(f"""
        SELECT p, label, datatypes, is_single FROM (
            SELECT p, list(DISTINCT datatype) AS datatypes,
                count(*) = count(DISTINCT s) AS is_single
            FROM {values} WHERE NOT {IS_POSITION} AND p NOT IN ({listed}) GROUP BY p
        ) LEFT JOIN (
            SELECT s AS labelled, min(text) AS label FROM {triples} WHERE p = {_LABEL} GROUP BY s
        ) ON labelled = p ORDER BY p""").fetchall()
    groups: dict[str, list[tuple[str, str]]] = {}
    for predicate, label, datatypes, is_single in found:
        name = label or property_words(predicate[1:-1]).replace(" ", "_")
        kinds = {_TYPES_OF_XSD.get(one.rpartition("#")[2][:-1], "text") for one in datatypes}
        kind = kinds.pop() if len(kinds) == 1 and is_single else "several"
        groups.setdefault(name, []).append((predicate, kind))
    return [_column(name, group) for name, group in sorted(groups.items())]


def _column(name: str, group: list[tuple[str, str]]) -> Column:
    predicates = [literal(predicate) for predicate, _ in group]
    if len(group) == 1 and group[0][1] != "several":
        return Column(name, group[0][1], _first(predicates[0]))
    texts = f"list(text) FILTER (p IN ({', '.join(predicates)}))"
    return Column(
        name, "text", f"nullif(array_to_string(list_sort(list_distinct({texts})), '; '), '')"
    )
