"""/resource: whatever an IRI names, as a page or as RDF."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, urlsplit

from flask import Blueprint, Response, abort, render_template, request, url_for
from pyoxigraph import Literal, NamedNode, Triple

from siipipe.console.context import console, page_number
from siipipe.console.display import here
from siipipe.console.negotiation import HTML, RDF_TYPES, chosen_type, rdf_response
from siipipe.mapping.iris import is_iri
from siipipe.operations.publishing import resources
from siipipe.operations.publishing.lookup import Select
from siipipe.operations.publishing.removals import removal_time
from siipipe.operations.publishing.resources import Resource, properties_under
from siipipe.operations.publishing.terms import last_step, property_words
from siipipe.prefixes import expand

_MAX_PAGE = 10**6
_SAFE_SCHEMES = ("http://", "https://", "mailto:", "tel:")

pages = Blueprint("resource", __name__)


@pages.app_template_filter()
def link_to(iri: str) -> str | None:
    """Where a page may link an IRI: here if it is under `base_iri`. None if it is no address."""
    base = console().city.folder.settings.base_iri
    if iri.startswith(base):
        return local_address(iri)
    return iri if iri.lower().startswith(_SAFE_SCHEMES) else None


@pages.app_template_filter()
def local_address(iri: str) -> str:
    """This server's page for any IRI."""
    name = iri.removeprefix(console().city.folder.settings.base_iri)
    # Clients tidy such steps away.
    if name == iri or {"", ".", ".."} & set(name.split("/")):
        return url_for("resource.by_iri", iri=iri)
    return url_for("resource.by_iri") + quote(name, safe="/%:@,;=+")


@pages.get("/resource/")
def by_iri() -> Response:
    iri = request.args.get("iri", console().city.folder.settings.base_iri)
    return _answer([iri] if is_iri(iri) else [])


@pages.get("/resource/<path:name>", merge_slashes=False)
def by_name(name: str) -> Response:
    # As it was sent: Flask cannot tell a key's own %2F from a step of the path.
    path = urlsplit(request.environ.get("REQUEST_URI") or quote(request.path)).path
    steps = request.path.removesuffix(name).count("/")
    sent = quote(path.split("/", steps)[-1], safe="/%:@!$&'()*+,;=", encoding="latin-1")
    return _answer(resources.spellings(console().city.folder.settings.base_iri, sent))


def _answer(iris: list[str]) -> Response:
    site, media_type = console().site, chosen_type(RDF_TYPES, has_page=True)
    page = min(max(page_number(), 1), _MAX_PAGE)
    with site.lookup.opened() as select:
        described = (
            resources.describe(select, iri, page, properties_under(site, iri)) for iri in iris
        )
        found = next(filter(None, (resources.as_version(site, one) for one in described)), None)
        if not (found and found.own) and (time := removal_time(site, iris)):
            return _gone(found.iri if found else iris[0], time, media_type)
        if not found:
            abort(404, "Nothing in the graph has this name.")
        response = _page(select, found, page) if media_type == HTML else None
    response = response or rdf_response(found.triples, media_type)
    if found.has_more:
        response.headers["Link"] = f'<{here(page=page + 1)}>; rel="next"'
    return response


def _gone(iri: str, time: str, media_type: str) -> Response:
    if media_type == HTML:
        return Response(render_template("public/gone.html", iri=iri, time=time), 410)
    when = Literal(time, datatype=NamedNode(expand("xsd:dateTime")))
    went = Triple(NamedNode(iri), NamedNode(expand("prov:invalidatedAtTime")), when)
    return rdf_response([went], media_type, 410)


def _page(select: Select, resource: Resource, page: int) -> Response:
    graphs = resources.graphs_of(select, resource.iri)
    names = resources.names_around(select, resource, graphs)
    title = names.get(resource.iri) or last_step(resource.iri)
    parts: defaultdict[Any, list[Triple]] = defaultdict(list)
    for triple in resource.parts:
        parts[triple.subject].append(triple)
    incoming = (one for one in resource.incoming if one.subject not in parts)
    shown = {
        "values": _grouped(resource.own, "object", names),
        "parts": {part.value: _grouped(parts[part], "object", names) for part in parts},
        "incoming": _grouped(incoming, "subject", names),
        "markers": resources.on_the_map(resource, title),
    }
    facts = {"resource": resource, "title": title, "graphs": graphs, "names": names, "page": page}
    return Response(render_template("public/resource.html", **facts, **shown))


def _grouped(
    triples: Iterable[Any], side: str, names: dict[str, str]
) -> list[tuple[str, str, list[Any]]]:
    """Each label, its property and its terms. A model may say one thing in two vocabularies."""
    groups: dict[str, tuple[str, dict[Any, None]]] = {}
    for triple in triples:
        iri = triple.predicate.value
        terms = groups.setdefault(names.get(iri) or property_words(iri), (iri, {}))[1]
        terms[getattr(triple, side)] = None
    in_order = sorted(groups, key=str.casefold)
    return [(label, groups[label][0], list(groups[label][1])) for label in in_order]
