"""The name and the extension of a downloaded file."""

from collections.abc import Iterator, Mapping
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from siipipe.fetch.http import headers as http_headers
from siipipe.fetch.http.addresses import parameters
from siipipe.fetch.http.error_replies import head_of
from siipipe.formats import SUFFIXES, format_named, format_starting

_FORMAT_PARAMETERS = ("outputformat", "format", "f", "output", "type")
_NAME_PARAMETERS = ("typenames", "typename", "layers")


def has_data_extension(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def published_name(body: Path, addresses: list[str], headers: Mapping[str, str]) -> str:
    """The first name with a data file's extension; failing that, a name with one added."""
    names = [name for name in _names(addresses, headers) if name]
    if name := next(filter(has_data_extension, names), None):
        return name
    query = parameters(addresses[0])
    layers = [query[key].rpartition(":")[2] for key in _NAME_PARAMETERS if key in query]
    formats = [*(query.get(key, "") for key in _FORMAT_PARAMETERS), headers.get("content-type", "")]
    extension = next(filter(None, map(format_named, formats)), None) or extension_of_bytes(body)
    return f"{_last_part([*layers, *names, 'download'][0])}.{extension}"


def extension_of_bytes(path: Path) -> str:
    return format_starting(head_of(path)) or "csv"


def _names(addresses: list[str], headers: Mapping[str, str]) -> Iterator[str]:
    asked, *later = (_last_part(unquote(urlsplit(address).path)) for address in addresses)
    yield asked
    disposition = Message()
    disposition["Content-Disposition"] = http_headers.text(headers.get("content-disposition", ""))
    yield _last_part(unquote(disposition.get_filename("")))
    yield from later


def _last_part(path: str) -> str:
    return "".join(filter(str.isprintable, PurePosixPath(path.replace("\\", "/")).name))
