"""Fits Km4City's own Karma models to the staging table.

Each was drawn over a table that its own job filled, so one thing has many names: the latitude is
`lat`, `lt` or `latitude`. The predicate or class that a column feeds tells what it held.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.mapping.iris import karma_cleaned
from siipipe.mapping.model.rules import RDF_TYPE, Model, Rule, TermMap, TriplesMap, constant_iri
from siipipe.mapping.tables import Field, InputTable
from siipipe.prefixes import expand
from siipipe.sql import Connection

_PLACEHOLDER = constant_iri(expand("skos:example"))
_SERVICES = {expand(f"km4c:{kind}Service") for kind in ("", "Regular", "Transverse")}
_EDITOR_BASE = "http://localhost:8080/source/"
# The staging columns that can give each predicate its value, the likeliest first.
_STAND_INS = {
    expand(predicate): names.split()
    for predicate, names in {
        "dcterms:description": "description",
        "geo:lat": "lat",
        "geo:long": "lon",
        "gis:asWKT": "geometryWkt",
        "km4c:atecoCode": "atecoCode",
        "km4c:districtCode": "quartiere",
        "km4c:houseNumber": "civic",
        "km4c:type": "tipo tipologia",
        "schema:addressLocality": "city",
        "schema:addressRegion": "province",
        "schema:description": "description",
        "schema:name": "name",
        "schema:streetAddress": "streetAddress",
        "schema:telephone": "telephoneNumber",
        "skos:example": "objectType",
        "skos:note": "note",
    }.items()
}
# A source that is one of those jobs' tables brings its own, where siipipe works out none.
_ALSO_FROM_SOURCE = ("objectType", "civic", "cod_toponimo", "address_syn")


def fit(con: Connection, model: Model, staging: InputTable, key: str) -> tuple[Model, InputTable]:
    """The model with classes for its placeholders, and the table with every column it reads."""
    warnings = list(model.warnings)
    if (services := service_maps(model, key)) and not any(m.table.is_query for m in model.maps):
        columns = _Columns(model, staging, key)
        columns.fill(services)
        staging = replace(staging, fields=columns.fields)
        warnings += [*columns.warnings(), *_doubts(con, model, services, columns)]
    maps = (replace(m, rules=tuple(map(_placeholder_as_class, m.rules))) for m in model.maps)
    return replace(model, maps=tuple(maps), warnings=warnings), staging


def stand_ins(model: Model) -> set[str]:
    """The columns that may be read in place of a Karma model's own."""
    return {
        name
        for predicate, names in _STAND_INS.items()
        if model.karma and any(_columns_for(triples_map, predicate) for triples_map in model.maps)
        for name in names
    }


def service_maps(model: Model, key: str) -> list[TriplesMap]:
    """The maps whose subjects are the records."""
    keyed = [m for m in model.maps if (_only_column(m.subject) or "").casefold() == key.casefold()]
    typed = [m for m in model.maps if _classes(m) & _SERVICES]
    return keyed or (typed if len(typed) == 1 else [])


