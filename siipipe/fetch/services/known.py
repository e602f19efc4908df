"""Which service stands behind an address."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from siipipe.fetch.http.addresses import parameters
from siipipe.fetch.http.client import Client
from siipipe.fetch.services import arcgis, datastore, ogc_api, opendatasoft, socrata, wfs
from siipipe.fetch.services.walking import NamedFile

_BY_PATH = {
    arcgis.PATH: arcgis.read,
    socrata.SODA2_PATH: socrata.read_soda2,
    socrata.SODA3_PATH: socrata.read_soda3,
    datastore.PATH: datastore.read,
    ogc_api.PATH: ogc_api.read,
    opendatasoft.RECORDS_PATH: opendatasoft.read_records,
    opendatasoft.SEARCH_PATH: opendatasoft.read_search,
}


def reader_for(address: str) -> Callable[[Client], NamedFile] | None:
    if parameters(address).get("request", "").lower() == "getfeature":
        return partial(wfs.read, address=address)
    for pattern, read in _BY_PATH.items():
        if parts := pattern.fullmatch(urlsplit(address).path):
            return partial(read, address=address, parts=parts)
    return None
