"""Wrong addresses and logins give a message that says what to fix, and holds no password."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.stores.address import parse_address
from siipipe.stores.opening import open_database, open_records, open_triples
from tests.services.fixtures import new_prefix, running, workspace_with
from tests.services.server import free_ports

SECRET = "s3cr3t"
USES = {
    "records": (open_records, lambda store: store.versions("a")),
    "database": (open_database, lambda store: store.processes()),
    "triples": (open_triples, lambda store: store.markers()),
}


def failure(tmp_path, key, url, **settings):
    opener, use = USES[key]
    workspace = workspace_with(tmp_path, **{key: url}, **settings)
    with pytest.raises(SiipipeError) as raised, opener(workspace) as store:
        use(store)
    assert SECRET not in str(raised.value)
    return raised.value


@pytest.mark.parametrize(
    ("written", "password"), [("1/a?b#c@d:e", "1/a?b#c@d:e"), ("p%40ss%25", "p@ss%"), ("", "")]
)
def test_a_password_may_hold_any_character(written, password):
    address = parse_address("database", f"mysql://me:{written}@[::1]:3307/db/", ["mysql"])
    assert (address.user, address.password) == ("me", password)
    assert str(address) == "mysql://[::1]:3307/db"


@pytest.mark.parametrize(
    ("key", "url", "said"),
    [
        ("triples", f"http://me:{SECRET}@127.0.0.1/x", "rdf4j+http"),
        ("triples", f"fuseki+http://me:{SECRET}", "not a server's address"),
        ("triples", "fuseki+http://a..b/x", "not a server's address"),
        ("triples", "fuseki+http://127.0.0.1:{port}/x?batch=0", "whole number"),
        ("database", f"me:{SECRET}@127.0.0.1/db", "not a server's address"),
        ("database", f"mysql://me:{SECRET}@127.0.0.1:{{port}}", "names no database"),
        ("database", f"mysql://127.0.0.1:{{port}}/db?password={SECRET}", "no option `password`"),
        ("records", f"hbase://me:{SECRET}@127.0.0.1:{{port}}", "takes no login"),
        ("records", "hbase://127.0.0.1:{port}?transport=frame", "framed"),
    ],
)
def test_a_malformed_address_is_explained(tmp_path, key, url, said):
    assert said in str(failure(tmp_path, key, url.format(port=free_ports(1)[0])))


def test_a_prefix_cannot_carry_sql(tmp_path):
    url = f"mysql://127.0.0.1:{free_ports(1)[0]}/db"
    assert "table_prefix" in str(failure(tmp_path, "database", url, table_prefix="a; DROP"))


@pytest.mark.parametrize(
    ("key", "url"),
    [
        ("records", "hbase://{place}"),
        ("database", f"mysql://me:{SECRET}@{{place}}/db"),
        ("triples", f"rdf4j+http://me:{SECRET}@{{place}}/repositories/city"),
        ("triples", f"virtuoso+https://me:{SECRET}@{{place}}"),
    ],
)
def test_a_server_that_is_down_is_a_temporary_failure(tmp_path, key, url):
    place = f"127.0.0.1:{free_ports(1)[0]}"
    error = failure(tmp_path, key, url.format(place=place))
    assert isinstance(error, TemporaryError)
    assert place in str(error)
    assert f"`{key}`" in str(error)


@contextmanager
def web_server(status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Location", "/login")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"fuseki+http://me:{SECRET}@127.0.0.1:{server.server_port}/city"
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, "<html>Welcome</html>", "did not answer as a SPARQL server"),
        (200, '{"head": {"vars": ["a"]}, "results": {"bindings": [{', "did not answer"),
        (302, "", "no such store"),
        (503, "Maintenance", "not answering"),
        (500, f"<p>cannot log me:{SECRET} in</p>", "cannot log me:*** in"),
    ],
)
def test_something_else_at_the_address_is_explained(tmp_path, status, body, said):
    with web_server(status, body) as url:
        assert said in str(failure(tmp_path, "triples", url))


@pytest.mark.services
@pytest.mark.parametrize("name", ["mariadb", "rdf4j", "fuseki", "virtuoso"])
def test_a_wrong_or_missing_login_is_named(tmp_path, name):
    server = running(name)
    key, url = ("database", f"{server.url}/db") if name == "mariadb" else ("triples", server.url)
    wrong = failure(tmp_path, key, url.replace(server.password, SECRET + "€"))
    assert "refused the user `siipipe`" in str(wrong)
    assert not isinstance(wrong, TemporaryError)
    missing = failure(tmp_path, key, url.replace(f"siipipe:{server.password}@", ""))
    assert "needs a login" in str(missing)


@pytest.mark.services
@pytest.mark.parametrize("name", ["rdf4j", "fuseki", "virtuoso", "oxigraph"])
def test_a_wrong_path_is_named(tmp_path, name):
    url = running(name).url.removesuffix("/city") + "/town"
    assert "no such store" in str(failure(tmp_path, "triples", url))


@pytest.mark.services
def test_a_missing_mysql_database_is_named(tmp_path):
    url = f"{running('mariadb').url}/{new_prefix()}"
    assert "CREATE DATABASE" in str(failure(tmp_path, "database", url))


@pytest.mark.services
@pytest.mark.parametrize("option", ["transport=framed", "protocol=compact"])
def test_the_wrong_thrift_dialect_is_named(tmp_path, option):
    url = f"{running('hbase').url}?{option}&timeout=2"
    assert "transport" in str(failure(tmp_path, "records", url))


@pytest.mark.services
@pytest.mark.parametrize("name", ["mariadb", "fuseki"])
def test_another_kind_of_server_is_no_hbase(tmp_path, name):
    url = f"hbase://127.0.0.1:{running(name).port}?timeout=1"
    assert "`records`" in str(failure(tmp_path, "records", url))
