"""Spares short commands the work that the interpreter and libraries do as they start."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Imports and parsing make many objects and no cycles, and at exit nothing needs freeing.

    Looking for cycles among them takes a tenth of a small run. Call this only where siipipe is the
    program, and not a library.
    """
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
