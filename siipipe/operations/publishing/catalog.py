"""The whole catalogue, with the addresses at which this server offers each dataset."""

from typing import NamedTuple

from pyoxigraph import NamedNode, Triple

from siipipe.graphs.catalogue import (
    Dataset,
    Triples,
    dataset_triples,
    datasets_of,
    described,
    moment,
    named,
)
from siipipe.operations.publishing.site import Site
from siipipe.workspace.layout import WorkspaceFolder

_MEDIA_TYPES = "http://www.iana.org/assignments/media-types/"
_FILE_TYPES = "http://publications.europa.eu/resource/authority/file-type/"


class Offer(NamedTuple):
    """One way to get a dataset from this server."""

    title: str
    address: str
    media_type: str
    file_type: str  # in the EU's list
    standard: str | None = None  # if it is a service, and not a file


def live_datasets(site: Site) -> list[Dataset]:
    return list(datasets_of(site.workspace, (live.graph for live in site.all_live())))


def catalog_triples(
    workspace: WorkspaceFolder, datasets: list[Dataset], offers: dict[str, list[Offer]], home: str
) -> list[Triple]:
    """`home` is the catalogue's own address."""
    catalog, settings = NamedNode(home), workspace.settings
    name = settings.catalog_publisher or _only_publisher(datasets) or home.split("/")[2]
    publisher = NamedNode(f"{home}#publisher")
    newest = max((dataset.time for dataset in datasets), default=None)
    triples = [
        *described(
            catalog,
            "dcat:Catalog",
            {
                "dcterms:title": settings.catalog_title,
                "dcterms:description": f"The datasets of the knowledge graph of {name}.",
                "dcterms:publisher": publisher,
                "dcterms:modified": moment(newest) if newest else None,
            },
        ),
        *described(publisher, "foaf:Agent", {"foaf:name": name}),
    ]
    for dataset in datasets:
        triples.append(Triple(catalog, named("dcat:dataset"), NamedNode(dataset.iri)))
        triples += dataset_triples(dataset)
        for offer in offers[dataset.name]:
            triples += _offer_triples(dataset, offer, catalog)
    return list(dict.fromkeys(triples))


def _only_publisher(datasets: list[Dataset]) -> str | None:
    names = {dataset.listing.publisher for dataset in datasets}
    return names.pop() if len(names) == 1 else None


def _offer_triples(dataset: Dataset, offer: Offer, catalog: NamedNode) -> Triples:
    address = NamedNode(offer.address)
    distribution = NamedNode(f"{catalog.value}#{dataset.name}.{offer.title.replace(' ', '-')}")
    service = NamedNode(f"{distribution.value}.service") if offer.standard else None
    media_type = NamedNode(_MEDIA_TYPES + offer.media_type)
    file_type = NamedNode(_FILE_TYPES + offer.file_type)
    yield Triple(NamedNode(dataset.iri), named("dcat:distribution"), distribution)
    yield from described(
        distribution,
        "dcat:Distribution",
        {
            "dcterms:title": offer.title,
            "dcterms:license": dataset.licence_node,
            "dcterms:format": file_type,
            "dcterms:modified": moment(dataset.time),
            "dcat:mediaType": media_type,
            "dcat:accessURL": address,
            "dcat:downloadURL": None if service else address,
            "dcat:accessService": service,
        },
    )
    yield from described(media_type, "dcterms:MediaType")
    yield from described(file_type, "dcterms:MediaTypeOrExtent")
    if service and offer.standard:
        yield Triple(catalog, named("dcat:service"), service)
        yield from described(NamedNode(offer.standard), "dcterms:Standard")
        yield from described(
            service,
            "dcat:DataService",
            {
                "dcterms:title": f"{dataset.listing.title} ({offer.title})",
                "dcterms:conformsTo": NamedNode(offer.standard),
                "dcat:endpointURL": address,
                "dcat:servesDataset": NamedNode(dataset.iri),
            },
        )