class _Columns:
    def __init__(self, model: Model, staging: InputTable, key: str) -> None:
        assert model.karma
        self.model, self.karma = model, model.karma
        self.table, self.fields = staging.sql, dict(staging.fields)
        self.key = self.fields[key].sql
        self.empty: list[str] = []

    def fill(self, services: list[TriplesMap]) -> None:
        for name in _ALSO_FROM_SOURCE:
            if (own := self.sql(name)) and (given := self.sql(f"source_{name}")):
                self._put(name, f"coalesce({own}, {given})")
        for triples_map in self.model.maps:
            self._fill_map(triples_map, is_service=triples_map in services)
        # Ontology classes begin with a capital, which the jobs gave them at staging.
        for name in _placeholders(services):
            if value := self.sql(name):
                self._put(name, f"(upper({value}[1]) || {value}[2:])")
        # The maps that a process file adds make their own columns.
        read = [name for name in self.model.columns if not name.startswith("siipipe_")]
        self.empty = sorted(filter(self._is_missing, read), key=str.casefold)
        self.fields |= dict.fromkeys(self.empty, Field("NULL::VARCHAR"))

    def warnings(self) -> Iterator[str]:
        if self.empty:
            names = ", ".join(f"`{name}`" for name in self.empty)
            yield (
                f"the source has nothing for {names}, so those triples are left out."
                " To give them values, add them under [fields] in the process file."
            )

    def sql(self, *names: str) -> str | None:
        """Of the first of these columns that the table has."""
        known = (self._spelling(name) for name in names)
        return next((self.fields[name].sql for name in known if name in self.fields), None)

    def _fill_map(self, triples_map: TriplesMap, *, is_service: bool) -> None:
        classes, subject = _classes(triples_map), _only_column(triples_map.subject)
        is_geometry = expand("gis:Geometry") in classes
        if is_service:
            self._offer(subject, self.key)
        elif expand("km4c:Road") in classes:
            self._offer(subject, self.sql("cod_toponimo"))
        elif is_geometry and (shape := self.sql("geometryWkt")):
            self._offer(subject, f"if({shape} IS NULL, NULL, {self.key} || '/geometry')")
        if is_service or is_geometry:
            for predicate, names in _STAND_INS.items():
                read = _columns_for(triples_map, predicate)
                # Beside a column that is there, a second one holds something else: a cross street.
                if read and all(map(self._is_missing, read)):
                    self._offer(read[0], self.sql(*names))

    def _offer(self, name: str | None, value: str | None) -> None:
        if name and value and self._is_missing(name):
            self._put(name, value)

    def _put(self, name: str, value: str) -> None:
        self.fields[self._spelling(name)] = Field(value)

    def _is_missing(self, name: str) -> bool:
        name = self._spelling(name)
        return name not in self.fields and name not in self.karma.added_columns

    def _spelling(self, name: str) -> str:
        name = self.karma.renamed_columns.get(name, name)
        return next((own for own in self.fields if own.casefold() == name.casefold()), name)


def _doubts(
    con: Connection, model: Model, services: list[TriplesMap], columns: _Columns
) -> Iterator[str]:
    """What Karma would write without a word, and nobody would want in a graph."""
    subject, key = services[0].subject, columns.key
    classes = [value for name in _placeholders(services) if (value := columns.sql(name))]
    merged, has_no_class = con.execute(
        f"SELECT count(DISTINCT {key}) - count(DISTINCT {karma_cleaned(key, columns.karma)}),"
        f" bool_and(coalesce({', '.join(classes) or 'true'}) IS NULL) FROM {columns.table}"
    ).fetchall()[0]
    if merged and columns.sql(_only_column(subject) or "") == key:
        raise SiipipeError(
            f"{model.name}: some keys differ only in spaces, commas or apostrophes, so their"
            " records would become one service. Choose another `key`, or set `iri`."
        )
    if has_no_class:
        yield "its services get no class of their own. Set `category` in the process file."
    if any(m.subject.fill().startswith(_EDITOR_BASE) for m in model.maps):
        yield (
            f"it names things under {_EDITOR_BASE}, the default of Karma's editor, where no other"
            " graph will find them. Put `base_iri` in its templates instead."
        )


def _only_column(term: TermMap) -> str | None:
    return term.columns[0].name if len(term.columns) == 1 else None


def _classes(triples_map: TriplesMap) -> set[str]:
    return {rule.object.fill() for rule in triples_map.rules if rule.predicate == RDF_TYPE}


def _columns_for(triples_map: TriplesMap, predicate: str) -> list[str]:
    rules = (rule for rule in triples_map.rules if rule.predicate == constant_iri(predicate))
    return [name for rule in rules if not rule.parent and (name := _only_column(rule.object))]


def _placeholders(services: list[TriplesMap]) -> list[str]:
    return [name for service in services for name in _columns_for(service, _PLACEHOLDER.fill())]


def _placeholder_as_class(rule: Rule) -> Rule:
    """The models carry the name of a service's class as its `skos:example`."""
    if rule.predicate != _PLACEHOLDER or rule.object.term_type != "Literal":
        return rule
    class_iri = TermMap("IRI", "template", (expand("km4c:"), *rule.object.parts))
    return replace(rule, predicate=RDF_TYPE, object=class_iri)
