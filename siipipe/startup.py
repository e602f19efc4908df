"""Spares short commands the work that the interpreter and libraries do as they start."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


def collect_garbage_rarely() -> None:
    """Imports and parsing make many objects and no cycles, and at exit nothing needs freeing.

    Looking for cycles among them takes a tenth of a small run. Call this only where siipipe is the
    program, and not a library.
    """
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)


@contextmanager
def deferring_import(name: str) -> Iterator[None]:
    """Whoever imports `name` in this block gets a stand-in, which imports it when first used."""
    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = lambda attribute: getattr(import_module(name), attribute)
    is_deferred = sys.modules.setdefault(name, stand_in) is stand_in
    try:
        yield
    finally:
        if is_deferred:
            del sys.modules[name]
