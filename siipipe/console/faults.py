"""What a visitor is told when a request fails."""

import logging

from flask import Response, jsonify, render_template, request
from werkzeug.exceptions import (
    HTTPException,
    InternalServerError,
    ServiceUnavailable,
    UnprocessableEntity,
)

from siipipe.console.context import console
from siipipe.console.display import wants_page
from siipipe.errors import SiipipeError, TemporaryError
from siipipe.runs.failures import DatabaseError


def as_http(error: HTTPException | SiipipeError) -> HTTPException:
    if isinstance(error, InternalServerError):
        return InternalServerError("Something went wrong. The server's log says what.")
    if isinstance(error, HTTPException):
        return error
    if console().is_public:  # its words may name files, servers and private processes
        logging.getLogger(__name__).error("%s", error)
        return ServiceUnavailable("This cannot be served just now. The server's log says why.")
    is_store = isinstance(error, DatabaseError | TemporaryError) or request.blueprint == "resource"
    return ServiceUnavailable(str(error)) if is_store else UnprocessableEntity(str(error))


def explain(cause: HTTPException | SiipipeError) -> Response:
    error = as_http(cause)
    # Someone who has been refused sees no page: it would name the workspace.
    if wants_page() and error.code not in (400, 401, 429):
        body, media_type = render_template("error.html", error=error), "text/html"
    elif request.blueprint == "ogc":
        described = jsonify(code=error.name.replace(" ", ""), description=error.description)
        body, media_type = described.get_data(as_text=True), "application/json"
    else:
        body, media_type = f"{error.description}\n", "text/plain"
    return Response(body, error.code, error.get_headers(), media_type)
