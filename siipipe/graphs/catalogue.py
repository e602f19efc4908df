"""The metadata graph: each loaded process as a DCAT dataset, with the PROV of its version."""

from collections.abc import Iterator

from pyoxigraph import Literal, NamedNode

from siipipe.prefixes import expand
from siipipe.workspace.versions import GraphManifest, Manifest, iso_time, version_time

_Value = NamedNode | Literal | str | int | None
_Description = tuple[str, dict[str, _Value]]


def metadata_triples(process: str, manifest: Manifest, graph: GraphManifest) -> str:
    return "".join(
        f"<{subject}> <{expand(predicate)}> {_term(value)} .\n"
        for subject, properties in _describe(process, manifest, graph)
        for predicate, value in properties.items()
        if value is not None
    )


def _describe(process: str, manifest: Manifest, graph: GraphManifest) -> Iterator[_Description]:
    download, dataset = manifest.download, graph.graph
    version = f"{dataset}/{manifest.version}"
    # An address that needed a secret leads nowhere without it.
    source = None if "***" in download.source else _link(download.source)
    made = _time(iso_time(version_time(manifest.version)))
    yield (
        dataset,
        {
            "rdf:type": _named("dcat:Dataset"),
            "dcterms:identifier": process,
            "dcterms:title": download.about.get("title", process),
            "dcterms:publisher": download.about.get("publisher"),
            "dcterms:license": _link(download.about.get("licence")),
            "dcterms:source": source,
            "dcterms:modified": made,
            "dcat:version": manifest.version,
            "dcat:hasCurrentVersion": NamedNode(version),
            "dcat:distribution": NamedNode(f"{version}/download"),
            "void:entities": manifest.outline.records,
            "void:triples": graph.triples,
        },
    )
    previous = graph.previous
    yield (
        version,
        {
            "rdf:type": _named("prov:Entity"),
            "prov:generatedAtTime": made,
            "prov:wasDerivedFrom": NamedNode(f"{version}/download"),
            "prov:wasRevisionOf": NamedNode(f"{dataset}/{previous}") if previous else None,
            "urn:siipipe:cause": manifest.cause,
            "urn:siipipe:added": manifest.counts.added,
            "urn:siipipe:modified": manifest.counts.modified,
            "urn:siipipe:removed": manifest.counts.removed,
        },
    )
    yield (
        f"{version}/download",
        {
            "rdf:type": _named("dcat:Distribution"),
            "dcterms:title": download.published_name,
            "dcat:downloadURL": source,
            "spdx:checksum": NamedNode(f"{version}/checksum"),
        },
    )
    yield (
        f"{version}/checksum",
        {
            "rdf:type": _named("spdx:Checksum"),
            "spdx:algorithm": _named("spdx:checksumAlgorithm_sha256"),
            "spdx:checksumValue": download.sha256,
        },
    )


def _term(value: _Value) -> NamedNode | Literal:
    assert value is not None
    return Literal(value) if isinstance(value, str | int) else value


def _named(name: str) -> NamedNode:
    return NamedNode(expand(name))


def _time(text: str) -> Literal:
    return Literal(text, datatype=_named("xsd:dateTime"))


def _link(text: str | None) -> _Value:
    """A web address is a link. A path or a licence's name stays text."""
    try:
        return NamedNode(text) if text and text.startswith("http") else text
    except ValueError:
        return text
