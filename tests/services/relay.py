"""A loopback relay to a test server, which can cut a connection at a chosen moment."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tests.services.server import Server


@contextmanager
def relay(
    server: Server, passes: Callable[[bytes], bool], at: socket.socket | None = None
) -> Iterator[str]:
    """Yield the server's address through the relay. `passes` sees all that clients send.

    It listens on loopback, unless it is given a socket that listens elsewhere.
    """

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", server.port)) as far:
                threading.Thread(target=_copy, args=(far, self.request, bool), daemon=True).start()
                _copy(self.request, far, passes)

    at = at or socket.create_server(("127.0.0.1", 0))
    with socketserver.ThreadingTCPServer(("", 0), Handler, bind_and_activate=False) as listener:
        listener.socket.close()
        listener.socket = at
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.url.replace(f"127.0.0.1:{server.port}", "{}:{}".format(*at.getsockname()))
        finally:
            listener.shutdown()


def _copy(source: socket.socket, target: socket.socket, passes: Callable[[bytes], bool]) -> None:
    for end in (source, target):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while (data := source.recv(2**20)) and passes(data):
            target.sendall(data)
    for end in (source, target):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Cut:
    """Refuses the `nth` message that holds `text` and, if `for_good`, all that follow it."""

    def __init__(self, text: bytes, nth: int = 1, *, for_good: bool = False) -> None:
        self.text, self.left, self.for_good = text, nth, for_good

    @property
    def happened(self) -> bool:
        return self.left <= 0

    def __call__(self, data: bytes) -> bool:
        if self.happened:
            return not self.for_good
        self.left -= self.text in data
        return not self.happened
