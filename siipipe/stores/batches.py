"""Splits a stream into pieces that one request can carry."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from siipipe.sql import Connection

T = TypeVar("T")


def by_size(sized: Iterable[tuple[T, int]], limit: int) -> Iterator[list[T]]:
    """Group (item, size) pairs. An item over the limit goes alone."""
    batch: list[T] = []
    total = 0
    for item, size in sized:
        if batch and total + size > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def in_threads(action: Callable[[T], object], batches: Iterable[T], count: int) -> None:
    """Act on `count` batches at a time. No more are made than are needed, or after a failure."""
    with ThreadPoolExecutor(count) as pool:
        running: set[Future[object]] = set()
        for batch in batches:
            running.add(pool.submit(action, batch))
            if len(running) == count:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for finished in done:
                    finished.result()
        for finished in running:
            finished.result()


def whole_lines(path: Path, about_bytes: int, most_lines: int | None = None) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(about_bytes) + file.readline():
            if not most_lines:
                yield block
                continue
            lines = BytesIO(block)
            while piece := b"".join(islice(lines, most_lines)):
                yield piece


def streamed_rows(con: "Connection", query: str) -> Iterator[tuple[Any, ...]]:
    result = con.execute(query)
    while rows := result.fetchmany(2048):
        yield from rows
