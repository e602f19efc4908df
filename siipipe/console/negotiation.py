"""Which form of an answer a request asks for."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyoxigraph
from flask import Response, request

from siipipe.prefixes import PREFIXES

HTML = "text/html"
# By the name that `?format=` takes. The first is for those who take anything.
RDF_TYPES = {
    "turtle": "text/turtle",
    "jsonld": "application/ld+json",
    "ntriples": "application/n-triples",
    "rdfxml": "application/rdf+xml",
}


def chosen_type(offers: Mapping[str, str], *, has_page: bool = False) -> str:
    """A page only for those who prefer it to everything on offer."""
    if "format" in request.values:
        has_page = False
        if request.values["format"] in offers:
            return offers[request.values["format"]]
    accepted = request.accept_mimetypes

    def quality(offer: str) -> float:
        plain = f"application/{offer.rpartition('+')[2]}"  # JSON-LD is JSON too
        return max(accepted[offer], 0.99 * accepted[plain] if "+" in offer else 0)

    best = max(offers.values(), key=quality)
    # Java's HTTP client asks for pages and GIFs unless it is told otherwise. Browsers do not.
    is_java = "image/gif" in accepted.values() and "application/xhtml+xml" not in accepted.values()
    return HTML if has_page and not is_java and accepted[HTML] > quality(best) else best


def rdf_response(triples: Iterable[Any], media_type: str, status: int = 200) -> Response:
    listed = list(triples)
    text = "".join(map(str, listed))
    used = {prefix: iri for prefix, iri in PREFIXES.items() if iri in text}
    rdf_format = pyoxigraph.RdfFormat.from_media_type(media_type)
    body = pyoxigraph.serialize(listed, None, rdf_format, prefixes=used)
    return Response(body, status, mimetype=media_type)
