"""Each loaded process as a dataset of DCAT-AP 3, with the PROV of its version."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote

import msgspec
from pyoxigraph import Literal, NamedNode, Triple

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import is_web_address
from siipipe.fetch.portals.datasets import licence
from siipipe.prefixes import expand
from siipipe.wording import counted
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.listing import Listing, stored_listing, todays_listing
from siipipe.workspace.versions import GraphFolder, Manifest, Version, iso_time, version_time

_ACCESS_RIGHTS = "http://publications.europa.eu/resource/authority/access-right/"

Value = NamedNode | Literal | str | int | None
Triples = Iterator[Triple]


class Dataset(msgspec.Struct, frozen=True):
    process: Process
    graph: GraphFolder
    manifest: Manifest
    listing: Listing

    @classmethod
    def of(cls, workspace: WorkspaceFolder, graph: GraphFolder) -> Dataset:
        process = Process(workspace, graph.process)
        listing = stored_listing(process) or todays_listing(process, graph.name)
        return cls(process, graph, Version(process.downloads / graph.name).manifest, listing)

    @property
    def name(self) -> str:
        return self.process.name

    @property
    def iri(self) -> str:
        return self.graph.manifest.graph

    @property
    def time(self) -> str:
        return iso_time(version_time(self.graph.name))

    @property
    def description(self) -> str:
        """DCAT-AP demands one."""
        records = counted(self.manifest.outline.records, "record")
        return self.listing.description or f"{self.listing.title}: {records}."

    @property
    def licence(self) -> str | None:
        """An IRI or a name. Earlier versions kept a portal's words for "none given"."""
        return licence(self.listing.licence) or None

    @property
    def licence_node(self) -> NamedNode | None:
        """A licence that has only a name gets an IRI of ours: its version is not known."""
        if not self.licence:
            return None
        return _link(self.licence) or NamedNode(f"{self.iri}/licence")


def datasets_of(workspace: WorkspaceFolder, graphs: Iterable[GraphFolder]) -> Iterator[Dataset]:
    """One whose dated folder is damaged is left out, so that it stops no other process."""
    for graph in graphs:
        with suppress(SiipipeError, FileNotFoundError):
            _ = graph.manifest
            yield Dataset.of(workspace, graph)


def dataset_triples(dataset: Dataset) -> Triples:
    listing, version = dataset.listing, f"{dataset.iri}/{dataset.graph.name}"
    publisher = listing.publisher and _agent(dataset.process.workspace, listing.publisher)
    rights = {True: "PUBLIC", False: "NON_PUBLIC", None: ""}[listing.is_public]
    access = NamedNode(_ACCESS_RIGHTS + rights) if rights else None
    yield from described(
        NamedNode(dataset.iri),
        "dcat:Dataset",
        {
            "dcterms:identifier": dataset.name,
            "dcterms:title": listing.title,
            "dcterms:description": dataset.description,
            "dcterms:publisher": publisher or None,
            "dcterms:license": dataset.licence_node,
            "dcterms:accessRights": access,
            "dcterms:modified": moment(dataset.time),
            "dcat:landingPage": _link(listing.landing_page),
            "dcat:version": dataset.graph.name,
            "dcat:hasCurrentVersion": NamedNode(version),
            "dcat:distribution": NamedNode(f"{version}/download"),
            "void:entities": dataset.manifest.outline.records,
            "void:triples": dataset.graph.manifest.triples,
        },
    )
    yield from described(publisher or None, "foaf:Agent", {"foaf:name": listing.publisher})
    name = None if _link(dataset.licence) else dataset.licence
    yield from described(dataset.licence_node, "dcterms:LicenseDocument", {"rdfs:label": name})
    yield from described(access, "dcterms:RightsStatement")
    yield from described(_link(listing.landing_page), "foaf:Document")
    yield from _version_triples(dataset, version)
    yield from _download_triples(dataset, version)


def _version_triples(dataset: Dataset, version: str) -> Triples:
    manifest, previous = dataset.manifest, dataset.graph.manifest.previous
    return described(
        NamedNode(version),
        "prov:Entity",
        {
            "prov:generatedAtTime": moment(dataset.time),
            "prov:wasDerivedFrom": NamedNode(f"{version}/download"),
            "prov:wasRevisionOf": NamedNode(f"{dataset.iri}/{previous}") if previous else None,
            "urn:siipipe:cause": manifest.cause,
            "urn:siipipe:added": manifest.counts.added,
            "urn:siipipe:modified": manifest.counts.modified,
            "urn:siipipe:removed": manifest.counts.removed,
        },
    )


def _download_triples(dataset: Dataset, version: str) -> Triples:
    download, checksum = dataset.manifest.download, NamedNode(f"{version}/checksum")
    file, page = _link(dataset.listing.download_url), _link(dataset.listing.landing_page)
    yield from described(
        NamedNode(f"{version}/download"),
        "dcat:Distribution",
        {
            "dcterms:title": "The publisher's file",
            "dcterms:license": dataset.licence_node,
            "dcat:accessURL": page or file or NamedNode(dataset.iri),
            "dcat:downloadURL": file,
            "spdx:checksum": checksum,
        },
    )
    yield from described(
        checksum,
        "spdx:Checksum",
        {
            "spdx:algorithm": named("spdx:checksumAlgorithm_sha256"),
            "spdx:checksumValue": Literal(download.sha256, datatype=named("xsd:hexBinary")),
        },
    )


def described(
    subject: NamedNode | None, of_class: str, values: dict[str, Value] | None = None
) -> Triples:
    """A missing subject or value gives no triple."""
    for name, value in ({"rdf:type": named(of_class)} | (values or {})).items():
        if subject and value is not None:
            term = Literal(value) if isinstance(value, str | int) else value
            yield Triple(subject, named(name), term)


def _agent(workspace: WorkspaceFolder, name: str) -> NamedNode:
    """Datasets with one publisher share its IRI."""
    catalogue = workspace.settings.absolute(workspace.settings.metadata_graph)
    return NamedNode(f"{catalogue}/publisher/{hashlib.sha256(name.encode()).hexdigest()[:16]}")


def named(name: str) -> NamedNode:
    return NamedNode(expand(name))


def moment(time: str) -> Literal:
    return Literal(time, datatype=named("xsd:dateTime"))


def _link(text: str | None) -> NamedNode | None:
    with suppress(ValueError):
        if text and is_web_address(text):
            return NamedNode(quote(text, safe="%/:?#@!$&'()*+,;="))
    return None
