"""From a web address to one whole file, whatever kind of service stands behind it."""

from collections.abc import Mapping
from contextlib import closing

from siipipe.sources import http_headers
from siipipe.sources.contract import Fetched
from siipipe.sources.http_client import Client, NotModified
from siipipe.sources.http_names import published_name


def download(client: Client, validators: Mapping[str, str]) -> Fetched | None:
    with closing(client):
        try:
            reply = client.get(client.address, validators)
        except NotModified:
            return None
    name = published_name(reply.path, [reply.asked, reply.address], reply.headers)
    return Fetched(reply.path, "", name, http_headers.validators(reply.headers, reply.address))
