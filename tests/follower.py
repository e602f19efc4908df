"""Follows a change feed with rdflib's reader of RDF Patch, and nothing of siipipe's."""

import hashlib
import json
from urllib.parse import urljoin
from urllib.request import urlopen

import rdflib

from tests.city import triples


def followed(city, process="p") -> dict[str, set[str]]:
    return follow([(city.root / f"data/Triple/feed/{process}.json").as_uri()])


def follow(feeds: list[str]) -> dict[str, set[str]]:
    """The triples of each graph that is not empty in the end."""
    dataset = rdflib.Dataset()
    for feed in feeds:
        for entry in json.loads(_read(feed))["patches"]:
            patch = _read(urljoin(feed, entry["patch"]))
            assert hashlib.sha256(patch).hexdigest() == entry["sha256"]
            dataset.parse(data=patch, format="patch")
    graphs = (graph for graph in dataset.graphs() if len(graph))
    return {str(graph.identifier): triples(graph.serialize(format="nt")) for graph in graphs}


def _read(address: str) -> bytes:
    with urlopen(address) as answer:
        return answer.read()
