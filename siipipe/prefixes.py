"""The prefixes that process files and queries may use without declaring them."""

import re
from collections.abc import Iterable, Mapping

from siipipe.errors import SiipipeError, did_you_mean

PREFIXES = {
    "dcat": "http://www.w3.org/ns/dcat#",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "geo": "http://www.w3.org/2003/01/geo/wgs84_pos#",
    "geof": "http://www.opengis.net/def/function/geosparql/",
    "gis": "http://www.opengis.net/ont/geosparql#",
    "km4c": "http://www.disit.org/km4city/schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "http://schema.org/",
    "sii": "http://www.disit.dinfo.unifi.it/SiiMobility#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "spdx": "http://spdx.org/rdf/terms#",
    "uom": "http://www.opengis.net/def/uom/OGC/1.0/",
    "v": "http://www.w3.org/2006/vcard/ns#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "void": "http://rdfs.org/ns/void#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def process_prefixes(base_iri: str, processes: Iterable[str]) -> dict[str, str]:
    """The well-known prefixes, and each process's name for its own properties if SPARQL allows."""
    names = [name for name in processes if re.fullmatch(r"[A-Za-z][\w-]*", name)]
    return {name: f"{base_iri}{name}#" for name in names} | PREFIXES


def expand(name: str, prefixes: Mapping[str, str] = PREFIXES) -> str:
    """The IRI for `schema:url`. A whole IRI stays as it is."""
    prefix, _, local = name.strip("<>").partition(":")
    if local.startswith("//") or prefix == "urn":
        return f"{prefix}:{local}"
    if prefix not in prefixes:
        raise SiipipeError(
            f"`{name}` has an unknown prefix. {did_you_mean(prefix, prefixes)}"
            " A whole IRI works too."
        )
    return prefixes[prefix] + local
