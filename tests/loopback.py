"""A portal on the loopback interface that answers what a test tells it to.

with serve() as portal:
    portal.publish("/a.kmz", body)
    download(portal.url("/a.kmz"))
    assert len(portal.requests) == 1
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass(frozen=True)
class Request:
    path: str
    query: dict[str, str]
    headers: Message


@dataclass(frozen=True)
class Answer:
    """A body of chunks is sent with no length. With no status, they are the raw reply."""

    body: bytes | str | Iterable[bytes] = b""
    status: int | None = 200
    headers: Mapping[str, str] = field(default_factory=dict)


class Portal(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[Request] = []
        self.routes: dict[str, Callable[[Request], Answer]] = {}

    def url(self, path: str = "") -> str:
        return f"http://127.0.0.1:{self.server_port}{path}"

    def publish(self, path, body=b"", status=200, headers=None) -> str:
        """Serves `body`, or 304 to a request that names its ETag. Returns the address."""
        answer = Answer(body, status, headers or {})

        def respond(request: Request) -> Answer:
            known = request.headers["If-None-Match"]
            return Answer(status=304) if known and known == answer.headers.get("ETag") else answer

        return self.route(path, respond)

    def route(self, path: str, respond: Callable[[Request], Answer]) -> str:
        self.routes[path] = respond
        return self.url(path)


class _Handler(BaseHTTPRequestHandler):
    server: Portal

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        request = Request(unquote(address.path), dict(parse_qsl(address.query)), self.headers)
        self.server.requests.append(request)
        respond = self.server.routes.get(request.path)
        with suppress(ConnectionError):  # clients hang up on bodies that pass a limit
            self._send(respond(request) if respond else Answer(status=404))

    def _send(self, answer: Answer) -> None:
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        if answer.status is not None:
            self.send_response(answer.status)
            length = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {}
            for name, value in {**length, **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *_: object) -> None:
        """Requests are in `Portal.requests`."""


@contextmanager
def serve() -> Iterator[Portal]:
    with Portal() as portal:
        Thread(target=portal.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield portal
        finally:
            portal.shutdown()
