"""From a web address to one whole file, whatever kind of service stands behind it."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.fetch.http import headers
from siipipe.fetch.http.addresses import redacted, resolved, with_path
from siipipe.fetch.http.client import Client, NotModified, Reply
from siipipe.fetch.http.file_names import published_name
from siipipe.fetch.portals import ckan, ogc_api, opendatasoft
from siipipe.fetch.portals.bundle import SHAPEFILE_PARTS, write_zip
from siipipe.fetch.portals.datasets import Resource
from siipipe.fetch.portals.network_links import links_in
from siipipe.fetch.services.known import reader_for
from siipipe.fetch.services.opendatasoft import without_window
from siipipe.fetch.services.walking import whole_of_any_service


class WholeFile(msgspec.Struct, frozen=True):
    path: Path
    name: str
    # ETag and Last-Modified, only for a file that came in one reply: they describe no other part.
    validators: dict[str, str] = {}
    about: dict[str, str] = {}


def download(client: Client, validators: Mapping[str, str]) -> WholeFile | None:
    with closing(client):
        try:
            for portal in (opendatasoft, ckan, ogc_api):
                if found := portal.file_at(client, client.address):
                    resource, about = found
                    return _resource(client, resource, about, validators)
            return _whole(client, client.address, validators)
        except NotModified:
            return None


def _resource(
    client: Client,
    resource: Resource,
    about: dict[str, str],
    validators: Mapping[str, str],
) -> WholeFile:
    address = resolved(client.address, resource.address)
    about = about | {"download_url": address}
    # A new title or licence comes only with a download, so it counts as a change of the file.
    stamp = {"about": headers.digest(repr(about))}
    try:
        whole = _whole(client, address, validators if stamp.items() <= validators.items() else {})
    except SiipipeError as error:
        raise type(error)(f"its resource {redacted(address)}: {error}") from None
    return replace(whole, about=about, validators=whole.validators and whole.validators | stamp)


def _whole(client: Client, address: str, validators: Mapping[str, str]) -> WholeFile:
    if read := reader_for(address):
        return WholeFile(*read(client))
    reply = client.get(without_window(address), validators)
    if read := reader_for(reply.address):  # a short link that leads to a service
        return WholeFile(*read(client))
    name = _name(reply)
    if urlsplit(reply.address).path.lower().endswith(".shp"):
        return _shapefile(client, reply)
    if links := links_in(reply):
        return _linked(client, links, PurePosixPath(name).stem, validators)
    return _single(client, reply, name)


def _single(client: Client, reply: Reply, name: str) -> WholeFile:
    if whole := whole_of_any_service(client, reply, PurePosixPath(name).stem):
        return WholeFile(*whole)
    return WholeFile(reply.path, name, headers.validators(reply.headers, reply.address))


def _shapefile(client: Client, shp: Reply) -> WholeFile:
    path, stem = urlsplit(shp.address).path, PurePosixPath(_name(shp)).stem
    members = {f"{stem}.shp": shp.path}
    for suffix in SHAPEFILE_PARTS[1:]:
        sibling = path[:-4] + (suffix.upper() if path.endswith(".SHP") else suffix)
        if part := client.get_if_there(with_path(shp.address, sibling)):
            members[stem + suffix] = part.path
    return WholeFile(write_zip(client.new_file(), members), f"{stem}.zip")


def _linked(client: Client, urls: list[str], stem: str, validators: Mapping[str, str]) -> WholeFile:
    """The linking file names the dataset; what it links to is often just `doc.kml`."""
    files = list(_follow(client, urls, validators, seen=set(), depth=1))
    if not files:
        raise SiipipeError(
            "its NetworkLinks go round in a circle. Set `source` to the data itself."
        )
    if len(files) == 1:
        return replace(files[0], name=stem + PurePosixPath(files[0].name).suffix)
    members = {f"{number}/{file.name}": file.path for number, file in enumerate(files, 1)}
    return WholeFile(write_zip(client.new_file(), members), f"{stem}.kmz")


def _follow(
    client: Client, links: list[str], validators: Mapping[str, str], seen: set[str], depth: int
) -> Iterator[WholeFile]:
    limits = client.limits
    if depth > limits.max_link_depth:
        raise SiipipeError(
            f"its NetworkLinks go more than {limits.max_link_depth} deep. "
            f"Set `source` to {redacted(links[0])}, or raise `max_link_depth` in luigi.cfg."
        )
    links = [link for link in dict.fromkeys(links) if link not in seen]
    seen.update(links)
    if len(seen) > limits.max_members:
        raise SiipipeError(
            f"it links to more than {limits.max_members} files. "
            "If that is right, raise `max_members` in luigi.cfg."
        )
    validators = validators if len(links) == 1 else {}
    for link in links:
        if read := reader_for(link):
            yield WholeFile(*read(client))
        elif deeper := links_in(reply := _get_link(client, link, validators)):
            yield from _follow(client, deeper, validators, seen, depth + 1)
        else:
            yield _single(client, reply, _name(reply))


def _get_link(client: Client, link: str, validators: Mapping[str, str]) -> Reply:
    try:
        return client.get(link, validators)
    except SiipipeError as error:
        raise type(error)(f"its link to {redacted(link)}: {error}") from None


def _name(reply: Reply) -> str:
    return published_name(reply.path, [reply.asked, reply.address], reply.headers)
