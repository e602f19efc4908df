"""A dataset as a portal describes it, and the choice of one of its files."""

import html
import re
from collections.abc import Callable
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import is_web_address, redacted, resolved
from siipipe.fetch.services.known import reader_for
from siipipe.formats import RANKS, format_named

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
_NO_LICENCE = re.compile(
    r"(?:not|non|no|un)[\s_-]?e?sp[eé]cifi|nicht angegeben|unknown|sconosciut|no licen[cs]e"
    r"|^(?:none|other|altr[oa]|autre|otra|andere)\b",
    re.IGNORECASE,
)
_MAX_LICENCE_NAME = 200  # anything longer is the terms themselves


class Resource(msgspec.Struct, frozen=True):
    id: str
    name: str
    address: str
    format: str | None  # None if siipipe cannot read it
    stated_format: str = ""
    licence: str = ""


class Dataset(msgspec.Struct, frozen=True):
    name: str  # the portal's short name for it
    about: dict[str, str]
    resources: list[Resource]
    page: str | None = None  # the address that, as a `source`, stands for it
    keywords: list[str] = []

    def about_file(self, file: Resource) -> dict[str, str]:
        """DCAT-AP puts the licence on each file."""
        return self.about | described(licence=licence(file.licence, self.about.get("licence")))


def resource(
    base: str, address: object, *, id: object, name: object, stated: str, media: str, terms: str
) -> Resource:
    try:
        web_address = resolved(base, text(address))
    except SiipipeError:
        web_address = ""
    suffix = PurePosixPath(urlsplit(web_address).path).suffix
    if not text(address) or _NOT_FILES.search(stated):
        kind = None
    elif re.search("shp|shape", stated, re.IGNORECASE):
        kind = "shp"
    else:
        kind = format_named(stated) or format_named(f"{suffix} {media}")
        kind = kind or ("service" if reader_for(web_address) else None)
    return Resource(text(id), text(name), text(address), kind, stated, terms)


def choose(resources: list[Resource], address_of: Callable[[Resource], str]) -> Resource:
    """The best format, if all the files hold the same data."""
    readable = [one for one in resources if one.format]
    readable = [one for one in readable if not _DOCUMENTATION.search(one.name)] or readable
    subjects = {(one.format, _words(one.name), _words(_file_name(one))) for one in readable}
    if readable and not any(_differ(*pair) for pair in combinations(subjects, 2)):
        return min(readable, key=lambda one: (RANKS[str(one.format)], one.id))
    problem = "holds several different files" if readable else "has no file that siipipe reads"
    raise no_choice(f"the dataset {problem}", resources, address_of)


def no_choice(
    problem: str, resources: list[Resource], address_of: Callable[[Resource], str]
) -> SiipipeError:
    choices = "".join(
        f"\n  {redacted(address_of(one))}  {one.name} [{one.format or one.stated_format or '?'}]"
        for one in resources
    )
    return SiipipeError(f"{problem}." + (choices and f" Set `source` to one of them:{choices}"))


_Subject = tuple[str | None, frozenset[str], frozenset[str]]  # format, name, file name


def _differ(one: _Subject, other: _Subject) -> bool:
    """Different data: two files in one format, or names that each have a word the other lacks."""
    return one[0] == other[0] or bool(one[1] - other[1] and other[1] - one[1])


def _file_name(resource: Resource) -> str:
    return unquote(resource.address.partition("?")[0].rpartition("/")[2])


def _words(name: str) -> frozenset[str]:
    words = re.findall(r"\w+", _FILLER_WORDS.sub(" ", name.casefold().replace("_", " ")))
    return frozenset(word for word in words if not format_named(word))


def described(**facts: object) -> dict[str, str]:
    """The facts that the portal has given, as plain text. Descriptions often come as HTML."""
    plain = {name: text(value) for name, value in facts.items()}
    if words := plain.get("description"):
        plain["description"] = text(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", words)))
    # ArcGIS Hub leaves `{{description}}` where there is none.
    return {name: value for name, value in plain.items() if value and not value.startswith("{{")}


def licence(*stated: object) -> str:
    """The first IRI or, failing that, the first name. Words for "none given" are no licence."""
    names = [name for name in map(text, stated) if name and not _NO_LICENCE.search(name)]
    iris = (name for name in names if is_web_address(name) and " " not in name)
    return next(iris, None) or next((name for name in names if len(name) < _MAX_LICENCE_NAME), "")


def text(value: object) -> str:
    """One line. Multilingual portals give a text for each language."""
    if isinstance(value, dict):
        value = next((value[language] for language in sorted(value) if value[language]), None)
    line = " ".join(value.split()) if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, line))


def member(value: object, name: str) -> Any:
    """Portals put null, or text, where their documentation has an object."""
    return value.get(name) if isinstance(value, dict) else None


def objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    return list(filter(None, map(text, value if isinstance(value, list) else [value])))
