"""Shares the server among queries, so that slow ones leave room for pages and for quick ones."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Semaphore

from werkzeug.exceptions import ServiceUnavailable

# Each of these holds one of the server's threads, whether it runs or waits.
MAX_QUERIES = 20
_MAX_WAIT_S = 20


class Turns:
    def __init__(self) -> None:
        self._admitted, self._quick, self._slow = Semaphore(MAX_QUERIES), Semaphore(4), Semaphore(3)

    @contextmanager
    def taken(self) -> Iterator[Callable[[], None]]:
        """Gives a function to call once the query has proved slow. It gives up the quick turn."""
        with _held(self._admitted, 0), ExitStack() as turn:
            turn.enter_context(_held(self._quick, _MAX_WAIT_S))

            def go_slow() -> None:
                turn.close()
                turn.enter_context(_held(self._slow, 0))

            yield go_slow


@contextmanager
def _held(turns: Semaphore, wait_s: float) -> Iterator[None]:
    if not turns.acquire(timeout=wait_s):
        raise ServiceUnavailable(
            "The endpoint is busy with other queries. Try again shortly.", retry_after=5
        )
    try:
        yield
    finally:
        turns.release()
