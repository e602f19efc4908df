"""The name and the extension of a downloaded file."""

import re
from collections.abc import Iterator, Mapping
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from siipipe.fetch.http import headers as http_headers
from siipipe.fetch.http.addresses import parameters
from siipipe.fetch.http.error_replies import head_of

# Each extension with the words that stand for it in formats and media types. Earlier ones win.
_FORMAT_WORDS = {
    "kmz": "kmz",
    "kml": "kml",
    "geojson": r"geo[+ ]?json",
    "gpkg": "gpkg|geopackage",
    "xlsx": "xlsx|spreadsheetml|excel2007",
    "ods": r"\bods\b|opendocument\.spreadsheet",
    "tsv": "tsv|tab-separated",
    "csv": "csv|comma-separated",
    "xls": r"\bxls\b",
    "zip": r"\bzip\b|shp|shapefile",
    "gml": "gml",
    "json": "json",
}
_EXTENSIONS = {*_FORMAT_WORDS, "xml", "txt", "gz", "xlsm", "shp"}
_FORMAT_PARAMETERS = ("outputformat", "format", "f", "output", "type")
_NAME_PARAMETERS = ("typenames", "typename", "layers")
_SIGNATURES = {
    rb"PK[\x03\x05]": "zip",
    rb"\x1f\x8b": "gz",
    rb"SQLite format": "gpkg",
    rb"\xd0\xcf\x11\xe0": "xls",
    rb"\s*(?=<).*<(\w+:)?(kml|Placemark|NetworkLink)\b": "kml",
    rb"\s*<.*opengis.net/(gml|wfs)": "gml",
    rb"\s*<": "xml",
    rb'\s*\{.*"Feature(Collection)?"': "geojson",
    rb"\s*[\[{]": "json",
}


def format_named(words: str) -> str | None:
    """The extension that a free-text format or a media type stands for."""
    found = (ext for ext, pattern in _FORMAT_WORDS.items() if re.search(pattern, words, re.I))
    return next(found, None)


def has_data_extension(name: str) -> bool:
    return PurePosixPath(name).suffix[1:].lower() in _EXTENSIONS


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
    head = head_of(path).removeprefix(b"\xef\xbb\xbf")
    return next((ext for start, ext in _SIGNATURES.items() if re.match(start, head, re.S)), "csv")


def _names(addresses: list[str], headers: Mapping[str, str]) -> Iterator[str]:
    asked, *later = (_last_part(unquote(urlsplit(address).path)) for address in addresses)
    yield asked
    disposition = Message()
    disposition["Content-Disposition"] = http_headers.text(headers.get("content-disposition", ""))
    yield _last_part(unquote(disposition.get_filename("")))
    yield from later


def _last_part(path: str) -> str:
    return "".join(filter(str.isprintable, PurePosixPath(path.replace("\\", "/")).name))
