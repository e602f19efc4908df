"""/ogc: OGC API Features, part 1. Each live process is a collection."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, Response, abort, request

from siipipe.build.live import Live
from siipipe.console.context import console, whole_address
from siipipe.console.public.ogc_parameters import CRS84, asked_selection
from siipipe.console.public.openapi import api_document
from siipipe.graphs.catalogue import Dataset
from siipipe.operations.publishing.catalog import live_datasets
from siipipe.operations.publishing.features import collection_of, extent_of

CORE = "http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/core"
GEOJSON = "application/geo+json"
_JSON = "application/json"
_OPENAPI = "application/vnd.oai.openapi+json;version=3.0"
_SCHEMA = "application/schema+json"
_RELATIONS = "http://www.opengis.net/def/rel/ogc/1.0/"
_SCHEMA_OF_TYPE = {
    "integer": {"type": "integer"},
    "year": {"type": "integer"},
    "decimal": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "dateTime": {"type": "string", "format": "date-time"},
    "time": {"type": "string", "format": "time"},
}

pages = Blueprint("ogc", __name__, url_prefix="/ogc")


@pages.get("")
@pages.get("/")
def landing() -> Response:
    links = [
        _link("self", _JSON, whole_address("ogc.collections").removesuffix("/collections")),
        _link("service-desc", _OPENAPI, whole_address("ogc.api")),
        _link("conformance", _JSON, whole_address("ogc.conformance")),
        _link("data", _JSON, whole_address("ogc.collections")),
        _link("describedby", "text/html", whole_address("catalog.catalog")),
    ]
    return _json({"title": console().city.folder.settings.catalog_title, "links": links})


@pages.get("/api")
def api() -> Response:
    title, address = console().city.folder.settings.catalog_title, whole_address("ogc.api")
    return _json(api_document(title, address.removesuffix("/api")), _OPENAPI)


@pages.get("/conformance")
def conformance() -> Response:
    return _json(
        {"conformsTo": [CORE.replace("core", one) for one in ("core", "oas30", "geojson")]}
    )


@pages.get("/collections")
def collections() -> Response:
    links = [_link("self", _JSON, whole_address("ogc.collections"))]
    datasets = live_datasets(console().site)
    return _json({"links": links, "collections": list(map(_described, datasets))})


@pages.get("/collections/<name>")
def collection(name: str) -> Response:
    return _json(_described(Dataset.of(console().city.folder, _live(name).graph)))


@pages.get("/collections/<name>/<any(schema, queryables):which>")
def schema(name: str, which: str) -> Response:
    return _schema(name, collection_of(console().site, _live(name)).types)


@pages.get("/collections/<name>/feature-schema")
def feature_schema(name: str) -> Response:
    """Without this, GDAL guesses the types from 20 features. Its "integer" has only 32 bits."""
    features = collection_of(console().site, _live(name))
    types = features.types | dict.fromkeys(features.wide, "decimal")
    return _schema(name, types, lambda properties: {"properties": _object(properties)})


def _schema(name: str, types: dict[str, str], nest: Callable[[Any], Any] = dict) -> Response:
    properties = {
        label: {"title": label} | _SCHEMA_OF_TYPE.get(type, {"type": "string"})
        for label, type in types.items()
    }
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": name}
    return _json(heading | _object(nest(properties)), _SCHEMA)


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


@pages.get("/collections/<name>/items")
def items(name: str) -> Response:
    features = collection_of(console().site, _live(name))
    found, address = features.find(asked_selection(features.types)), _items(name)
    asked = request.args.to_dict()
    links = [_link("self", GEOJSON, f"{address}?{urlencode(asked)}".rstrip("?"))]
    if found.last_key is not None:
        # By key, so that a version that arrives between two pages makes no record go missing.
        asked.pop("offset", None)
        links.append(
            _link("next", GEOJSON, f"{address}?{urlencode(asked | {'after': found.last_key})}")
        )
    page = {
        "type": "FeatureCollection",
        "numberMatched": found.matched,
        "numberReturned": len(found.features),
        "links": links,
        "features": list(map(msgspec.Raw, found.features)),
    }
    return _json(page, GEOJSON)


@pages.get("/collections/<name>/items/<path:key>", merge_slashes=False)
def item(name: str, key: str) -> Response:
    feature = collection_of(console().site, _live(name)).feature(key)
    if not feature:
        abort(404, f"{name} has no such record.")
    links = [
        _link("self", GEOJSON, whole_address("ogc.item", name=name, key=key)),
        _link("collection", _JSON, whole_address("ogc.collection", name=name)),
    ]
    return _json(json.loads(feature) | {"links": links}, GEOJSON)


def _live(name: str) -> Live:
    return console().site.live(name) or abort(404, "There is no such collection.")


def _items(name: str) -> str:
    return whole_address("ogc.items", name=name)


def _described(dataset: Dataset) -> dict[str, Any]:
    name = dataset.name
    links = [
        _link("self", _JSON, whole_address("ogc.collection", name=name)),
        _link("items", GEOJSON, _items(name)),
        _link("describedby", _SCHEMA, whole_address("ogc.feature_schema", name=name)),
        *(
            _link(_RELATIONS + which, _SCHEMA, whole_address("ogc.schema", name=name, which=which))
            for which in ("schema", "queryables")
        ),
    ]
    if dataset.licence_node:
        links.append(_link("license", "text/html", dataset.licence_node.value))
    box = extent_of(console().site, Live(dataset.process, dataset.graph))
    return {
        "id": name,
        "title": dataset.listing.title,
        "description": dataset.description,
        "itemType": "feature",
        "crs": [CRS84],
        "links": links,
    } | ({"extent": {"spatial": {"bbox": [box], "crs": CRS84}}} if box else {})


def _link(relation: str, media_type: str, address: str) -> dict[str, str]:
    return {"rel": relation, "type": media_type, "href": address}


def _json(document: object, media_type: str = _JSON) -> Response:
    return Response(msgspec.json.encode(document), content_type=media_type)
