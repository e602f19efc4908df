"""/catalog: the datasets, as a page or as DCAT-AP."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from siipipe.console.context import console, whole_address
from siipipe.console.negotiation import HTML, RDF_TYPES, chosen_type, rdf_response
from siipipe.console.public.ogc import CORE, GEOJSON
from siipipe.operations.publishing.catalog import Offer, catalog_triples, live_datasets

pages = Blueprint("catalog", __name__)


@pages.get("/catalog")
def catalog() -> ResponseReturnValue:
    site, media_type = console().site, chosen_type(RDF_TYPES, has_page=True)
    datasets = live_datasets(site)
    offers = {dataset.name: _offers(dataset.name) for dataset in datasets}
    if media_type == HTML:
        return render_template("public/catalog.html", datasets=datasets, offers=offers)
    home = whole_address("catalog.catalog")
    return rdf_response(catalog_triples(site.workspace, datasets, offers, home), media_type)


def _offers(name: str) -> list[Offer]:
    return [
        Offer("Turtle", whole_address("feed.graph", name=name), "text/turtle", "RDF_TURTLE"),
        Offer(
            "OGC API Features", whole_address("ogc.collection", name=name), GEOJSON, "GEOJSON", CORE
        ),
        Offer(
            "LDES",
            whole_address("ldes.stream", name=name),
            "text/turtle",
            "RDF_TURTLE",
            "https://w3id.org/ldes/specification",
        ),
        Offer(
            "SPARQL",
            whole_address("sparql.sparql"),
            "application/sparql-results+json",
            "SPARQLQRES",
            "https://www.w3.org/TR/sparql11-protocol/",
        ),
    ]
