"""The OpenAPI description of /ogc, from which clients learn how large a page may be."""

import re
from typing import Any

from siipipe.console.public.ogc_parameters import DEFAULT_LIMIT, MAX_LIMIT

_ITEMS = "/collections/{collectionId}/items"
_PATHS = {
    "/": "The landing page",
    "/api": "This document",
    "/conformance": "The standards that it follows",
    "/collections": "The collections",
    "/collections/{collectionId}": "One collection",
    "/collections/{collectionId}/schema": "The types of its properties",
    "/collections/{collectionId}/queryables": "The properties that a request may filter by",
    "/collections/{collectionId}/feature-schema": "The same types, as a feature holds them",
    _ITEMS: "A page of its features",
    _ITEMS + "/{featureId}": "One feature",
}
_FILTERS: dict[str, dict[str, Any]] = {
    "limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT},
    "offset": {"type": "integer", "minimum": 0},
    "after": {"type": "string", "description": "Start after the feature with this id."},
    "bbox": {"type": "array", "minItems": 4, "maxItems": 6, "items": {"type": "number"}},
    "datetime": {"type": "string"},
    "values": {"type": "object", "description": "Any of the queryables, and its value."},
}


def api_document(title: str, address: str) -> dict[str, Any]:
    parameters = {
        name: {"name": name, "in": "query", "style": "form", "schema": schema}
        | {"explode": schema["type"] == "object"}
        for name, schema in _FILTERS.items()
    }
    return {
        "openapi": "3.0.3",
        "info": {"title": title, "version": "1"},
        "servers": [{"url": address}],
        "paths": {path: {"get": _operation(path, words)} for path, words in _PATHS.items()},
        "components": {"parameters": parameters},
    }


def _operation(path: str, words: str) -> dict[str, Any]:
    parameters: list[dict[str, Any]] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", path)
    ]
    if path == _ITEMS:
        parameters += [{"$ref": f"#/components/parameters/{name}"} for name in _FILTERS]
    media_type = "application/geo+json" if path.startswith(_ITEMS) else "application/json"
    responses = {
        "200": {"description": words, "content": {media_type: {}}},
        "400": {"description": "A parameter is unknown, or has a wrong value"},
        "404": {"description": "There is no such thing"},
    }
    return {"summary": words, "parameters": parameters, "responses": responses}
