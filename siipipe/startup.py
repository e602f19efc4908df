"""How the interpreter is set up where siipipe is the program, and not a library."""

import atexit
import gc
import os
import sys


def restart_if_ascii() -> None:
    """In an ASCII locale with its UTF-8 mode off, Python cannot even open `forlì.csv`."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def collect_garbage_rarely() -> None:
    """Imports and parsing make many objects and no cycles, and at exit nothing needs freeing.

    Looking for cycles among them takes a tenth of a small run. Call this only where siipipe is the
    program, and not a library.
    """
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
