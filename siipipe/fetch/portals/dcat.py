"""DCAT catalogues: RDF in any common syntax, and the `data.json` of ArcGIS Hub and Socrata."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import resolved, with_path
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import head_of
from siipipe.fetch.portals import datasets
from siipipe.fetch.portals.datasets import Dataset, Resource, member, objects, text, texts
from siipipe.fetch.services.pages import read_json

_FEEDS = ("/api/feed/dcat-us/1.1.json", "/data.json")
_DCAT = "http://www.w3.org/ns/dcat#"
_HYDRA_NEXT = ("http://www.w3.org/ns/hydra/core#next", "http://www.w3.org/ns/hydra/core#nextPage")

# Each subject's properties, under their local names in lower case: feeds differ in their case.
_Graph = dict[Any, dict[str, list[Any]]]


def list_datasets(client: Client, address: str, words: list[str]) -> list[Dataset] | None:
    """Those of the feed that a site keeps at a usual place."""
    for feed in _FEEDS:
        reply = client.get_if_there(with_path(address, feed))
        if reply and (found := read_catalog(reply.path, reply.address, client)) is not None:
            return found
    return None


def read_catalog(path: Path, address: str, client: Client | None) -> list[Dataset] | None:
    """None if the file is no catalogue. A file from disk has no client to fetch further pages."""
    if isinstance(listed := member(read_json(path), "dataset"), list):
        return [_from_json(one, address) for one in objects(listed)]
    graph: _Graph = defaultdict(lambda: defaultdict(list))
    seen = {address}
    onward = _parse(path, address, graph)
    while client and onward and (address := resolved(address, onward)) not in seen:
        seen.add(address)
        onward = _parse(client.get(address).path, address, graph)
    kinds = {subject: _values(graph[subject], "type") for subject in list(graph)}
    found = [_from_rdf(graph, one, address) for one in kinds if f"{_DCAT}Dataset" in kinds[one]]
    return found if found or any(f"{_DCAT}Catalog" in each for each in kinds.values()) else None


def _from_json(listed: dict[str, Any], base: str) -> Dataset:
    publisher = listed.get("publisher")
    about = datasets.described(
        title=listed.get("title"),
        description=listed.get("description"),
        publisher=member(publisher, "name") if isinstance(publisher, dict) else publisher,
        licence=datasets.licence(listed.get("license")),
        landing_page=listed.get("landingPage"),
    )
    resources = [
        datasets.resource(
            base,
            one.get("downloadURL") or one.get("accessURL"),
            id=one.get("downloadURL") or one.get("accessURL"),
            name=one.get("title"),
            stated=text(one.get("format") or one.get("mediaType")),
            media=text(one.get("mediaType")),
            terms=datasets.licence(one.get("license")),
        )
        for one in objects(listed.get("distribution"))
    ]
    return Dataset(about.get("title", ""), about, resources, None, texts(listed.get("keyword")))


def _parse(path: Path, address: str, graph: _Graph) -> str | None:
    """Adds the file's statements to `graph`, and returns the address of its next page."""
    # Unlike rdflib, this parser never fetches a JSON-LD context.
    from pyoxigraph import RdfFormat, parse

    head = head_of(path).lstrip(b"\xef\xbb\xbf \t\r\n")
    is_xml = head.startswith((b"<?xml", b"<!", b"<rdf:"))
    syntax = RdfFormat.JSON_LD if head.startswith((b"{", b"[")) else RdfFormat.TRIG
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        quads = list(
            parse(
                content,
                RdfFormat.RDF_XML if is_xml else syntax,
                base_iri=address.partition("?")[0],
                lenient=True,
                rename_blank_nodes=True,
            )
        )
    except (SyntaxError, ValueError) as error:
        if _DCAT.encode() not in head and b'"dataset"' not in head:
            return None
        raise SiipipeError(f"the catalogue cannot be read ({error}). Tell its publisher.") from None
    onward = None
    for quad in quads:
        graph[quad.subject][_local_name(quad.predicate.value).lower()].append(quad.object)
        if quad.predicate.value in _HYDRA_NEXT:
            onward = getattr(quad.object, "value", None)
    return onward


def _from_rdf(graph: _Graph, subject: Any, base: str) -> Dataset:
    facts = graph[subject]
    about = datasets.described(
        title=_first(facts, "title"),
        description=_first(facts, "description"),
        publisher=_label(graph, facts, "publisher"),
        licence=_licence(graph, facts),
        landing_page=_first(facts, "landingpage"),
    )
    resources = [_distribution(graph, graph[one], base) for one in facts["distribution"]]
    return Dataset(about.get("title", ""), about, resources, None, _values(facts, "keyword"))


def _distribution(graph: _Graph, facts: dict[str, list[Any]], base: str) -> Resource:
    address, media = _first(facts, "downloadurl", "accessurl"), _first(facts, "mediatype")
    stated = _label(graph, facts, "format") or _local_name(_first(facts, "format") or media)
    name, terms = _first(facts, "title"), _licence(graph, facts)
    return datasets.resource(
        base, address, id=address, name=name, stated=stated, media=media, terms=terms
    )


def _licence(graph: _Graph, facts: dict[str, list[Any]]) -> str:
    return datasets.licence(_first(facts, "license"), _label(graph, facts, "license"))


def _label(graph: _Graph, facts: dict[str, list[Any]], name: str) -> str:
    """The name of what a property leads to, or the property's own text."""
    for term in facts[name]:
        if hasattr(term, "language"):
            return str(term.value)
        if label := _first(graph[term], "name", "label", "preflabel", "title", "value"):
            return label
    return ""


def _first(facts: dict[str, list[Any]], *names: str) -> str:
    return next((value for name in names for value in _values(facts, name)), "")


def _values(facts: dict[str, list[Any]], name: str) -> list[str]:
    """Texts and IRIs. A blank node's made-up name says nothing."""
    return [term.value for term in facts[name] if not str(term).startswith(("_:", "<<"))]


def _local_name(iri: str) -> str:
    return iri.rpartition("#")[2].rpartition("/")[2]
