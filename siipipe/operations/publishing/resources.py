"""All that the live graphs say of one IRI, and what they link to it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace
from pyoxigraph import Literal, NamedNode, Triple

from siipipe.build.published import property_fields, published_fields
from siipipe.graphs.catalogue import Value, described, moment
from siipipe.graphs.feed import published_graphs
from siipipe.mapping.iris import is_iri
from siipipe.operations.browsing.map_view import markers
from siipipe.operations.publishing.lookup import Select
from siipipe.operations.publishing.site import Site
from siipipe.operations.publishing.terms import properties_for
from siipipe.prefixes import expand
from siipipe.table import Row
from siipipe.workspace.links import Links
from siipipe.workspace.versions import is_version_name, iso_time, version_time

PAGE_SIZE = 100
_PART_DEPTH = 3
_ESCAPED_LETTERS = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")


class Resource(msgspec.Struct, frozen=True):
    iri: str
    own: list[Triple]
    parts: list[Triple]  # of the things that are named under it, such as its geometry
    incoming: list[Triple]
    uses: list[Triple]  # as a property
    members: list[str]  # as a graph
    has_more: bool  # of the last three, on the next page

    def __bool__(self) -> bool:
        return bool(self.own or self.parts or self.incoming or self.uses or self.members)

    @property
    def triples(self) -> list[Triple]:
        return list(dict.fromkeys([*self.own, *self.parts, *self.incoming]))

    def value(self, name: str) -> str | None:
        """A value of the thing itself or, failing that, of one of its parts."""
        wanted = NamedNode(expand(name))
        found = (one.object for one in [*self.own, *self.parts] if one.predicate == wanted)
        return next((one.value for one in found if isinstance(one, Literal)), None)


def spellings(base_iri: str, path: str) -> list[str]:
    """The IRIs that a path may stand for. Clients escape more or less than the graph does."""
    in_letters = _ESCAPED_LETTERS.sub(lambda escaped: unquote(escaped[0]), path)
    steps = (re.sub(r"[^\w.~\x80-\U0010ffff-]", _escape, unquote(one)) for one in path.split("/"))
    names = [in_letters, path, "/".join(steps), unquote(path)]
    names += ["#".join(name.rsplit("%23", 1)) for name in names]
    return [iri for name in dict.fromkeys(names) if is_iri(iri := base_iri + name)]


def _escape(character: re.Match[str]) -> str:
    return quote(character[0], safe="")


def properties_under(site: Site, iri: str) -> list[str]:
    """A process's own properties, if `iri` is their name without its fragment."""
    live = site.live(iri.removeprefix(site.workspace.settings.base_iri))
    if not live:
        return []
    fields = published_fields(live.recipe, live.labels) + property_fields(live.recipe, live.labels)
    return [one.property_iri for one in fields if one.property_iri.startswith(f"{iri}#")]


def as_version(site: Site, resource: Resource) -> Resource:
    """Each patch has its version's IRI, and the graphs describe only a dataset's live one."""
    graph, _, name = resource.iri.rpartition("/")
    sources = site.workspace.choose() if is_version_name(name) and not resource.own else []
    listed = (published_graphs(one) for source in sources for one in (source, Links.of(source)))
    if not any(one.name == name and one.manifest.graph == graph for one in chain(*listed)):
        return resource
    time = moment(iso_time(version_time(name)))
    values: dict[str, Value] = {
        "dcterms:isVersionOf": NamedNode(graph),
        "prov:generatedAtTime": time,
    }
    return replace(resource, own=list(described(NamedNode(resource.iri), "prov:Entity", values)))


def describe(select: Select, iri: str, page: int, terms: Iterable[str] = ()) -> Resource:
    """`terms` are IRIs that differ from this one by a fragment, which clients do not send."""
    own = _about(select, [iri])
    parts = _about(select, terms)
    named = {iri}
    for _ in range(_PART_DEPTH):
        objects = (one.object.value for one in own + parts if isinstance(one.object, NamedNode))
        fresh = {one for one in objects if one.startswith((f"{iri}/", f"{iri}#"))} - named
        parts, named = parts + _about(select, sorted(fresh)), named | fresh
    node, window = NamedNode(iri), f"LIMIT {PAGE_SIZE + 1} OFFSET {(page - 1) * PAGE_SIZE}"
    incoming = select(f"SELECT DISTINCT ?s ?p {{ ?s ?p {node} }} {window}")
    uses = select(f"SELECT DISTINCT ?s ?o {{ ?s {node} ?o }} {window}")
    is_thing = "FILTER(!REGEX(STR(?s), '/(geometry|telephone)$'))"
    members = select(f"SELECT DISTINCT ?s {{ GRAPH {node} {{ ?s ?p ?o }} {is_thing} }} {window}")
    return Resource(
        iri,
        own,
        parts,
        [Triple(row["s"], row["p"], node) for row in incoming[:PAGE_SIZE]],
        [Triple(row["s"], node, row["o"]) for row in uses[:PAGE_SIZE]],
        [row["s"].value for row in members[:PAGE_SIZE]],
        max(map(len, (incoming, uses, members))) > PAGE_SIZE,
    )


def _about(select: Select, iris: Iterable[str], condition: str = "") -> list[Triple]:
    if not (nodes := " ".join(f"<{iri}>" for iri in iris)):
        return []
    rows = select(f"SELECT DISTINCT ?s ?p ?o {{ VALUES ?s {{ {nodes} }} ?s ?p ?o {condition} }}")
    return sorted((Triple(row["s"], row["p"], row["o"]) for row in rows), key=str)


def graphs_of(select: Select, iri: str) -> list[str]:
    rows = select(f"SELECT DISTINCT ?g {{ GRAPH ?g {{ <{iri}> ?p ?o }} }}")
    return sorted(row["g"].value for row in rows)


def names_around(select: Select, resource: Resource, others: list[str]) -> dict[str, str]:
    """The name of each thing and property that a page of this resource mentions.

    Things that share a name, as chargers do, are told apart by their addresses.
    """
    terms: list[Any] = [term for one in resource.triples + resource.uses for term in one]
    iris = {one.value for one in terms if isinstance(one, NamedNode)} | {*resource.members, *others}
    naming, placing = properties_for("name"), properties_for("address", "street address")
    is_wanted = f"FILTER(?p IN ({', '.join(f'<{one}>' for one in naming + placing)}))"
    found: list[Any] = _about(select, filter(is_iri, iris), is_wanted)
    names, addresses = (
        {
            one.subject.value: one.object.value
            for iri in reversed(properties)
            for one in found
            if one.predicate.value == iri
        }
        for properties in (naming, placing)
    )
    bearers = Counter(names.values())
    alike = (iri for iri in addresses.keys() - {resource.iri} if bearers[names.get(iri, "")] > 1)
    return addresses | names | {iri: f"{names[iri]}, {addresses[iri]}" for iri in alike}


def on_the_map(resource: Resource, name: str) -> list[Row]:
    import shapely

    wkt = re.sub(r"^<[^>]*>\s*", "", resource.value("gis:asWKT") or "")
    point = f"POINT({resource.value('geo:long')} {resource.value('geo:lat')})"
    shape, position = shapely.from_wkt([wkt, point], on_invalid="ignore")
    position = position or (shape and shape.point_on_surface())
    if not position:
        return []
    outline = wkt if shape and shape.geom_type != "Point" else None
    place = {"lon": position.x, "lat": position.y, "wkt": outline}
    return markers([place | {"key": resource.iri, "name": name, "fullAddress": None}])
