"""KML that holds no places, only NetworkLinks to the files that do."""

import posixpath
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import origin, redacted, resolved
from siipipe.fetch.http.client import Reply
from siipipe.fetch.http.file_names import extension_of_bytes, has_data_extension

# Far more than any list of links needs; it spares every large file a second parse.
_MOST_BYTES = 1 << 20


def links_in(reply: Reply) -> list[str]:
    """The addresses that the reply links to, if it has no placemark of its own."""
    documents = _small_documents(reply.path)
    if any(b"Placemark>" in content for content in documents.values()):
        return []
    return [
        _on_same_host(resolved(reply.address, href.removeprefix("../") if name else href), reply)
        for name, content in documents.items()
        for href in _hrefs(content)
        if not _is_member(href, name, documents)
    ]


def _small_documents(path: Path) -> dict[str, bytes]:
    """By their names in the archive. A plain file has the empty name."""
    kind = extension_of_bytes(path)
    if kind == "kml" and path.stat().st_size <= _MOST_BYTES:
        return {"": path.read_bytes()}
    if kind != "zip":
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if one.filename.lower().endswith(".kml")]
            if sum(map(has_data_extension, archive.namelist())) > len(members):
                return {}  # it brings its own data in another format
            # zipfile cannot bound what the other compression methods give, and no KMZ uses them.
            is_plain = all(one.compress_type <= zipfile.ZIP_DEFLATED for one in members)
            if not is_plain or sum(one.file_size for one in members) > _MOST_BYTES:
                return {}
            return {one.filename: archive.open(one).read(_MOST_BYTES) for one in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        return {}  # the readers give a better message for a broken archive


def _hrefs(content: bytes) -> list[str]:
    if b"NetworkLink" not in content:
        return []
    from lxml import etree

    try:
        root = etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return []  # it may be cut short, and following half of its links would lose records
    found = (link.findtext("*/{*}href", "").strip() for link in root.iter("{*}NetworkLink"))
    return list(filter(None, found))


def _is_member(href: str, linking_member: str, documents: dict[str, bytes]) -> bool:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(linking_member), unquote(href)))
    return target in documents


def _on_same_host(address: str, reply: Reply) -> str:
    if _host(address) not in (_host(reply.address), _host(reply.asked)):
        raise SiipipeError(
            f"the file is only a link to another host. If you trust it, set `source` to "
            f"{redacted(address)}"
        )
    return address


def _host(address: str) -> tuple[str | None, int | None]:
    """Old links often say http where the portal now serves https."""
    _, host, port = origin(address)
    return host, None if port in (80, 443) else port
