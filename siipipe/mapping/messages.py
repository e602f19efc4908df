"""Says where in a model a failure is."""

from collections.abc import Iterator
from contextlib import contextmanager

from siipipe.errors import SiipipeError


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except SiipipeError as error:
        raise type(error)(f"{place}: {error}") from None
