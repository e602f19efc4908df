"""Real servers over TLS, with a certificate authority made for the test."""

import select
import signal
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

import pytest
import trustme

from tests.services.deployment import Deployment
from tests.services.fixtures import MySQLSchema, emptied_triple_store, running
from tests.services.portals.recipes import COUNT
from tests.services.recipes import MariaDB

pytestmark = pytest.mark.services


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    return made


@contextmanager
def behind_tls(server, authority):
    """Yields the server's address through a proxy that ends TLS, as most deployments have."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), context.wrap_socket(self.request, server_side=True) as near:
                far = socket.create_connection(("127.0.0.1", server.port))
                with far:
                    while data := (ready := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                        (far if ready is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            address = server.url.replace(f".1:{server.port}", f".1:{proxy.server_address[1]}")
            yield address.replace("http:", "https:")
        finally:
            proxy.shutdown()


def test_a_portal_over_https(city, authority, tmp_path, monkeypatch):
    with behind_tls(running("mapserver"), authority) as address:
        city.define(
            source=f"{address}/50?service=WFS&request=GetFeature&version=2.0.0&typeName=paris"
        )
        assert "is not trusted" in (message := city.fails("run", "p"))
        assert "REQUESTS_CA_BUNDLE" in message
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        city.run()
    assert len(city.values("v:organization-name")) == COUNT


def test_a_triple_store_over_https(authority, tmp_path, monkeypatch):
    emptied_triple_store("fuseki")
    with behind_tls(running("fuseki"), authority) as address:
        city = Deployment(tmp_path / "city", triples=address)
        city.publish(A="First")
        assert "REQUESTS_CA_BUNDLE" in city.fails("run", "p")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        city.run()
        assert city.names() == {"A": "First"}


def test_mysql_is_verified_once_it_has_an_authority(authority, tmp_path, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))
    certificate = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    server = MariaDB(spare=True)
    server.more_options = (f"--ssl-cert={certificate}", f"--ssl-key={certificate}")
    try:
        server.start_empty()
        schema, without_tls = MySQLSchema(server), f"{running('mariadb').url}/city"
        city = Deployment(tmp_path / "city")
        city.publish(A="First")
        for address, cause in [
            (f"{schema.url}?ssl_ca=../other.pem", "certificate verify failed"),
            (f"{schema.url.replace('127.0.0.1', 'other.test')}?ssl_ca=../ca.pem", "mismatch"),
            (f"{without_tls}?ssl_ca=../ca.pem", "SSL is required"),
            (f"{schema.url}?ssl_ca=gone.pem", "gone.pem"),
        ]:
            city.configure(database=address)
            assert cause in (message := city.fails("run", "p"))
            assert "ssl_ca" in message
        assert not schema.tables()
        city.configure(database=f"{schema.url}?ssl_ca=../ca.pem")
        city.run()
        assert schema.tables()
    finally:
        server.stop(signal.SIGKILL)
