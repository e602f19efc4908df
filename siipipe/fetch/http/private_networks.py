"""A source on a public address must not lead a download into the network that siipipe runs in."""

import socket
from ipaddress import IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter

from siipipe.errors import SiipipeError


class Boundary:
    """Knows on which side the source is. A private source may lead anywhere."""

    def __init__(self, source: str) -> None:
        self._host = urlsplit(source).hostname or ""
        self._has_public_peers: bool | None = None

    def check_address(self, address: str) -> None:
        """By name, before connecting. Behind a proxy this is the only check that can be made."""
        host = urlsplit(address).hostname or ""
        if host != self._host and not all(map(is_public, resolve(host))):
            own = resolve(self._host)
            if not own or any(map(is_public, own)):
                raise _refusal(host)

    def check_peer(self, host: str, peer: str) -> None:
        """After connecting, since a name may resolve to another address the second time."""
        if self._has_public_peers is None:
            self._has_public_peers = is_public(peer)
        if self._has_public_peers and not is_public(peer):
            raise _refusal(host)


class BoundedAdapter(HTTPAdapter):
    def __init__(self, boundary: Boundary) -> None:
        super().__init__()
        self._boundary = boundary
        pools = self.poolmanager.pool_classes_by_scheme
        self.poolmanager.pool_classes_by_scheme = {
            scheme: _checked_pool(pool, boundary) for scheme, pool in pools.items()
        }

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        self._boundary.check_address(request.url or "")
        return super().send(request, *args, **options)


def resolve(host: str) -> list[str]:
    """Nothing for a name that is unknown here. A proxy may still know it."""
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []


def is_public(number: str) -> bool:
    address = ip_address(number)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped.is_global
    return address.is_global


def _checked_pool(pool: Any, boundary: Boundary) -> Any:
    class Connection(pool.ConnectionCls):  # type: ignore[misc]
        def connect(self) -> None:
            super().connect()
            boundary.check_peer(self.host, self.sock.getpeername()[0])

    return type(pool.__name__, (pool,), {"ConnectionCls": Connection})


def _refusal(host: str) -> SiipipeError:
    return SiipipeError(
        f"it leads from a public address to {host}, which is a private one, so that was not "
        f"read. If you trust it, set `source` to the file's address on {host}."
    )
