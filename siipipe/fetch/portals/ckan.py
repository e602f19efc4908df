"""A CKAN dataset page or resource page stands for the file that it offers today."""

import re
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import (
    parameters,
    redacted,
    resolved,
    with_parameters,
    with_path,
)
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.file_names import has_data_extension
from siipipe.fetch.portals.pages import read_json
from siipipe.fetch.portals.services import reader_for
from siipipe.formats import RANKS, format_named

_PAGE = re.compile(r"(.*?)(/[a-z]{2}(?:_\w+)?)?/dataset/([^/]+)(?:/resource/([^/]+))?/?")
_API = re.compile(r"(.*)/api/(?:3/)?action/package_show/?")
_NOT_FILES = re.compile(r"html|pdf|wms|rdf|json-?ld", re.IGNORECASE)
_DOCUMENTATION = re.compile(
    r"metadat|tracciato.record|dizionario|dictionary|legenda|readme|leggimi", re.IGNORECASE
)
# Words in a resource's name that say nothing of its subject: systems, formats and articles.
_FILLER_WORDS = re.compile(
    r"epsg\W?\d+|wgs\W?84|etr[sf]\W?\d+|utm\W?\d*n?|ed\W?50|rdn\W?2008|\b(?:4326|300[34]|gauss"
    r"|boaga|download|scarica|file|formato?|dat[ai]|dataset|elenco|lista?|mappa|map|esri|shape"
    r"|excel|arcgis|geoservices?|rest|api|wfs|geo|in|as|of|the|il|i|le|di|de[il]\w{0,2})\b"
)


class Resource(msgspec.Struct, frozen=True):
    id: str
    name: str
    address: str
    format: str | None  # None if siipipe cannot read it


def resolve(client: Client, address: str) -> tuple[Resource, dict[str, str]] | None:
    """The resource and what the portal says of it. None if no CKAN dataset is behind it."""
    path = urlsplit(address).path
    if api := _API.fullmatch(path):
        roots, name, wanted = [api[1]], parameters(address).get("id", ""), None
    elif (page := _PAGE.fullmatch(path)) and not has_data_extension(path):
        # Two letters before `/dataset` are usually a language, but may be part of the site.
        roots, name, wanted = [page[1], page[1] + (page[2] or "")], unquote(page[3]), page[4]
    else:
        return None
    for root in dict.fromkeys(roots):
        call = with_path(address, f"{root}/api/3/action/package_show")
        reply = client.get_if_there(with_parameters(call, {"id": name}))
        match reply and read_json(reply.path):
            case {"result": {"resources": list(listed)} as dataset}:
                resources = [_resource(one, address) for one in listed if isinstance(one, dict)]
                pages = with_path(address, f"{root}/dataset/{name}/resource").partition("?")[0]
                return _choose(resources, wanted, redacted(pages)), _about(dataset)
    return None


def _resource(listed: dict[str, Any], page: str) -> Resource:
    stated, address = _text(listed.get("format")), _text(listed.get("url"))
    try:
        web_address = resolved(page, address)
    except SiipipeError:
        web_address = ""
    suffix = PurePosixPath(urlsplit(web_address).path).suffix
    if not address or _NOT_FILES.search(stated):
        kind = None
    elif re.search("shp|shape", stated, re.IGNORECASE):
        kind = "shp"
    else:
        kind = format_named(stated) or format_named(f"{suffix} {_text(listed.get('mimetype'))}")
        kind = kind or ("service" if reader_for(web_address) else None)
    return Resource(_text(listed.get("id")), _text(listed.get("name")), address, kind)


def _choose(resources: list[Resource], wanted: str | None, pages: str) -> Resource:
    if wanted:
        if chosen := next((one for one in resources if one.id == wanted and one.address), None):
            return chosen
        problem = "the dataset no longer has this resource"
    else:
        readable = [one for one in resources if one.format]
        readable = [one for one in readable if not _DOCUMENTATION.search(one.name)] or readable
        subjects = {(one.format, _words(one.name), _words(_file_name(one))) for one in readable}
        if readable and not any(_differ(*pair) for pair in combinations(subjects, 2)):
            return min(readable, key=lambda one: (RANKS[str(one.format)], one.id))
        problem = (
            "the dataset holds several different files"
            if readable
            else "the dataset has no file in a format that siipipe reads"
        )
    choices = "".join(
        f"\n  {pages}/{one.id}  {one.name} [{one.format or '?'}]" for one in resources
    )
    raise SiipipeError(
        f"{problem}. Set `source` to one resource's page:{choices or ' it has none'}"
    )


_Subject = tuple[str | None, frozenset[str], frozenset[str]]  # format, name, file name


def _differ(one: _Subject, other: _Subject) -> bool:
    """Different data: two files in one format, or names that each have a word the other lacks."""
    return one[0] == other[0] or bool(one[1] - other[1] and other[1] - one[1])


def _file_name(resource: Resource) -> str:
    return unquote(resource.address.partition("?")[0].rpartition("/")[2])


def _words(name: str) -> frozenset[str]:
    words = re.findall(r"\w+", _FILLER_WORDS.sub(" ", name.casefold().replace("_", " ")))
    return frozenset(word for word in words if not format_named(word))


def _about(dataset: dict[str, Any]) -> dict[str, str]:
    organization = dataset.get("organization")
    owner = organization.get("title") if isinstance(organization, dict) else None
    about = {
        "title": dataset.get("title"),
        "publisher": dataset.get("publisher_name") or owner or dataset.get("author"),
        "licence": dataset.get("license_title") or dataset.get("license_id"),
    }
    return {key: text for key, value in about.items() if (text := _text(value))}


def _text(value: object) -> str:
    """Multilingual portals give a text for each language."""
    if isinstance(value, dict):
        value = next((value[language] for language in sorted(value) if value[language]), None)
    return "".join(filter(str.isprintable, value)).strip() if isinstance(value, str) else ""
