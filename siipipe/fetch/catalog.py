"""Lists the datasets of a portal or of a DCAT file, each with the `source` that stands for it."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import msgspec

from siipipe.accents import without_accents
from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.contract import Limits
from siipipe.fetch.download import failures_without_secrets, local_path
from siipipe.fetch.http.addresses import Secrets, is_web_address, origin, resolved
from siipipe.fetch.http.client import Client
from siipipe.fetch.http.error_replies import Refused
from siipipe.fetch.portals import ckan, dcat, ogc_api, opendatasoft
from siipipe.fetch.portals.datasets import Dataset, Resource, choose
from siipipe.fetch.services import arcgis

_LISTERS = (
    ckan.list_datasets,
    opendatasoft.list_datasets,
    ogc_api.list_datasets,
    dcat.list_datasets,
)
_ADVICE = "Give the home page of a CKAN, Opendatasoft, ArcGIS Hub or OGC API site, or a DCAT file."


class Listed(msgspec.Struct, frozen=True):
    """A dataset in a catalogue. It has a `source` or, failing that, a `problem`."""

    name: str
    title: str
    formats: list[str]
    about: dict[str, str]
    source: str | None = None
    problem: str | None = None
    is_on_portal: bool = False  # the source has the catalogue's own scheme, host and port
    is_page: bool = False  # the source is the dataset's page, so each download brings `about`


def list_datasets(
    portal: str,
    words: Sequence[str],
    *,
    base: Path,
    limits: Limits,
    headers: Mapping[str, str] | None = None,
) -> list[Listed]:
    """Those with every one of `words` in their name, title, description, publisher or keywords."""
    secrets = Secrets()
    with failures_without_secrets(portal, secrets), TemporaryDirectory() as scratch:
        address = secrets.expand_source(portal.strip())
        if not is_web_address(address):
            path = local_path(address, base)
            if (found := dcat.read_catalog(path, path.absolute().as_uri(), None)) is None:
                raise SiipipeError(f"this is no DCAT catalogue. {_ADVICE}")
            return [_listed(one, None, secrets) for one in found if _mentions(one, words)]
        sent = secrets.expand_headers(headers or {})
        with closing(Client(address, sent, limits, Path(scratch), secrets)) as client:
            found = _datasets_at(client, list(words))
            return [_listed(one, client, secrets) for one in found if _mentions(one, words)]


def _datasets_at(client: Client, words: list[str]) -> list[Dataset]:
    address, refusal = client.address, ""
    try:
        reply = client.get(address)
        if (found := dcat.read_catalog(reply.path, reply.address, client)) is not None:
            return found
    except Refused as error:  # a home page is a web page, and so not data
        refusal = f" At this address, {str(error).partition('. ')[0]}."
    trouble = None
    for lister in _LISTERS:
        # A site may answer 500 for the address of an API that it does not have.
        try:
            if (found := lister(client, address, words)) is not None:
                return found
        except TemporaryError as error:
            trouble = trouble or error
    raise trouble or SiipipeError(f"no catalogue was found.{refusal} {_ADVICE}")


def _mentions(dataset: Dataset, words: Sequence[str]) -> bool:
    facts = (dataset.about.get(name, "") for name in ("title", "description", "publisher"))
    said = folded(" ".join([dataset.name, *facts, *dataset.keywords]))
    return all(folded(word) in said for word in words)


def folded(words: str) -> str:
    """In lower case, and without accents."""
    return without_accents(words.casefold())


def _listed(dataset: Dataset, client: Client | None, secrets: Secrets) -> Listed:
    about, source, problem, is_on_portal = dataset.about, None, None, False
    try:
        file = _arcgis_layer(dataset) or choose(dataset.resources, lambda one: one.address)
        about = dataset.about_file(file)
        address = dataset.page or _reachable(file.address, client)
        source = secrets.hide(address)
        is_on_portal = client is not None and origin(address) == origin(client.address)
    except SiipipeError as error:
        problem = secrets.hide_in_message(str(error))
    formats = (one.format or one.stated_format.lower() for one in dataset.resources)
    return Listed(
        dataset.name,
        about.get("title") or dataset.name or "Untitled",
        list(dict.fromkeys(filter(None, formats))),
        secrets.hide_in_facts(about),
        source,
        problem,
        is_on_portal,
        dataset.page is not None,
    )


def _arcgis_layer(dataset: Dataset) -> Resource | None:
    """ArcGIS Hub's files are cached copies of the layer, which may be days old."""
    layers = []
    for file in dataset.resources if dataset.page is None else []:
        with suppress(ValueError):
            layers += [file] if arcgis.PATH.fullmatch(urlsplit(file.address).path) else []
    return layers[0] if len(layers) == 1 else None


def _reachable(address: str, client: Client | None) -> str:
    """The address becomes a `source`, which is trusted. So it must not be a private one."""
    address = resolved(client.address if client else "", address).replace("${", "%24{")
    if client:
        client.boundary.check_address(address)
    return address
